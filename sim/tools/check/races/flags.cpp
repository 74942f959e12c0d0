// A flag in memory orders threads: a strong write publishes what its thread has fenced, and a strong read
// that sees it takes that over. See "Release and Acquire Patterns" in PTX ISA chapter 8.
#include "sim/tools/check/races/races.h"

namespace softwarp::check {
namespace {

template <class Visit>
void for_each_word(const Access& access, const Part& part, Visit visit) {
  uint64_t last = ~uint64_t{0};
  for (const unsigned lane : SetBits(part.lanes)) {
    const uint64_t first = (access.addresses[lane] - part.storage.shadow_base) / 4;
    if (std::exchange(last, first) == first) continue;
    for (uint64_t word = first; word < first + divide_up(access.size, 4); ++word) visit(word);
  }
}

}  // namespace

void RaceFinder::release(const Access& access, const Part& part) {
  if (access.site.releases) block_.order.fence(access.warp, part.lanes, !access.site.is_block_scoped);
  const Fenced& fenced = block_.order.view(access.warp).fenced;
  if (fenced.block.empty()) return;
  const uint64_t block = access.warp.block().number();
  for_each_word(access, part, [&](uint64_t word) {
    Flag& flag = part.storage.shadow->flags[word];
    flag.device.join(fenced.device);
    if (std::exchange(flag.block_number, block) != block) flag.block = {};
    if (!fenced.block.is_same_as(fenced.device)) flag.block.join(fenced.block);
  });
}

// No fence is asked of the reader: what it does next depends on the flag, and NVIDIA's own examples have
// none.
void RaceFinder::acquire(const Access& access, const Part& part) {
  Message message;
  Clocks in_block;
  for_each_word(access, part, [&](uint64_t word) {
    const auto flag = part.storage.shadow->flags.find(word);
    if (flag == part.storage.shadow->flags.end()) return;
    message.fenced.device.join(flag->second.device);
    if (flag->second.block_number == access.warp.block().number()) in_block.join(flag->second.block);
  });
  message.known = message.fenced.device;
  message.known.join(in_block);
  message.fenced.block = message.known;
  block_.order.receive(access.warp, part.lanes, message);
}

}  // namespace softwarp::check
