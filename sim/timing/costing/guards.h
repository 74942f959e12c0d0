// ptxas turns short jumps into guards on what they skip, and then lets the loads of neighbouring ones
// overlap.
#pragma once

#include <vector>

#include "sim/device/generation.h"
#include "sim/ir/kernel.h"

namespace softwarp::timing {

bool becomes_guard(const ir::Function& function, uint32_t index, const device::CompilerHabits& compiler);

struct Overlap {
  bool defers = false;    // it does not wait for its global loads
  bool collects = false;  // it first waits for those that earlier segments have deferred
};

// By segment. `segment_of` is by instruction.
std::vector<Overlap> find_overlaps(const ir::Function& function, const std::vector<uint32_t>& segment_of,
                                   const device::CompilerHabits& compiler);

}  // namespace softwarp::timing
