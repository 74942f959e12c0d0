// How much stack a card needs for a kernel's calls. Only ptxas knows that exactly, so this is a lower bound.
#pragma once

#include <cstdint>
#include <vector>

#include "sim/ir/kernel.h"

namespace softwarp::ir {

// For each function, the bytes that one call of it must take. 0 for the kernel itself.
std::vector<uint32_t> least_frame_sizes(const Kernel& kernel);

}  // namespace softwarp::ir
