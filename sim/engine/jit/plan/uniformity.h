// How a register's value varies across the lanes of a warp.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "sim/engine/program/op.h"

namespace softwarp::jit {

using engine::kLanes;
using engine::LaneMask;

// Affine is meant widely here: a per-lane offset that the compiler knows, plus one unknown base for each
// group of `width` lanes. So the first lane's scalar stands for its group. That covers uniform values,
// threadIdx.x and threadIdx.x % 8.
struct Uniformity {
  enum class Kind : uint8_t { Unset, Affine, Varying };
  static constexpr unsigned kNarrowest = 8;
  static constexpr unsigned kMostGroups = kLanes / kNarrowest;

  Kind kind = Kind::Unset;
  uint8_t bits = 32;
  uint8_t width = kLanes;
  uint8_t known = 0;  // the bases are multiples of 2^known
  std::array<uint64_t, kLanes> pattern{};

  static Uniformity varying() { return {.kind = Kind::Varying}; }
  static Uniformity uniform(unsigned bits, unsigned width = kLanes);
  static Uniformity constant(unsigned bits, uint64_t value);
  // Lane n holds n, plus a multiple of 2^known.
  static Uniformity consecutive(unsigned bits, unsigned known);

  bool is_affine() const { return kind == Kind::Affine; }
  bool is_constant() const { return is_affine() && known == bits; }
  bool is_uniform() const { return flat_width() == kLanes; }
  unsigned groups() const { return kLanes / width; }
  unsigned first_of(unsigned lane) const { return lane & ~(width - 1U); }
  // How far a lane's value is from that of the first in its group.
  int64_t step(unsigned lane) const;
  // The lowest and highest of those among `lanes`. Both are 0 for a value that is not affine.
  std::pair<int64_t, int64_t> steps_of(LaneMask lanes) const;
  // The widest groups whose lanes agree in all but their `ignored` low bits. 0 if there are none.
  unsigned flat_width(unsigned ignored = 0) const;

  bool operator==(const Uniformity&) const = default;
};

// The most that is known of a value that may be either.
Uniformity join(const Uniformity& a, const Uniformity& b);
// That of a special register, in blocks of this size.
Uniformity uniformity_of(ir::Special special, unsigned bits, ir::Dim3 block, unsigned warp_size);
// That of the result of an instruction that depends on its sources only.
Uniformity result_uniformity(const ir::Instruction& instruction, std::span<const Uniformity> sources);

// A 32-bit value stays affine in 64 bits only if it does not wrap around within a group. These tell which
// sources an instruction widens, and whether that must be checked as it runs.
unsigned widened_sources(const ir::Instruction& instruction);
inline bool may_wrap(const Uniformity& uniformity) {
  return uniformity.flat_width(uniformity.known) < uniformity.width;
}

constexpr unsigned bits_of(ir::RegisterClass kind) { return kind == ir::RegisterClass::Wide ? 64 : 32; }

}  // namespace softwarp::jit
