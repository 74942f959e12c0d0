#pragma once

#include "sim/timing/costing/machine_code.h"

namespace softwarp::timing {

// Stores that many registers to local memory and loads them again, once each, spread over the longest
// segments.
void add_spills(MachineCode& plan, int64_t words, const device::CompilerHabits& compiler);

}  // namespace softwarp::timing
