// Joins the shards of a launch into its footprint, and finds the races between them.
#pragma once

#include "sim/tools/check/state.h"

namespace softwarp::check {

class ShardMerger {
 public:
  struct UsedPage {
    uint64_t number = 0;
    std::vector<Touch> touches;
    Pool<PageValues>::Pointer values = {};  // null if some are not known
  };
  // By ascending address.
  using Summary = std::vector<UsedPage>;

  // Any number of shards can do this at once.
  static Summary summarize(Shard& shard);
  // In the order of their blocks. Races go to the shard's reporter.
  void add(Shard& shard, Summary summary);
  Footprint footprint() const;

 private:
  static void compare(Shard& shard, const UsedPage& earlier, const UsedPage& later);
  static void join(UsedPage& earlier, UsedPage& later, const KernelLines& lines);

  Summary pages_;
};

}  // namespace softwarp::check
