// A function's basic blocks and their post-dominator tree.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sim/ir/kernel.h"

namespace softwarp::ir {

class ControlFlow {
 public:
  static constexpr uint32_t kNowhere = ~uint32_t{0};

  struct Block {
    uint32_t begin = 0, end = 0;  // instruction indices
    std::vector<uint32_t> successors = {};
    std::vector<uint32_t> predecessors = {};
  };

  explicit ControlFlow(const Function& function);

  std::span<const Block> blocks() const { return std::span(blocks_).first(exit_block()); }

  // The first instruction that threads now at `a` and at `b` must both reach, which may be one of the
  // two; kNowhere if they can leave the function without meeting. Routes that end in a trap or never
  // end do not count, so an assertion does not keep a warp apart.
  uint32_t meeting_point(uint32_t a, uint32_t b) const;

 private:
  uint32_t exit_block() const { return blocks_.size() - 1; }
  void find_blocks(const Function& function);
  void link_blocks(const Function& function);
  void add_edge(uint32_t from, uint32_t to);
  void number_backwards_from(uint32_t root, std::vector<uint32_t>& postorder);
  void find_post_dominators();
  uint32_t common_post_dominator(uint32_t a, uint32_t b) const;

  std::vector<Block> blocks_;  // the last stands for leaving the function
  std::vector<uint32_t> block_of_;
  std::vector<uint32_t> order_;  // a post-dominator has a higher number than the blocks it dominates
  std::vector<uint32_t> post_dominator_;
};

}  // namespace softwarp::ir
