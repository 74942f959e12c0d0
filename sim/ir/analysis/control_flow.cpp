#include "sim/ir/analysis/control_flow.h"

#include <algorithm>
#include <ranges>

namespace softwarp::ir {
namespace {

// Threads that exit or trap under a guard are simply gone: nobody waits for them, so they need no edge.
bool ends_block(const Instruction& instruction) {
  switch (instruction.opcode) {
    case Opcode::Branch:
    case Opcode::BranchIndexed:
    case Opcode::Return: return true;
    case Opcode::Exit:
    case Opcode::Trap: return !instruction.is_guarded();
    default: return false;
  }
}

}  // namespace

ControlFlow::ControlFlow(const Function& function) {
  find_blocks(function);
  link_blocks(function);
  find_post_dominators();
}

void ControlFlow::find_blocks(const Function& function) {
  const uint32_t size = function.code.size();
  std::vector<bool> starts_block(size + 1);
  starts_block[0] = true;
  for (uint32_t i = 0; i < size; ++i) {
    if (ends_block(function.code[i])) starts_block[i + 1] = true;
    for (const Operand& source : function.code[i].sources) {
      if (source.is(Operand::Kind::Label)) starts_block[source.index] = true;
    }
  }
  for (uint32_t i = 0; i < size; ++i) {
    if (starts_block[i]) blocks_.push_back({.begin = i});
    blocks_.back().end = i + 1;
    block_of_.push_back(blocks_.size() - 1);
  }
  blocks_.push_back({.begin = kNowhere, .end = kNowhere});
}

void ControlFlow::add_edge(uint32_t from, uint32_t to) {
  blocks_[from].successors.push_back(to);
  blocks_[to].predecessors.push_back(from);
}

void ControlFlow::link_blocks(const Function& function) {
  for (uint32_t block = 0; block < exit_block(); ++block) {
    const Instruction& last = function.code[blocks_[block].end - 1];
    for (const Operand& source : last.sources) {
      if (source.is(Operand::Kind::Label)) add_edge(block, block_of_[source.index]);
    }
    if (!ends_block(last) || last.is_guarded()) add_edge(block, block + 1);
    if (ends_block(last) && (last.opcode == Opcode::Return || last.opcode == Opcode::Exit)) {
      add_edge(block, exit_block());
    }
  }
}

void ControlFlow::number_backwards_from(uint32_t root, std::vector<uint32_t>& postorder) {
  std::vector<std::pair<uint32_t, size_t>> stack = {{root, 0}};
  order_[root] = 0;
  while (!stack.empty()) {
    const auto [block, next] = stack.back();
    if (next == blocks_[block].predecessors.size()) {
      order_[block] = postorder.size();
      postorder.push_back(block);
      stack.pop_back();
      continue;
    }
    ++stack.back().second;
    const uint32_t predecessor = blocks_[block].predecessors[next];
    if (order_[predecessor] == kNowhere) {
      order_[predecessor] = 0;
      stack.emplace_back(predecessor, 0);
    }
  }
}

// Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm", on the reversed graph. It runs once for
// the blocks that can leave the function, then once for each region that cannot.
void ControlFlow::find_post_dominators() {
  order_.assign(blocks_.size(), kNowhere);
  post_dominator_.assign(blocks_.size(), kNowhere);
  std::vector<uint32_t> postorder;
  for (uint32_t root = exit_block(); root != kNowhere; --root) {
    if (order_[root] != kNowhere) continue;
    const size_t region_start = postorder.size();
    number_backwards_from(root, postorder);
    post_dominator_[root] = exit_block();
    const auto region = std::span(postorder).subspan(region_start, postorder.size() - region_start - 1);
    for (bool changed = true; changed;) {
      changed = false;
      for (const uint32_t block : region | std::views::reverse) {
        uint32_t dominator = kNowhere;
        for (const uint32_t successor : blocks_[block].successors) {
          if (post_dominator_[successor] == kNowhere) continue;
          dominator = dominator == kNowhere ? successor : common_post_dominator(dominator, successor);
        }
        changed |= post_dominator_[block] != dominator;
        post_dominator_[block] = dominator;
      }
    }
    order_[exit_block()] = kNowhere - 1;  // above the later regions too
  }
}

uint32_t ControlFlow::common_post_dominator(uint32_t a, uint32_t b) const {
  while (a != b) {
    uint32_t& lower = order_[a] < order_[b] ? a : b;
    lower = post_dominator_[lower];
  }
  return a;
}

uint32_t ControlFlow::meeting_point(uint32_t a, uint32_t b) const {
  if (block_of_[a] == block_of_[b]) return std::max(a, b);
  const uint32_t common = common_post_dominator(block_of_[a], block_of_[b]);
  if (common == block_of_[a]) return a;
  if (common == block_of_[b]) return b;
  return blocks_[common].begin;
}

}  // namespace softwarp::ir
