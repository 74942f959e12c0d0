// Puts a race into words.
#pragma once

#include "sim/tools/check/state.h"

namespace softwarp::check {

struct Race {
  const Access& access;  // the later one
  unsigned lane;
  uint64_t address;
  Record earlier;
  bool earlier_wrote;
  bool in_same_block;
};

void report_race(LaunchState& launch, const Race& race);

}  // namespace softwarp::check
