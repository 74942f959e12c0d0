// Notes each access in shadow memory, and hands those that overlap an earlier one to the judge.
#pragma once

#include "sim/tools/check/races/judge.h"

namespace softwarp::check {

// For one block.
class RaceFinder {
 public:
  explicit RaceFinder(BlockState& block) : block_(block), judge_(block) {}

  void start() { judge_.start(); }
  void check(const Access& access, const Runs& runs);
  // For memory that the heap hands out anew.
  void forget(memory::Range range);

 private:
  template <Use kUse>
  void check_as(const Access& access, const Runs& runs);
  template <Use kUse>
  void note_shared(const Access& access, const Storage& storage, Page& page, const Entry& entry,
                   unsigned lane);
  template <Use kUse>
  void note_global(const Access& access, const Storage& storage, Page& page, const Entry& entry,
                   unsigned lane);
  void note_early(const Access& access, uint64_t page, const Entry& entry);
  void keep_values(const Access& access, Page& page, const Entry& entry, unsigned lane);

  BlockState& block_;
  Judge judge_;
  // Barriers among its threads do not order these kernels' accesses, so there are no phases to go by.
  const bool is_shared_exact_ = block_.shard.sites.has_agents || block_.shard.launch.cluster.count() > 1;
  ThreadKey lane_zero_ = 0;  // of the access at hand
};

}  // namespace softwarp::check
