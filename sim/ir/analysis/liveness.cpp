#include "sim/ir/analysis/liveness.h"

#include <algorithm>

namespace softwarp::ir {
namespace {

struct Mentions {
  std::vector<uint32_t> read_first;   // blocks that read it before they overwrite it
  std::vector<uint32_t> overwritten;  // blocks that write it without a guard
};

void extend(LiveRange& range, uint32_t instruction) {
  range.first = std::min(range.first, instruction);
  range.last = std::max(range.last, instruction);
}

}  // namespace

// Walks back from each register's reads to its writes, so the cost is the size of the live ranges
// rather than registers times blocks.
std::vector<LiveRange> find_live_ranges(const Function& function, const ControlFlow& flow) {
  const auto blocks = flow.blocks();
  std::vector<LiveRange> ranges(function.registers.size());
  std::vector<Mentions> mentions(function.registers.size());
  for (uint32_t block = 0; block < blocks.size(); ++block) {
    const auto noted = [&](const std::vector<uint32_t>& list) {
      return !list.empty() && list.back() == block;
    };
    for (uint32_t i = blocks[block].begin; i < blocks[block].end; ++i) {
      for_each_register_read(function.code[i], [&](uint32_t reg) {
        extend(ranges[reg], i);
        ranges[reg].is_read = true;
        Mentions& own = mentions[reg];
        if (!noted(own.overwritten) && !noted(own.read_first)) own.read_first.push_back(block);
      });
      for_each_register_written(function.code[i], [&](uint32_t reg) {
        extend(ranges[reg], i);
        Mentions& own = mentions[reg];
        if (!function.code[i].is_guarded() && !noted(own.overwritten)) own.overwritten.push_back(block);
      });
    }
  }

  // Each holds the last register for which it was true of the block.
  std::vector<uint32_t> overwrites(blocks.size(), ControlFlow::kNowhere);
  std::vector<uint32_t> live_in(blocks.size(), ControlFlow::kNowhere);
  for (uint32_t reg = 0; reg < ranges.size(); ++reg) {
    for (const uint32_t block : mentions[reg].overwritten) overwrites[block] = reg;
    std::vector<uint32_t>& pending = mentions[reg].read_first;
    while (!pending.empty()) {
      const uint32_t block = pending.back();
      pending.pop_back();
      if (live_in[block] == reg) continue;
      live_in[block] = reg;
      extend(ranges[reg], blocks[block].begin);
      ranges[reg].live_at_entry |= block == 0;
      for (const uint32_t predecessor : blocks[block].predecessors) {
        extend(ranges[reg], blocks[predecessor].end - 1);
        if (overwrites[predecessor] != reg) pending.push_back(predecessor);
      }
    }
  }
  return ranges;
}

}  // namespace softwarp::ir
