#include "sim/tools/check/races/quiet_sites.h"

#include <map>

namespace softwarp::check {
namespace {

// All threads pass it at this very instruction, or that is a finding of its own.
bool is_whole_barrier(const ir::Instruction& barrier) {
  return has(barrier.opcode, ir::Trait::BlockBarrier) && barrier.has(ir::Modifier::Aligned) &&
         !barrier.is_guarded() && stops_whole_block(barrier);
}

// Which instructions can run between the same two barriers.
class Phases {
 public:
  explicit Phases(const engine::Routine& routine)
      : code_(routine.function->code), next_(code_.size()), previous_(code_.size()) {
    const auto blocks = routine.flow->blocks();
    const auto link = [&](uint32_t from, uint32_t to) {
      next_[from].push_back(to);
      previous_[to].push_back(from);
    };
    for (const auto& block : blocks) {
      for (uint32_t index = block.begin; index + 1 < block.end; ++index) link(index, index + 1);
      for (const uint32_t successor : block.successors) {
        if (successor < blocks.size()) link(block.end - 1, blocks[successor].begin);
      }
    }
  }

  std::vector<bool> beside(std::vector<uint32_t> instructions) const {
    const std::vector<bool> is_before = spread(instructions, previous_);
    instructions.clear();
    for (uint32_t index = 0; index < code_.size(); ++index) {
      if (is_before[index] && (index == 0 || is_whole_barrier(code_[index]))) instructions.push_back(index);
    }
    return spread(instructions, next_);
  }

 private:
  using Edges = std::vector<std::vector<uint32_t>>;

  // Up to the next barriers.
  std::vector<bool> spread(std::vector<uint32_t> left, const Edges& edges) const {
    std::vector<bool> is_reached(code_.size());
    for (const uint32_t start : left) is_reached[start] = true;
    while (!left.empty()) {
      const uint32_t from = left.back();
      left.pop_back();
      for (const uint32_t to : edges[from]) {
        if (!is_reached[to] && !is_whole_barrier(code_[to])) left.push_back(to);
        is_reached[to] = true;
      }
    }
    return is_reached;
  }

  const std::vector<ir::Instruction>& code_;
  Edges next_, previous_;
};

// In its variable, if it has one.
bool may_race(const Site& site, const engine::Op& other, const Sites& sites) {
  const ir::Instruction& instruction = *other.instruction;
  const bool may_be_shared = is_one_of(instruction.space, {ir::Space::Shared, ir::Space::Generic});
  if (instruction.opcode == ir::Opcode::Call) return true;
  if (!ir::is_simple_access(instruction.opcode))
    return (may_be_shared && has(instruction.opcode, writes(site.use) ? ir::Trait::Reads | ir::Trait::Writes
                                                                      : ir::Trait::Writes)) ||
           (site.is_strong && has(instruction.opcode, ir::Trait::Fence));
  const Site& its = sites.of(other);
  if (site.is_strong && (its.releases || its.acquires)) return true;
  return may_be_shared &&
         (!site.variable || !its.variable || site.variable == its.variable ||
          site.variable->offset == its.variable->offset) &&
         (writes(site.use) || writes(its.use)) && !(site.is_strong && its.is_strong);
}

}  // namespace

std::vector<uint32_t> find_quiet_sites(const engine::Routine& entry, const Sites& sites) {
  constexpr size_t kMostKinds = 64;
  std::vector<uint32_t> quiet;
  if (sites.has_agents) return quiet;
  const Phases phases(entry);
  std::map<std::pair<const ir::SharedVariable*, Use>, std::vector<bool>> is_contested;
  for (const engine::Op& op : entry.ops) {
    if (!ir::is_simple_access(op.instruction->opcode) || op.instruction->space != ir::Space::Shared) continue;
    const Site& site = sites.of(op);
    const std::pair kind(site.variable, site.use);
    if (site.use == Use::Write || (is_contested.size() == kMostKinds && !is_contested.contains(kind)))
      continue;
    if (site.use == Use::StrongWrite && !site.is_atomic) continue;  // it makes bytes defined
    const auto [known, is_new] = is_contested.try_emplace(kind);
    if (is_new) {
      std::vector<uint32_t> rivals;
      for (const engine::Op& other : entry.ops) {
        if (may_race(site, other, sites)) rivals.push_back(other.number);
      }
      known->second = phases.beside(std::move(rivals));
    }
    if (!known->second[op.number]) quiet.push_back(site.number);
  }
  return quiet;
}

}  // namespace softwarp::check
