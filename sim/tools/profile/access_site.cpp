#include "sim/tools/profile/access_site.h"

#include <utility>

#include "support/bits.h"
#include "support/host/simd.h"

namespace softwarp::profiler {
namespace {

using engine::LaneMask;
using ir::Space;

RequestKind access_of(const engine::Op& op) {
  const ir::Instruction& instruction = *op.instruction;
  if (ir::is_load(instruction.opcode)) return RequestKind::Load;
  if (ir::is_store(instruction.opcode)) return RequestKind::Store;
  const bool swaps = instruction.has(ir::Modifier::Cas, ir::Modifier::Exch);
  const bool is_read = std::any_of(op.all_slots, op.all_slots + instruction.dests.size(),
                                   [](engine::Slot slot) { return slot != engine::RegisterLayout::kSink; });
  return swaps || is_read ? RequestKind::Atomic : RequestKind::Reduction;
}

Memory memory_of(Space space) {
  switch (space) {
    case Space::Shared: return Memory::Shared;
    case Space::Local: return Memory::Local;
    case Space::Const:
    case Space::KernelParam: return Memory::Constant;
    default: return Memory::Global;
  }
}

SOFTWARP_ALSO_FOR_AVX2 bool is_moved_by(const uint64_t* row, const uint64_t* last, uint64_t shift) {
  uint64_t differences = 0;
  for (unsigned lane = 0; lane < engine::kLanes; ++lane) differences |= row[lane] - last[lane] - shift;
  return differences == 0;
}

}  // namespace

AccessSite::AccessSite(const engine::Launch& launch, const engine::Op& op)
    : launch_(launch),
      op_(op),
      address_slot_(op.all_slots[op.instruction->dests.size()]),
      has_wide_addresses_(ir::size_of(op.instruction->sources[0].type) == 8),
      access_(access_of(op)),
      sector_bits_(std::countr_zero<uint64_t>(launch.device->sector_bytes)),
      chunk_bits_(std::countr_zero<uint64_t>(launch.device->channel_bytes / launch.device->sector_bytes)) {
  pattern_.access.size = ir::size_of(op.instruction->type) * op.instruction->vector;
  pattern_.access.kind = static_cast<device::WarpAccess::Kind>(std::min(access_, RequestKind::Atomic));
}

void AccessSite::count(const engine::Warp& warp, LaneMask lanes, bool is_opening,
                       std::vector<uint64_t>& sectors_by_channel) {
  const Request request{warp, is_opening, sectors_by_channel};
  if (!has_wide_addresses_) {
    count(request, warp.source<uint32_t>(address_slot_), lanes);
    return;
  }
  const auto* row = warp.source<uint64_t>(address_slot_);
  // The lanes of a generic access may go to several memories, each with a request of its own.
  while (lanes != 0) {
    LaneMask alike = lanes;
    if (op_.instruction->space == Space::Generic) {
      const Space space = ir::space_of(row[std::countr_zero(lanes)] + op_.offset);
      for (const unsigned lane : SetBits(lanes))
        alike ^= static_cast<LaneMask>(ir::space_of(row[lane] + op_.offset) != space) << lane;
    }
    count(request, row, alike);
    lanes &= ~alike;
  }
}

template <class Address>
bool AccessSite::repeats(const Address* row, LaneMask lanes, Address shift) {
  if (lanes != pattern_.access.lanes) return false;
  const auto* last = last_row<Address>();
  Address differences = 0;
  if (lanes == engine::kAllLanes) {
    if constexpr (sizeof(Address) == 8) return is_moved_by(row, last, shift);
    for (unsigned lane = 0; lane < engine::kLanes; ++lane) differences |= row[lane] - last[lane] - shift;
  } else {
    for (const unsigned lane : SetBits(lanes)) differences |= row[lane] - last[lane] - shift;
  }
  return differences == 0;
}

template <class Address>
void AccessSite::count(const Request& request, const Address* row, LaneMask lanes) {
  const unsigned first = std::countr_zero(lanes);
  const Address address = row[first] + static_cast<Address>(op_.offset);
  const Space space = op_.instruction->space;
  const Memory memory = memory_of(space == Space::Generic ? ir::space_of(address) : space);
  // Moving a pattern by whole words changes its sectors, but not its banks' depths.
  uint64_t shift = address - pattern_.access.addresses[first];
  const bool keeps_cost = memory == Memory::Global || shift % device::kBankBytes == 0;
  if (memory != pattern_.memory || !keeps_cost ||
      !repeats<Address>(row, lanes, row[first] - last_row<Address>()[first])) {
    std::copy_n(row, engine::kLanes, last_row<Address>());
    for (unsigned lane = 0; lane < engine::kLanes; ++lane)
      pattern_.access.addresses[lane] = static_cast<Address>(row[lane] + op_.offset);
    pattern_.access.lanes = lanes;
    pattern_.memory = memory;
    analyze();
    shift = 0;
  }
  if (memory == Memory::Global) pattern_.steps.taken = count_sectors(request, shift);

  Traffic& traffic = traffic_[memory];
  ++traffic.requests;
  traffic.steps += pattern_.steps.taken;
  traffic.ideal_steps += pattern_.steps.ideal;
  traffic.bytes += pattern_bytes_;
  if (memory == Memory::Global) traffic.distinct_bytes += footprint_.bytes();
  const bool is_later_and_no_worse =
      worst_ && request.warp.block().number() > worst_->block &&
      pattern_.steps.taken + worst_->steps.ideal <= worst_->steps.taken + pattern_.steps.ideal;
  if (is_later_and_no_worse) [[likely]]
    return;
  pattern_.block = request.warp.block().number();
  pattern_.warp = request.warp.index();
  consider(pattern_, shift);
}

void AccessSite::analyze() {
  const device::Profile& device = *launch_.device;
  const device::WarpAccess& access = pattern_.access;
  pattern_bytes_ = std::popcount(access.lanes) * access.size;
  if (pattern_.memory == Memory::Shared || pattern_.memory == Memory::Local) {
    pattern_.steps =
        (pattern_.memory == Memory::Shared ? device::bank_steps : device::local_steps)(device, access);
    return;
  }
  footprint_ = device::Footprint(access);
  const auto bytes = static_cast<unsigned>(footprint_.bytes());
  pattern_.steps = pattern_.memory == Memory::Constant
                       ? device::Steps{bytes / access.size, 1}
                       : device::Steps{0, divide_up<unsigned>(bytes, device.sector_bytes)};
}

// Channels take turns with chunks of the device's memory, counted from its start so that every run agrees.
[[gnu::always_inline]] inline unsigned AccessSite::count_sectors(const Request& request, uint64_t shift) {
  const memory::AddressSpace& memory = *launch_.memory;
  const bool has_channels =
      memory.is_reserved(pattern_.access.addresses[std::countr_zero(pattern_.access.lanes)] + shift);
  const auto channels = static_cast<uint32_t>(request.sectors_by_channel.size());
  if (request.is_opening) opening_.resize(channels);
  unsigned sectors = 0;
  footprint_.for_each_run(
      has_channels ? memory.offset_of(shift) : shift, sector_bits_, [&](uint64_t first, uint64_t end) {
        sectors += end - first;
        for (uint64_t next = 0; has_channels && first < end; first = next) {
          next = std::min(end, ((first >> chunk_bits_) + 1) << chunk_bits_);
          const uint32_t channel = static_cast<uint32_t>(first >> chunk_bits_) % channels;
          request.sectors_by_channel[channel] += next - first;
          if (!request.is_opening) continue;
          ChannelLoad& load = opening_[channel];
          load = {load.sectors + next - first, std::min(load.first, first), std::max(load.last, next - 1)};
        }
      });
  return sectors;
}

void AccessSite::consider(const Example& candidate, uint64_t shift) {
  if (worst_ && rank_of(candidate, shift) >= rank_of(*worst_)) return;
  worst_ = candidate;
  for (uint64_t& address : worst_->access.addresses) address += shift;
}

void AccessSite::absorb(const AccessSite& other) {
  for (const Memory memory : kMemories) traffic_[memory] += other.traffic_[memory];
  if (other.worst_) consider(*other.worst_, 0);
  opening_.resize(std::max(opening_.size(), other.opening_.size()));
  for (size_t i = 0; i < other.opening_.size(); ++i) {
    const ChannelLoad& load = other.opening_[i];
    opening_[i] = {opening_[i].sectors + load.sectors, std::min(opening_[i].first, load.first),
                   std::max(opening_[i].last, load.last)};
  }
}

void AccessSite::report(InstructionCounts& counts) const {
  for (const Memory memory : kMemories) counts.counts.traffic[memory][access_] = traffic_[memory];
  counts.example = worst_;
  for (const ChannelLoad& load : opening_) {
    const uint64_t chunks =
        (((load.last >> chunk_bits_) - (load.first >> chunk_bits_)) / opening_.size()) + 1;
    counts.opening_sectors.push_back(std::min(load.sectors, chunks << chunk_bits_));
  }
}

}  // namespace softwarp::profiler
