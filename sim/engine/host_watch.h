// Ends a launch with an error before it touches more memory than the host has.
#pragma once

#include "sim/engine/launch.h"

namespace softwarp::engine {

// One for each Block. It counts instructions, and checks the host's free memory more often as that runs low.
class HostWatch {
 public:
  explicit HostWatch(const Launch& launch) : launch_(launch) {}

  // Instructions from one look to the next.
  int64_t interval() const { return interval_; }
  // These throw Fault.
  void look();
  void spend(int64_t instructions) {
    until_look_ -= instructions;
    if (until_look_ <= 0) look();
  }

  // Like run(budget), which returns `running` if it has used up its budget, but with looks in between.
  template <class Status, class Run>
  Status in_steps(int64_t& budget, Status running, Run run) {
    for (;;) {
      const int64_t allowed = std::min(budget, until_look_);
      int64_t left = allowed;
      const Status status = run(left);
      budget -= allowed - left;
      spend(allowed - left);
      if (status != running || budget <= 0) return status;
    }
  }

 private:
  static constexpr int64_t kShortestInterval = 256;

  const Launch& launch_;
  int64_t interval_ = kShortestInterval, until_look_ = kShortestInterval;
};

}  // namespace softwarp::engine
