// The mbarrier object: PTX ISA 9.7.13.15.
#pragma once

#include <cstdint>

namespace softwarp::semantics {

// It is opaque, so the layout is our own. The state that an arrival gives is a copy of it.
struct Mbarrier {
  static constexpr int64_t kMostCount = (1 << 20) - 1;

  uint64_t expected : 20;  // arrivals in each phase
  uint64_t pending : 20;
  int64_t bytes : 21;  // still to come; negative if they came before they were announced
  uint64_t is_valid : 1;
  uint64_t parity : 1;  // of the current phase
};

}  // namespace softwarp::semantics
