// Finds and tests the mbarriers that instructions name.
#pragma once

#include "sim/engine/interpreter/memory/addresses.h"
#include "sim/semantics/sync/mbarrier.h"

namespace softwarp::engine {

struct MbarrierPlace {
  Mbarrier* state;
  Block* block;
};

// These throw Fault, also for one that is not initialised.
MbarrierPlace mbarrier_at(const Reach& reach, uint64_t shared_address);
// The one that an mbarrier instruction names.
MbarrierPlace mbarrier_of(const Warp& warp, const Op* op, unsigned lane);
void complete_bytes(const Reach& reach, MbarrierPlace place, int64_t bytes);

// Of the phase that a test asks about.
unsigned awaited_parity(const Warp& warp, const Op* test, unsigned lane);
// Executes a test, and gives the lanes in which it is true.
LaneMask test_mbarrier(Warp& warp, const Op* test, LaneMask lanes);

}  // namespace softwarp::engine
