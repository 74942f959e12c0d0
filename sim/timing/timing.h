// What the timing model says about one launch.
#pragma once

#include "sim/timing/gpu/sm.h"

namespace softwarp::timing {

struct Timing {
  Ticks duration = 0;
  Ticks overhead = 0;  // the part of that before the first block starts
  double instructions = 0;
  Totals totals = {};
  std::vector<Stalls> stalls;               // by Op::number
  double active_warps = 0, active_ipc = 0;  // of an SM, while it has work

  bool is_extrapolated = false;
  double detailed_share = 1;            // of the instructions
  std::vector<uint64_t> blocks_per_sm;  // none if it is extrapolated
  std::vector<BlockSpan> spans;         // the first blocks, if they were asked for
};

}  // namespace softwarp::timing
