#include "sim/timing/toy/warp_scheduler.h"

#include <bit>
#include <utility>

#include "support/bits.h"

namespace softwarp::timing {

void WarpScheduler::make_ready(uint32_t slot) {
  ready_[slot / 64] |= uint64_t{1} << (slot % 64);
  ++ready_count_;
}

std::optional<uint32_t> WarpScheduler::first_ready_from(uint32_t slot) const {
  for (uint32_t word = slot / 64; word < ready_.size(); ++word) {
    const uint64_t candidates = ready_[word] & ~(word == slot / 64 ? low_bits(slot % 64) : 0);
    if (candidates != 0) return (word * 64) + std::countr_zero(candidates);
  }
  return std::nullopt;
}

uint32_t WarpScheduler::take() {
  const bool rotates = std::exchange(rotate_once_, false) || policy_ == device::SchedulingPolicy::RoundRobin;
  const std::optional<uint32_t> later = rotates ? first_ready_from(next_in_rotation_) : std::nullopt;
  const uint32_t slot = later ? *later : first_ready_from(0).value_or(0);
  if (rotates) next_in_rotation_ = slot + 1;
  ready_[slot / 64] &= ~(uint64_t{1} << (slot % 64));
  --ready_count_;
  return slot;
}

}  // namespace softwarp::timing
