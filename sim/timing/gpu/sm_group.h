// The neighbouring SMs over which a cluster's blocks are spread: one, for a launch without clusters.
#pragma once

#include <deque>

#include "sim/engine/grid/cluster.h"
#include "sim/timing/gpu/sm.h"

namespace softwarp::timing {

// A cluster has the same place on each of the SMs, and keeps them all until its last block ends.
class SmGroup {
 public:
  SmGroup(SmContext& context, uint32_t first_sm, uint32_t places);
  SmGroup(const SmGroup&) = delete;
  SmGroup& operator=(const SmGroup&) = delete;

  void start_cluster(uint32_t place, uint64_t number, Ticks time);
  // Wakes the warps that have been released, and replaces a cluster that has ended. Throws Fault.
  void settle(uint32_t place, Ticks now);

  // When it next has something to do, or kNever.
  Ticks next_time() const;
  void run_until(Ticks end);
  const std::deque<Sm>& sms() const { return sms_; }
  // One that has not finished, or null.
  const engine::Block* running_block() const;
  // For finishing them without timing.
  void hand_over_clusters(std::vector<std::unique_ptr<engine::Cluster>>& clusters);

 private:
  struct Place {
    std::unique_ptr<engine::Cluster> cluster;
    Ticks start = 0;

    bool is_running() const { return cluster && !cluster->finished(); }
  };

  SmContext& context_;
  uint32_t first_sm_;
  std::deque<Sm> sms_;
  std::vector<Place> places_;
};

}  // namespace softwarp::timing
