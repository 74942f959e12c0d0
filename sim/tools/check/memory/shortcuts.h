// The accesses of compiled code that cannot race, and so need only be in bounds and read defined bytes. They
// are most of a typical kernel's.
#pragma once

#include "sim/tools/check/memory/places.h"

namespace softwarp::check {

// For one block.
class Shortcuts {
 public:
  Shortcuts(BlockState& block, const Places& places)
      : block_(block), sites_(block.shard.sites), places_(places) {}

  // False if it needs the full check. A misaligned one will fault.
  bool take(const engine::Warp& warp, const engine::AccessEvent& event) {
    const Site& site = sites_.of(*event.op);
    const Storage* storage = places_.known_for(site);
    if (!storage) return is_sound_in_local(warp, site, event);
    if (storage->owner)
      return site.is_quiet && !is_in_cluster_ && is_sound_in_shared(warp, *storage, site, event);
    return storage->is_only_read && site.use == Use::Read && note_in_global(*storage, site, event);
  }

 private:
  static bool is_sound(const Storage& storage, uint64_t address, uint64_t bytes) {
    const uint64_t offset = address - storage.written_base;
    return storage.holds(address, bytes) && storage.written->has_all(offset, offset + bytes);
  }

  static bool is_sound_in_shared(const engine::Warp& warp, const Storage& storage, const Site& site,
                                 const engine::AccessEvent& event) {
    const uint64_t first_offset = storage.bounds.begin - ir::kSharedWindow;
    // Finding the gaps of a large variable takes time, so only the first warp asks.
    if (event.waiver && warp.index() == 0 && is_sound(storage, storage.bounds.begin, storage.bounds.size()))
      *event.waiver = {static_cast<uint32_t>(first_offset),
                       static_cast<uint32_t>(storage.bounds.size() - site.size + 1)};
    uint64_t lowest = UINT64_MAX;
    uint64_t highest = 0;
    const LaneMask joined = (event.steps.follows | event.steps.repeats) & event.lanes & event.lanes << 1;
    for (const unsigned first : SetBits(event.lanes & ~joined))
      lowest = std::min(lowest, event.addresses[first]);
    for (const unsigned last : SetBits(event.lanes & ~(joined >> 1)))
      highest = std::max(highest, event.addresses[last]);
    return highest - lowest < ir::kWindowSize && is_sound(storage, lowest, highest - lowest + site.size);
  }

  bool note_in_global(const Storage& storage, const Site& site, const engine::AccessEvent& event) const {
    const unsigned size = site.size;
    return for_each_run(event.lanes, event.steps, size, [&](unsigned lane, unsigned count, unsigned stride) {
      const uint64_t address = event.addresses[lane];
      const unsigned bytes = ((count - 1) * stride) + size;
      const unsigned offset = address % kPageBytes;
      if (offset + bytes > kPageBytes || (address & (size - 1)) != 0 || !is_sound(storage, address, bytes) ||
          !places_.fits_base(&event, lane, storage))
        return false;
      note_lone_read(storage.shadow->page(address / kPageBytes), site, offset, count, size, stride);
      return true;
    });
  }

  bool is_sound_in_local(const engine::Warp& warp, const Site& site, const engine::AccessEvent& event) const {
    const uint64_t end = local_end(warp, *site.op->instruction);
    if (site.is_atomic || end < site.size) return false;
    LocalWords& words = block_.locals[warp.index()];
    const auto is_sound_in = [&](unsigned lane, LaneMask lanes) {
      const uint64_t offset = event.addresses[lane] - ir::kLocalWindow;
      if (offset > end - site.size) return false;
      if (!writes(site.use)) return (words.lanes_lacking(offset, site.size) & lanes) == 0;
      words.write(offset, site.size, lanes);
      return true;
    };
    const unsigned first = std::countr_zero(event.lanes);
    if ((event.lanes & ~(event.steps.repeats & event.lanes << 1)) == 1U << first)
      return is_sound_in(first, event.lanes);
    for (const unsigned lane : SetBits(event.lanes)) {
      if (!is_sound_in(lane, 1U << lane)) return false;
    }
    return true;
  }

  BlockState& block_;
  const Sites& sites_;
  const Places& places_;
  const bool is_in_cluster_ = block_.shard.launch.cluster.count() > 1;
};

}  // namespace softwarp::check
