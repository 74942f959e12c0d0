// Counts the instructions that a launch executes.
#pragma once

#include <deque>
#include <mutex>
#include <vector>

#include "sim/exec/observer.h"
#include "sim/ir/kernel.h"
#include "sim/report/profile.h"

namespace softwarp::tools {

class InstructionCounter final : public exec::Tool {
 public:
  // By function and instruction.
  using Tally = std::vector<std::vector<report::InstructionCounts>>;

  explicit InstructionCounter(const ir::Kernel& kernel) : kernel_(kernel) {}

  std::unique_ptr<exec::Observer> make_observer() override;
  // Once the launch is over.
  void add_to(report::LaunchProfile& profile) const;

 private:
  const ir::Kernel& kernel_;
  std::mutex mutex_;
  std::deque<Tally> tallies_;  // one for each observer, so that counting needs no lock
};

}  // namespace softwarp::tools
