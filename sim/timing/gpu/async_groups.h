// When a warp's groups of asynchronous copies or products will be complete.
#pragma once

#include <algorithm>
#include <array>

#include "sim/timing/ticks.h"

namespace softwarp::timing {

class AsyncGroups {
 public:
  void add(Ticks done) { latest_ = std::max(latest_, done); }
  void commit() { committed_[count_++ % committed_.size()] = latest_; }

  // Of everything so far, committed or not.
  Ticks all_done() const { return latest_; }
  // When at most `pending` groups are left. Those that are too far back to remember are long complete.
  Ticks done_but(uint32_t pending) const {
    if (pending >= std::min<size_t>(count_, committed_.size())) return 0;
    return committed_[(count_ - 1 - pending) % committed_.size()];
  }

 private:
  std::array<Ticks, 16> committed_;
  Ticks latest_ = 0;
  uint32_t count_ = 0;
};

}  // namespace softwarp::timing
