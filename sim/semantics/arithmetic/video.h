// The video instructions on one lane: PTX ISA 9.7.18.
#pragma once

#include "sim/semantics/lane_types.h"

namespace softwarp::semantics {

// The last three are the selectors that sim/ir/operands/video.h describes.
uint32_t compute_video(const Instruction& video, uint32_t a, uint32_t b, uint32_t c, uint32_t to,
                       uint32_t from_a, uint32_t from_b);

}  // namespace softwarp::semantics
