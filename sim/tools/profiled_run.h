// A launch with its statistics: instructions on any device, and cycles on one that has timing.
#pragma once

#include "sim/timing/timed_grid.h"
#include "sim/tools/instruction_counter.h"

namespace softwarp::tools {

class ProfiledRun {
 public:
  struct Options {
    unsigned threads = 1;
    bool timing = true;
    uint64_t max_cycles = 0;
    timing::Timeline* timeline = nullptr;
  };

  ProfiledRun(const exec::Launch& launch, const Options& options);

  exec::Execution& execution() { return *execution_; }
  // Once the execution is over.
  report::LaunchProfile profile() const;

 private:
  const exec::Launch& launch_;
  InstructionCounter counter_;
  std::unique_ptr<exec::Execution> execution_;
};

}  // namespace softwarp::tools
