// Proves that spin waits can never end.
#pragma once

#include "sim/engine/grid/cluster.h"

namespace softwarp::engine {

enum class Spin : uint8_t {
  Unproved,
  UntilGlobalChanges,  // only a write to global memory by somebody else can end it
  Forever,
};

// Steps each warp that can run until it is back in a state that it has been in, without having changed memory
// or read a clock. Those steps count as its execution. Throws Fault.
Spin prove_spin(Cluster& cluster);

}  // namespace softwarp::engine
