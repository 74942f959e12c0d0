// Compares each access with the earlier ones to its words, by the rule of rule.h.
#pragma once

#include "sim/tools/check/memory/places.h"

namespace softwarp::check {

// For one block.
class RaceFinder {
 public:
  explicit RaceFinder(BlockState& block) : block_(block) {}

  void start() {
    if (!equal_writes_.empty()) equal_writes_.clear();
  }
  void check(const Access& access, const Part& part);

 private:
  class Pass;

  // A write that another thread of the block has repeated. Whoever comes after either may read the word.
  struct EqualWrite {
    Record record;
    uint32_t value;
  };

  void acquire(const Access& access, const Part& part);
  void release(const Access& access, const Part& part);

  BlockState& block_;
  std::unordered_map<uint64_t, EqualWrite> equal_writes_;  // by word and warp
};

}  // namespace softwarp::check
