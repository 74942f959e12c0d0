// Launches of one kernel that come again with the same shape and arguments.
#pragma once

#include <map>

#include "sim/timing/timing.h"

namespace softwarp::timing {

class Repeats {
 public:
  // The timing to reuse, once such launches have done the same work and the caches have settled.
  const Timing* find(const engine::Launch& launch) const;
  void note(const engine::Launch& launch, const Timing& timing);
  // For a launch that `find` had an answer for. If it has done other work after all, its time is scaled, and
  // its like are simulated from then on.
  Timing repeat(const engine::Launch& launch, double instructions);

 private:
  struct Entry {
    Timing last;
    int launches = 0;
    bool varies = false, has_settled = false;
  };

  std::map<std::string, Entry> entries_;
};

}  // namespace softwarp::timing
