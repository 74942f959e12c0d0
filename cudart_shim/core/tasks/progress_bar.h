// Shows how far a kernel has come once it has run for a while, if stderr is a terminal.
#pragma once

#include <chrono>

#include "sim/engine/execution.h"

namespace softwarp::core {

// Of kernels that run at the same time, the first to be slow has the terminal. Thread-safe.
class ProgressBar {
 public:
  ProgressBar(const engine::Launch& launch, const engine::Execution& execution);
  ~ProgressBar();  // erases it
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  // Call between slices.
  void update();

 private:
  using Clock = std::chrono::steady_clock;

  const engine::Launch& launch_;
  const engine::Execution& execution_;
  Clock::time_point start_ = Clock::now();
  std::atomic<Clock::time_point> next_update_;
};

}  // namespace softwarp::core
