// Draws a timeline as a table for each SM.
#pragma once

#include <string>

#include "sim/ir/kernel.h"
#include "sim/timing/toy/timeline.h"

namespace softwarp::report {

std::string to_text(const timing::Timeline& timeline, const ir::Kernel& kernel, unsigned warp_size);

}  // namespace softwarp::report
