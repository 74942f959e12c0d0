// The C++ types in which one lane's values are computed.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <tuple>
#include <type_traits>
#include <utility>

#include "sim/ir/instruction.h"
#include "sim/semantics/primitives.h"
#include "support/bits.h"

namespace softwarp::semantics {

using ir::Instruction;
using ir::Modifier;
using ir::Opcode;
using ir::Type;

// How a register holds a T: narrower values are extended to 32 bits.
template <class T>
using Stored =
    std::conditional_t<sizeof(T) >= 4, T, std::conditional_t<std::is_signed_v<T>, int32_t, uint32_t>>;
template <class T>
using RawBits = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;
template <class T>
constexpr unsigned kBitsOf = 8 * sizeof(T);

// A single-precision result in which any NaN stands for the canonical one. The engine sees to that.
template <class Value>
struct AnyNan {
  Value value;
};

}  // namespace softwarp::semantics
