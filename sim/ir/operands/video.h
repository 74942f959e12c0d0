// The operands of the video instructions. Their sources are a, b and c, and then an immediate selector for
// each of d, a and b. `vector` says how many elements one works on: 1, 2 or 4.
#pragma once

#include <cstdint>

#include "sim/ir/opcode.h"

namespace softwarp::ir {

// A scalar instruction's selector: a stretch of the register.
struct VideoField {
  uint8_t first_bit = 0;
  uint8_t width = 32;
  uint16_t negated = 0;  // for vmad, whose d has no field: there it stands for c
};
static_assert(sizeof(VideoField) == sizeof(uint32_t));

// With several elements, d's selector has a bit for each that takes part. Those of a and b have four bits for
// each, which number the elements of a and then b.
constexpr unsigned kVideoSelectorBits = 4;

}  // namespace softwarp::ir
