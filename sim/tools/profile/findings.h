// What a launch does badly, and what to do about it.
#pragma once

#include "sim/ir/kernel.h"
#include "sim/tools/profile/metrics.h"

namespace softwarp::profiler {

// The most costly first.
std::vector<Finding> find_problems(const ir::Kernel& kernel, const LaunchCounts& counts,
                                   const LaunchFacts& facts, const device::Profile& device);

// The line's file and number, or the PTX's line without line information.
SourcePosition place_of(const ir::Kernel& kernel, const ir::Instruction& instruction);

}  // namespace softwarp::profiler
