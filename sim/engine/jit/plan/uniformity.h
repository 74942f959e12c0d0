// How a register's value varies across the lanes of a warp.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "sim/engine/program/op.h"

namespace softwarp::jit {

using exec::kLanes;
using exec::LaneMask;

// A regular value is a pattern that the compiler knows, plus one unknown number for each group of `width`
// lanes. So one scalar, that of its first lane, stands for a whole group. Uniform and affine values are
// regular, and so is `threadIdx.x % 8`.
struct Shape {
  enum class Kind : uint8_t { Unset, Regular, Varying };
  static constexpr unsigned kNarrowest = 8;
  static constexpr unsigned kMostGroups = kLanes / kNarrowest;

  Kind kind = Kind::Unset;
  uint8_t bits = 32;
  uint8_t width = kLanes;
  uint8_t known = 0;  // the unknown numbers are multiples of 2^known
  std::array<uint64_t, kLanes> pattern{};

  static Shape varying() { return {.kind = Kind::Varying}; }
  static Shape uniform(unsigned bits, unsigned width = kLanes);
  static Shape constant(unsigned bits, uint64_t value);
  // Lane n holds n, plus a multiple of 2^known.
  static Shape consecutive(unsigned bits, unsigned known);

  bool is_regular() const { return kind == Kind::Regular; }
  bool is_constant() const { return is_regular() && known == bits; }
  bool is_uniform() const { return flat_width() == kLanes; }
  unsigned groups() const { return kLanes / width; }
  unsigned first_of(unsigned lane) const { return lane & ~(width - 1U); }
  // How far a lane's value is from that of the first in its group.
  int64_t step(unsigned lane) const;
  // The lowest and highest of those among `lanes`. Both are 0 for a shape that is not regular.
  std::pair<int64_t, int64_t> steps_of(LaneMask lanes) const;
  // The widest groups whose lanes agree in all but their `ignored` low bits. 0 if there are none.
  unsigned flat_width(unsigned ignored = 0) const;

  bool operator==(const Shape&) const = default;
};

// The most exact shape that covers both.
Shape join(const Shape& a, const Shape& b);
// That of a special register, in blocks of this size.
Shape shape_of(ir::Special special, unsigned bits, ir::Dim3 block, unsigned warp_size);
// That of the result of an instruction that depends on its sources only.
Shape result_shape(const ir::Instruction& instruction, std::span<const Shape> sources);

// A 32-bit value stays regular in 64 bits only if it does not wrap around within a group. These tell which
// sources an instruction widens, and whether that must be checked as it runs.
unsigned widened_sources(const ir::Instruction& instruction);
inline bool may_wrap(const Shape& shape) { return shape.flat_width(shape.known) < shape.width; }

constexpr unsigned bits_of(ir::RegisterClass kind) { return kind == ir::RegisterClass::Wide ? 64 : 32; }

}  // namespace softwarp::jit
