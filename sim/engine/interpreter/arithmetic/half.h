// The half-precision forms of the floating-point instructions, whose HANDLERs are in floating.cpp.
#pragma once

#include "sim/engine/program/op.h"
#include "support/host/simd.h"

namespace softwarp::engine {

enum class HalfOperation : uint8_t { Add, Subtract, Multiply, Fma, Negate, Abs, Exp2, Tanh, Extreme };

inline bool has_halves(const ir::Instruction& instruction) {
  using ir::Type;
  return is_one_of(instruction.type, {Type::F16, Type::F16x2, Type::BF16, Type::BF16x2});
}

Handler select_half(HalfOperation operation, const ir::Instruction& instruction, SimdLevel simd);

}  // namespace softwarp::engine
