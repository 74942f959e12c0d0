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
    const LaneMask pairs = access.lanes & access.lanes << 1;
    const uint64_t follows = (access.steps.follows & pairs) >> 1;
    const uint64_t repeats = (access.steps.repeats & pairs) >> 1;
    const uint64_t misalignment = std::bit_ceil(access.size) - 1;
    bool is_good = true;
    for (LaneMask left = access.lanes; left != 0;) {
      const unsigned lane = std::countr_zero(left);
      const bool is_repeated = (repeats >> lane & 1) != 0;
      const unsigned count = 1 + std::countr_one((is_repeated ? repeats : follows) >> lane);
      const Run run{known, access.addresses[lane], static_cast<uint8_t>(lane), static_cast<uint8_t>(count),
                    static_cast<uint8_t>(is_repeated  ? 0
                                         : count == 1 ? access.size
                                                      : access.steps.stride)};
      left &= ~uint64_t{0} << (lane + count);
      if (known && (run.address & misalignment) == 0 && known->holds(run.address, run.bytes(access.size)) &&
          fits_base(access, run)) [[likely]] {
        runs.add(run);
      } else {
        is_good &= locate_anew(access, run, known, runs, reports);
      }
    }
    return is_good;
  }

 private:
  class Lane;

  // The pointer from which the lane's address was derived, or 0.
  static uint64_t base_of(const Access& access, unsigned lane) {
    const engine::AccessEvent* event = access.event;
    return event && event->bases ? event->bases[event->has_one_base ? 0 : lane] : 0;
  }
  bool fits_base(const Access& access, const Run& run) const {
    const uint64_t base = base_of(access, run.lane);
    return base == 0 || base - run.storage->bounds.begin <= run.storage->bounds.size() ||
           base == loose_base_ || !run.storage->region;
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

// Says which allocation or variable holds the address.
void attach_memory(Shard& shard, Defect& defect, uint64_t address);

}  // namespace softwarp::check
