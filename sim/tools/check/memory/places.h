// Finds the allocation or variable that each lane accesses, and reports the lanes that have none.
#pragma once

#include "sim/tools/check/state.h"

namespace softwarp::check {

struct Storage {
  ir::Space space = ir::Space::Global;
  memory::Range bounds;  // generic addresses
  // Both null for local memory and parameters, which no other thread writes.
  WrittenBytes* written = nullptr;
  ShadowMemory* shadow = nullptr;
  uint64_t written_base = 0, shadow_base = 0;
};

// The lanes of an access that are in one allocation or variable.
struct Part {
  Storage storage;
  LaneMask lanes = 0;
  LaneMask repeats = 0, follows = 0;  // those with the address of the lane before, or the one after that

  // Calls visit(first, count) for each run of `which` lanes with consecutive addresses.
  template <class Visit>
  void for_each_run(LaneMask which, Visit visit) const {
    const uint64_t joined = follows & which & which << 1;
    for (const unsigned first : SetBits(which & ~joined))
      visit(first, 1 + std::countr_one(joined >> (first + 1)));
  }
};

// Removes the first of `left`, and all that are in the same allocation or variable. False if that lane is at
// fault.
bool take_part(BlockState& block, const Access& access, LaneMask& left, Part& part);

template <class Visit>
void for_each_part(BlockState& block, const Access& access, Visit visit) {
  Part part;
  for (LaneMask left = access.lanes; left != 0;) {
    if (take_part(block, access, left, part)) visit(part);
  }
}

// Says which allocation or variable holds the address.
void attach_memory(LaunchState& launch, Defect& defect, uint64_t address);

}  // namespace softwarp::check
