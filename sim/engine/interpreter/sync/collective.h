// Warp-level collectives whose lanes arrive on different paths.
#pragma once

#include <array>

#include "sim/engine/program/op.h"
#include "sim/semantics/sync/shuffle.h"

namespace softwarp::engine {

// What the lanes bring to a collective.
struct Exchange {
  std::array<uint64_t, kLanes> values;
  std::array<LaneMask, kLanes> members;
};

semantics::ShuffleMode shuffle_mode(const ir::Instruction& shfl);

bool same_collective(const ir::Instruction& a, const ir::Instruction& b);

// These two need the warp's registers to be those of the path that `lanes` are on.
void contribute(Exchange& exchange, const Warp& warp, const Op* op, LaneMask lanes);
void deliver(const Exchange& exchange, Warp& warp, const Op* op, LaneMask lanes);

// The lanes of `arrived` whose live members have all arrived with the same mask.
LaneMask find_complete_groups(const Exchange& exchange, LaneMask arrived, LaneMask alive);

}  // namespace softwarp::engine
