// The machine we run on, and how much of it a user may ask for.
#pragma once

#include <sched.h>

#include <algorithm>
#include <thread>

namespace softwarp {

constexpr int kMostThreads = 1024;
constexpr int kMostGpus = 16;

// The cores that this process may run on, which in a container or a batch job may be few of the machine's.
inline unsigned usable_cores() {
  cpu_set_t cores;
  const unsigned count = sched_getaffinity(0, sizeof cores, &cores) == 0
                             ? CPU_COUNT(&cores)
                             : std::thread::hardware_concurrency();
  return std::clamp<unsigned>(count, 1, kMostThreads);
}

}  // namespace softwarp
