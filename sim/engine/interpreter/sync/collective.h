// Warp-level collectives whose lanes arrive on different paths.
#pragma once

#include <array>

#include "sim/engine/program/op.h"

namespace softwarp::exec {

// What the lanes bring to a collective.
struct Exchange {
  std::array<uint64_t, kLanes> values;
  std::array<LaneMask, kLanes> members;
};

enum class ShuffleMode : uint8_t { Up, Down, Butterfly, Index };
ShuffleMode shuffle_mode(const ir::Instruction& shfl);

// The lane that `lane` reads. If that is out of range, its own number plus kLanes.
constexpr int32_t shuffle_source(ShuffleMode mode, unsigned lane, uint32_t selector, uint32_t control) {
  const auto own = static_cast<int32_t>(lane);
  const auto b = static_cast<int32_t>(selector & 31);
  const auto segment = static_cast<int32_t>(control >> 8 & 31);
  const int32_t bound = (own & segment) | (static_cast<int32_t>(control & 31) & ~segment);
  int32_t source = (own & segment) | (b & ~segment);
  if (mode == ShuffleMode::Up) source = own - b;
  if (mode == ShuffleMode::Down) source = own + b;
  if (mode == ShuffleMode::Butterfly) source = own ^ b;
  return (mode == ShuffleMode::Up ? source >= bound : source <= bound) ? source : own + int32_t{kLanes};
}

bool same_collective(const ir::Instruction& a, const ir::Instruction& b);

// These two need the warp's registers to be those of the path that `lanes` are on.
void contribute(Exchange& exchange, const Warp& warp, const Op* op, LaneMask lanes);
void deliver(const Exchange& exchange, Warp& warp, const Op* op, LaneMask lanes);

// The lanes of `arrived` whose live members have all arrived with the same mask.
LaneMask find_complete_groups(const Exchange& exchange, LaneMask arrived, LaneMask alive);

}  // namespace softwarp::exec
