#include "sim/engine/jit/plan/schedule.h"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <set>

#include "sim/engine/jit/plan/lowering.h"

namespace softwarp::jit {
namespace {

using ir::Opcode;

// LLVM's time grows faster than the length of a basic block.
constexpr uint32_t kLongestSegment = 96;

bool ends_segment(const ir::Instruction& instruction) {
  return jit::ends_segment(lowering_of(instruction, SimdLevel::Avx2));
}

bool falls_through(const ir::Instruction& instruction) {
  switch (instruction.opcode) {
    case Opcode::Branch:
    case Opcode::BranchIndexed:
    case Opcode::Return:
    case Opcode::Exit:
    case Opcode::Trap: return instruction.is_guarded();
    default: return true;
  }
}

// In program order.
std::vector<Segment> split(const ir::Function& function) {
  const std::vector<ir::Instruction>& code = function.code;
  std::vector<bool> is_target(code.size());
  for (const ir::Instruction& instruction : code) {
    for (const ir::Operand& source : instruction.sources) {
      if (source.is(ir::Operand::Kind::Label)) is_target[source.index] = true;
    }
  }
  std::vector<Segment> segments;
  std::vector<uint32_t> segment_of(code.size());
  for (uint32_t i = 0; i < code.size(); ++i) {
    if (i == 0 || is_target[i] || ends_segment(code[i - 1]) || i - segments.back().begin == kLongestSegment)
      segments.push_back({.begin = i});
    segments.back().end = i + 1;
    segment_of[i] = segments.size() - 1;
  }

  for (Segment& segment : segments) {
    const ir::Instruction& last = code[segment.end - 1];
    const Lowering lowering = lowering_of(last, SimdLevel::Avx2);
    segment.deoptimizes = lowering == Lowering::Deoptimize;
    // Lanes bound for an exit take it at once, so that no barrier or collective has to wait for them.
    const auto link = [&](uint32_t instruction) {
      if (always_exits(code[instruction]) &&
          !is_one_of(lowering, {Lowering::Barrier, Lowering::Call, Lowering::Deoptimize}))
        return kNowhere;
      return segment.successors.emplace_back(segment_of[instruction]);
    };
    if (falls_through(last) && segment.end < code.size()) segment.next = link(segment.end);
    for (const ir::Operand& source : last.sources) {
      if (source.is(ir::Operand::Kind::Label)) segment.target = link(source.index);
    }
    std::ranges::sort(segment.successors);
  }
  return segments;
}

// Puts each loop's segments side by side, and otherwise keeps to reverse postorder.
class Orderer {
 public:
  explicit Orderer(std::vector<Segment> segments)
      : nodes_(std::move(segments)),
        entered_(nodes_.size(), kNowhere),
        left_(nodes_.size()),
        predecessors_(nodes_.size()),
        header_of_(nodes_.size(), kNowhere),
        outermost_(nodes_.size()),
        is_header_(nodes_.size()),
        position_(nodes_.size()),
        end_position_(nodes_.size()) {
    std::iota(outermost_.begin(), outermost_.end(), 0);
  }

  std::vector<Segment> run() {
    search();
    for (const uint32_t node : postorder_) collect_loop(node);
    place();
    for (uint32_t position = 0; position < placed_.size(); ++position) relink(position);
    return std::move(placed_);
  }

 private:
  // Later successors first, so that the reverse postorder is close to the program's own.
  void search() {
    uint32_t time = 0;
    std::vector<std::pair<uint32_t, size_t>> stack = {{0, nodes_[0].successors.size()}};
    entered_[0] = time++;
    while (!stack.empty()) {
      auto& [node, left] = stack.back();
      if (left == 0) {
        left_[node] = time++;
        postorder_.push_back(node);
        stack.pop_back();
        continue;
      }
      const uint32_t successor = nodes_[node].successors[--left];
      predecessors_[successor].push_back(node);
      if (entered_[successor] != kNowhere) continue;
      entered_[successor] = time++;
      stack.emplace_back(successor, nodes_[successor].successors.size());
    }
  }

  uint32_t outermost(uint32_t node) {
    while (outermost_[node] != node) node = outermost_[node] = outermost_[outermost_[node]];
    return node;
  }

  // Inner loops have been collected already, and count as their headers.
  void collect_loop(uint32_t header) {
    std::vector<uint32_t> pending = predecessors_[header];
    while (!pending.empty()) {
      const uint32_t node = outermost(pending.back());
      pending.pop_back();
      if (entered_[node] < entered_[header] || left_[node] > left_[header]) continue;
      is_header_[header] = true;
      if (node == header) continue;
      header_of_[node] = outermost_[node] = header;
      pending.insert(pending.end(), predecessors_[node].begin(), predecessors_[node].end());
    }
  }

  void place() {
    const uint32_t root = nodes_.size();
    std::vector<std::vector<uint32_t>> members(root + 1);  // the first last
    for (const uint32_t node : postorder_) members[std::min(header_of_[node], root)].push_back(node);
    std::vector<uint32_t> open = {root};
    while (open.size() > 1 || !members[root].empty()) {
      const uint32_t loop = open.back();
      if (members[loop].empty()) {
        open.pop_back();
        end_position_[loop] = placed_.size();
        placed_.push_back({.begin = nodes_[loop].begin,
                           .end = nodes_[loop].begin,
                           .next = position_[loop],
                           .successors = {position_[loop]},
                           .loop_end = open.back(),
                           .is_loop_end = true});
        continue;
      }
      const uint32_t node = members[loop].back();
      members[loop].pop_back();
      if (is_header_[node]) open.push_back(node);
      position_[node] = placed_.size();
      placed_.push_back(nodes_[node]);
      placed_.back().loop_end = open.back();
    }
  }

  // From nodes to positions. A jump back into the middle of a loop is left to the interpreter.
  void relink(uint32_t position) {
    Segment& segment = placed_[position];
    segment.loop_end = segment.loop_end == nodes_.size() ? kNowhere : end_position_[segment.loop_end];
    if (segment.is_loop_end) return;
    const auto relinked = [&](uint32_t node) {
      if (node == kNowhere) return node;
      if (position_[node] > position) return position_[node];
      if (is_header_[node] && end_position_[node] > position) return end_position_[node];
      segment.deoptimizes = true;
      return position_[node];
    };
    segment.next = relinked(segment.next);
    segment.target = relinked(segment.target);
    for (uint32_t& successor : segment.successors) successor = relinked(successor);
    std::ranges::sort(segment.successors);
  }

  std::vector<Segment> nodes_, placed_;
  std::vector<uint32_t> entered_, left_, postorder_;
  std::vector<std::vector<uint32_t>> predecessors_;
  std::vector<uint32_t> header_of_, outermost_;
  std::vector<bool> is_header_;
  std::vector<uint32_t> position_, end_position_;
};

// Lanes that leave a loop wait through all its further rounds.
uint32_t start_of_wait(const std::vector<Segment>& segments, uint32_t from, uint32_t to) {
  uint32_t moment = (2 * from) + 1;
  for (uint32_t end = segments[from].loop_end; end < to; end = segments[end].loop_end)
    moment = 2 * segments[end].next;
  return moment;
}

// True if it found a wait that begins before the segment that causes it, and so was missed on the way there.
bool sweep(std::vector<Segment>& segments, const std::vector<bool>& diverges) {
  std::vector<std::vector<uint32_t>> opened_at(2 * segments.size());
  for (uint32_t position = 0; position < segments.size(); ++position) {
    if (segments[position].is_waited()) opened_at[segments[position].waited_from].push_back(position);
  }
  bool is_stale = false;
  std::set<uint32_t> open;
  for (uint32_t position = 0; position < segments.size(); ++position) {
    Segment& segment = segments[position];
    open.insert(opened_at[2 * position].begin(), opened_at[2 * position].end());
    open.erase(position);
    segment.has_waiting_lanes = !open.empty();
    open.insert(opened_at[(2 * position) + 1].begin(), opened_at[(2 * position) + 1].end());

    uint32_t nearest = open.empty() ? kNowhere : *open.begin();
    for (const uint32_t successor : segment.successors) {
      if (successor <= position) continue;
      if (successor > nearest) {
        const uint32_t moment = start_of_wait(segments, position, successor);
        is_stale |= moment < segments[successor].waited_from && moment <= 2 * position;
        segments[successor].waited_from = std::min(segments[successor].waited_from, moment);
        open.insert(successor);
      } else if (diverges[position]) {
        nearest = successor;
      }
    }
    segment.next_waited = open.empty() ? kNowhere : *open.begin();
  }
  return is_stale;
}

}  // namespace

std::vector<Segment> schedule(const ir::Function& function) { return Orderer(split(function)).run(); }

void find_waits(std::vector<Segment>& segments, const std::vector<bool>& diverges) {
  while (sweep(segments, diverges)) {
  }
}

}  // namespace softwarp::jit
