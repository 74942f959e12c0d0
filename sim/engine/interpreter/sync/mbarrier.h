// The mbarrier object: PTX ISA 9.7.13.15.
#pragma once

#include "sim/engine/interpreter/memory/addresses.h"

namespace softwarp::exec {

// It is opaque, so the layout is our own. The state that an arrival gives is a copy of it.
struct Mbarrier {
  static constexpr int64_t kMostCount = (1 << 20) - 1;

  uint64_t expected : 20;  // arrivals in each phase
  uint64_t pending : 20;
  int64_t bytes : 21;  // still to come; negative if they came before they were announced
  uint64_t is_valid : 1;
  uint64_t parity : 1;  // of the current phase
};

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

}  // namespace softwarp::exec
