// Picks the warp that issues next.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "sim/device/profile.h"

namespace softwarp::timing {

// Warps are known by their slots on the SM.
class WarpScheduler {
 public:
  WarpScheduler(device::SchedulingPolicy policy, uint32_t slots)
      : policy_(policy), ready_((slots / 64) + 1) {}

  void make_ready(uint32_t slot);
  bool has_ready() const { return ready_count_ != 0; }
  // The warp is no longer ready afterwards. There must be one.
  uint32_t take();
  // After a warp was seen spinning. Even `greedy` must then let the warp that it waits for run.
  void rotate_once() { rotate_once_ = true; }

 private:
  std::optional<uint32_t> first_ready_from(uint32_t slot) const;

  device::SchedulingPolicy policy_;
  std::vector<uint64_t> ready_;
  uint32_t ready_count_ = 0;
  uint32_t next_in_rotation_ = 0;
  bool rotate_once_ = false;
};

}  // namespace softwarp::timing
