// Checks the instructions of tensor cores, and follows undefined values through them element by element.
#pragma once

#include "sim/tools/check/memory/memory_checker.h"

namespace softwarp::check {

// For one block.
class MatrixChecker {
 public:
  MatrixChecker(BlockState& block, MemoryChecker& memory) : block_(block), memory_(memory) {}

  // For one that reads or writes memory.
  bool check(const engine::Warp& warp, const engine::Op& op, Engine engine);
  // For one that has only registers.
  void follow(const engine::Warp& warp, const engine::Op& op);

 private:
  class Trial;
  struct Step {
    std::array<uint64_t, kLanes> addresses;
    unsigned size;
    LaneMask lanes;
    Runs runs;
    MemoryChecker::Missing missing;
  };

  void follow_into_memory(const engine::Warp& warp, const engine::Op& op, std::span<Step* const> steps);

  BlockState& block_;
  MemoryChecker& memory_;
  std::deque<Step> storage_;
  std::vector<Step*> steps_;  // of the instruction at hand
};

}  // namespace softwarp::check
