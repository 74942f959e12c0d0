#include "sim/engine/jit/plan/sites.h"

#include <algorithm>
#include <map>

#include "sim/engine/interpreter/memory/atomic.h"

namespace softwarp::jit {
namespace {

using ir::Instruction;

constexpr int64_t kLargestStep = kLargestSiteReach / 2;

int64_t bytes_of(const Instruction& access) { return int64_t{ir::size_of(access.type)} * access.vector; }

class SiteFinder {
 public:
  explicit SiteFinder(Plan& plan) : plan_(plan) {}

  void visit(const Segment& segment) {
    open_.clear();
    bool has_acted = false;
    for (uint32_t i = segment.begin; i < segment.end; ++i) {
      const Instruction& instruction = plan_.function().code[i];
      InstructionPlan& step = plan_.steps[i];
      const bool is_affine = plan_.is_affine_access(i);
      const bool raises_event = plan_.raises_event(i);
      const bool checks = (is_affine && opens_site(i)) || tests_assumption(i) || raises_event;
      if (!is_affine && has_scattered_site(i)) add_site(i);
      step.is_checkpoint =
          (checks && has_acted) || is_one_of(step.lowering, {Lowering::Barrier, Lowering::Call});
      has_acted = (has_acted && !checks) || has_side_effect(instruction) || raises_event;
      ir::for_each_register_written(instruction, [&](uint32_t reg) { open_.erase(reg); });
      if (plan_.calls_handler(i) || raises_event) {
        plan_.scratch_size =
            std::max(plan_.scratch_size, scratch_slot(instruction.dests.size() + instruction.sources.size()));
      }
    }
  }

 private:
  bool has_scattered_site(uint32_t index) const {
    const Instruction& access = plan_.function().code[index];
    if (plan_.steps[index].lowering != Lowering::Access && !engine::is_scalar_atomic(access)) return false;
    if (access.has(ir::Modifier::ClusterWindow)) return false;
    return access.sources[0].is(ir::Operand::Kind::Register) &&
           ir::window_of(access.space) != ir::kLocalWindow && !plan_.place_in_frame(access);
  }

  bool tests_assumption(uint32_t index) const {
    const Instruction& instruction = plan_.function().code[index];
    if (plan_.steps[index].lowering == Lowering::Collective) return true;
    return plan_.steps[index].lowering == Lowering::Compute &&
           (plan_.checks_wrap(instruction, 0) || plan_.checks_wrap(instruction, 1));
  }

  // Whether the access needs a bounds check of its own, and cannot share an earlier one.
  bool opens_site(uint32_t index) {
    const Instruction& access = plan_.function().code[index];
    const ir::Operand& address = access.sources[0];
    if (reads_fixed_parameter(*plan_.kernel, access)) return false;
    const bool writes = access.opcode == ir::Opcode::Store;
    const bool may_share = address.is(ir::Operand::Kind::Register) && !access.is_guarded();
    if (may_share) {
      for (const uint32_t number : open_[address.index]) {
        AccessSite& site = plan_.sites[number];
        const Instruction& first = plan_.function().code[site.instruction];
        if (first.space != access.space || site.bytes != bytes_of(access) ||
            (access.offset - first.offset) % site.bytes != 0)
          continue;
        site.lowest_offset = std::min(site.lowest_offset, access.offset);
        site.highest_offset = std::max(site.highest_offset, access.offset);
        site.writes |= writes;
        plan_.steps[index].site = number;
        return false;
      }
      open_[address.index].push_back(plan_.sites.size());
    }
    add_site(index);
    return true;
  }

  void add_site(uint32_t index) {
    const Instruction& access = plan_.function().code[index];
    plan_.steps[index].site = plan_.sites.size();
    plan_.sites.push_back({index, static_cast<uint32_t>(bytes_of(access)), access.offset, access.offset,
                           access.opcode != ir::Opcode::Load});
  }

  Plan& plan_;
  std::map<uint32_t, std::vector<uint32_t>> open_;  // sites by their address register
};

}  // namespace

bool has_affine_addresses(const Instruction& access, const Uniformity& address) {
  const auto is_near = [](int64_t distance) { return distance > -kLargestStep && distance < kLargestStep; };
  if (!address.is_affine() || !is_near(access.offset)) return false;
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    if (!is_near(address.step(lane)) || address.step(lane) % bytes_of(access) != 0) return false;
  }
  return true;
}

void find_sites_and_checkpoints(Plan& plan) {
  plan.scratch_size = scratch_slot(9);  // a store puts its addresses and up to eight values there
  SiteFinder finder(plan);
  for (const Segment& segment : plan.segments) finder.visit(segment);
  constexpr size_t kMostInline = 12;
  size_t scattered = 0;
  for (uint32_t i = 0; i < plan.steps.size(); ++i)
    scattered += plan.calls_handler(i) &&
                         (plan.steps[i].site != kNowhere || plan.steps[i].lowering == Lowering::Access)
                     ? 1
                     : 0;
  plan.outlines_accesses = !plan.is_scalar && scattered > kMostInline;
}

}  // namespace softwarp::jit
