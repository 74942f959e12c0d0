// Finds the allocation or variable that each lane accesses, and reports the lanes that have none.
#pragma once

#include "sim/tools/check/races/races.h"

namespace softwarp::check {

// For one block.
class Places {
 public:
  Places(BlockState& block, RaceFinder& races)
      : block_(block), shard_(block.shard), races_(races), known_(2 * shard_.sites.size()) {}

  // Adds the lanes that are in bounds. If some are at fault it gives false, and with `reports` says why.
  bool locate(const Access& access, Runs& runs, bool reports) {
    if (version_ != shard_.allocations.version()) [[unlikely]] {
      forget_allocations();
    }
    const Storage*& known = known_[(2 * access.site.number) + (writes(access.use) ? 1 : 0)];
    const uint64_t misalignment = std::bit_ceil(access.size) - 1;
    bool is_good = true;
    for_each_run(
        access.lanes, access.steps, access.size, [&](unsigned lane, unsigned count, unsigned stride) {
          const uint64_t address = access.addresses[lane];
          if (known && (address & misalignment) == 0 &&
              known->holds(address, ((count - 1) * stride) + access.size) &&
              fits_base(access.event, lane, *known)) [[likely]] {
            runs.add({known, address, lane, count, stride});
          } else {
            is_good &= locate_anew(access, {nullptr, address, lane, count, stride}, known, runs, reports);
          }
          return true;
        });
    return is_good;
  }

  // Where the site has last been, if that is still there.
  const Storage* known_for(const Site& site) const {
    return version_ == shard_.allocations.version() ? known_[(2 * site.number) + (writes(site.use) ? 1 : 0)]
                                                    : nullptr;
  }
  bool fits_base(const engine::AccessEvent* event, unsigned lane, const Storage& storage) const {
    const uint64_t base = base_of(event, lane);
    return base == 0 || base - storage.bounds.begin <= storage.bounds.size() || base == loose_base_ ||
           !storage.region;
  }

 private:
  class Lane;

  // The pointer from which the lane's address was derived, or 0.
  static uint64_t base_of(const engine::AccessEvent* event, unsigned lane) {
    return event && event->bases ? event->bases[event->has_one_base ? 0 : lane] : 0;
  }

  bool locate_anew(const Access& access, Run run, const Storage*& known, Runs& runs, bool reports);
  void forget_allocations();

  BlockState& block_;
  Shard& shard_;
  RaceFinder& races_;
  std::vector<const Storage*> known_;  // where each site has last read, and last written
  uint64_t version_ = 0;               // of the allocations, for that
  uint64_t loose_base_ = 0;            // the last that pointed into no allocation
  std::map<std::pair<uint64_t, const ir::SharedVariable*>, Storage>
      shared_;  // by the address of its block's memory
  Storage local_{.space = ir::Space::Local, .bounds = {}};
};

// The end of the local memory that the running function may use. That includes its callers' variables.
inline uint64_t local_end(const engine::Warp& warp, const ir::Instruction& access) {
  const engine::Frame& frame = warp.frame();
  if (frame.tops || access.space == ir::Space::CallParam) return frame.local_end;
  return frame.local_begin + frame.routine->function->variables_size;
}

// Says which allocation or variable holds the address.
void attach_memory(Shard& shard, Defect& defect, uint64_t address);

}  // namespace softwarp::check
