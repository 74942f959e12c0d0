// What matrix instructions and asynchronous copies are about to touch, for tools. Each call throws the Fault
// that executing the instruction would, or leaves it to that.
#pragma once

#include <functional>

#include "sim/device/access_cost.h"
#include "sim/engine/warp/warp.h"

namespace softwarp::engine {

// Those of `active` that its guard lets execute it.
inline LaneMask guarded_lanes(const Warp& warp, const Op& op, LaneMask active) {
  return op.run == op.unguarded ? active : active & (*warp.source<LaneMask>(op.guard) ^ op.guard_flip);
}

// For an instruction with the trait CompoundAccess. Each access is one step of a card's, whose "lanes" may be
// rows of a matrix or chunks of a copy. Its space is global or shared; a shared address may be one in another
// block.
using AccessVisitor = std::function<void(ir::Space, const device::WarpAccess&)>;
void for_each_access(const Warp& warp, const Op& op, LaneMask lanes, const AccessVisitor& visit);

// One phase of an mbarrier, or of a cluster's barrier.
struct Phase {
  const void* barrier = nullptr;
  unsigned parity = 0;
  bool is_remote = false;  // it is not the warp's own block that keeps it
};

// The phases that it arrives in or, for a wait, asks about. Neighbouring lanes' repeats are left out.
void for_each_phase(const Warp& warp, const Op& op, LaneMask lanes, const std::function<void(Phase)>& visit);

}  // namespace softwarp::engine
