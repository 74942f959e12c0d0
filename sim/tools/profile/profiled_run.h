// A launch with its profile: counters, and unless they are not wanted, times.
#pragma once

#include "report/model/profile.h"
#include "sim/timing/gpu/simulation.h"
#include "sim/timing/toy/grid.h"
#include "sim/tools/profile/counter.h"

namespace softwarp::tools {

class ProfiledRun {
 public:
  struct Options {
    unsigned threads = 1;
    bool timing = true;
    timing::SimulationOptions simulation = {};  // of which the toy's rules know only max_cycles
    timing::Timeline* timeline = nullptr;       // for the toy's rules
    timing::Gpu* gpu = nullptr;                 // for a real card's; null for a fresh one
    int64_t compiled_registers = 0;             // by ptxas, for a launch with no count from a cubin
  };

  ProfiledRun(const exec::Launch& launch, const Options& options);

  exec::Execution& execution() { return *execution_; }
  // Call once, when the execution is over.
  report::LaunchProfile profile();

 private:
  const char* register_source_;
  exec::Launch launch_;  // with a count of registers in any case
  Counter counter_;
  std::optional<timing::Gpu> own_gpu_;
  std::unique_ptr<exec::Execution> execution_;
};

}  // namespace softwarp::tools
