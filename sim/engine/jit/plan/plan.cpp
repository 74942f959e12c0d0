#include "sim/engine/jit/plan/plan.h"

#include <algorithm>
#include <set>

#include "sim/engine/interpreter/sync/collective.h"
#include "sim/engine/jit/plan/sites.h"

namespace softwarp::jit {
namespace {

using Kind = ir::Operand::Kind;

// In the unit of gain_of. The start of a kernel saves as much, since the warp needs no setting up.
constexpr int64_t kCostOfEntering = 48;

void cost_loops(Plan& plan) {
  for (const Segment& segment : plan.segments) {
    if (segment.loop_end == kNowhere) continue;
    SegmentPlan& loop = plan.segment_plans[segment.loop_end];
    loop.length += static_cast<int32_t>(segment.end - segment.begin);
    if (segment.end > segment.begin)
      loop.impatience = std::max(loop.impatience, plan.routine->ops[segment.end - 1].impatience);
  }
}

// What compiled code saves on an instruction, in halves of the interpreter's time for a simple one.
int64_t gain_of(const Plan& plan, uint32_t instruction) {
  const bool always_calls = plan.calls_handler(instruction) && plan.steps[instruction].site == kNowhere;
  const ir::Instruction& own = plan.function().code[instruction];
  // Each operand of a handler is copied.
  return always_calls ? -std::max<int64_t>((std::ssize(own.dests) + std::ssize(own.sources)) / 4, 1) : 2;
}

// By the most that can be gained before the interpreter is needed again.
void find_worthwhile_entries(Plan& plan) {
  constexpr int64_t kLikelyRounds = 64;
  std::vector<int64_t> own_gain(plan.segments.size());  // for a loop's end, that of its further rounds
  for (size_t position = 0; position < plan.segments.size(); ++position) {
    const Segment& segment = plan.segments[position];
    for (uint32_t i = segment.begin; i < segment.end; ++i) own_gain[position] += gain_of(plan, i);
    if (segment.loop_end != kNowhere)
      own_gain[segment.loop_end] += (segment.is_loop_end ? 1 : kLikelyRounds) * own_gain[position];
  }
  std::vector<int64_t> gain(plan.segments.size());
  // The second round sees which loops can be gone around without leaving.
  for (int round = 0; round < 2; ++round) {
    for (size_t position = plan.segments.size(); position-- > 0;) {
      const Segment& segment = plan.segments[position];
      int64_t further = 0;
      for (const uint32_t successor : segment.successors)
        further = std::max(further, segment.leaves ? 0 : gain[successor]);
      gain[position] = segment.is_loop_end && round == 1 ? further : own_gain[position] + further;
    }
  }
  for (size_t position = 0; position < plan.segments.size(); ++position) {
    SegmentPlan& own = plan.segment_plans[position];
    const bool is_start = position == 0 && &plan.function() == &plan.kernel->functions.front();
    own.is_worth_entering =
        gain[position] >= (is_start ? -kCostOfEntering : kCostOfEntering + (8 * std::ssize(own.live)));
  }
}

}  // namespace

Plan::Plan(const ir::Kernel& whole, const exec::Routine& own, const Geometry& sizes)
    : kernel(&whole),
      routine(&own),
      geometry(sizes),
      segments(schedule(function())),
      segment_plans(segments.size()),
      steps(function().code.size()),
      registers(function().registers.size()) {
  for (uint32_t position = 0; position < segments.size(); ++position) {
    for (uint32_t i = segments[position].begin; i < segments[position].end; ++i)
      steps[i] = {treatment_of(function().code[i]), position};
  }
  find_live_registers(*this);
  find_shapes(*this);
  find_loose_nans(*this);
  find_sites_and_checkpoints(*this);
  assign_homes(*this);
  cost_loops(*this);
  find_worthwhile_entries(*this);
}

Shape Plan::shape_of(const ir::Operand& operand) const {
  if (operand.is(Kind::Register)) return registers[operand.index].shape;
  const unsigned bits = bits_of(ir::class_of(operand.type));
  if (operand.is(Kind::Immediate))
    return Shape::constant(bits,
                           operand.type == ir::Type::Pred ? uint64_t{operand.value != 0} : operand.value);
  if (!operand.is(Kind::Symbol)) return Shape::varying();
  const ir::Symbol& symbol = kernel->symbols[operand.index];
  return symbol.kind == ir::Symbol::Kind::Known ? Shape::constant(bits, symbol.value + operand.value)
                                                : Shape::uniform(bits);
}

std::vector<uint32_t> Plan::live_before(uint32_t segment, uint32_t instruction) const {
  if (instruction == segments[segment].begin) return segment_plans[segment].live;
  std::set<uint32_t> live;
  for (const uint32_t successor : segments[segment].successors)
    live.insert(segment_plans[successor].live.begin(), segment_plans[successor].live.end());
  for (uint32_t i = segments[segment].end; i-- > instruction;) {
    const ir::Instruction& own = function().code[i];
    if (!own.is_guarded()) ir::for_each_register_written(own, [&](uint32_t reg) { live.erase(reg); });
    ir::for_each_register_read(own, [&](uint32_t reg) { live.insert(reg); });
  }
  return {live.begin(), live.end()};
}

uint32_t Plan::leaving_point(const Segment& segment) const {
  return steps[segment.end - 1].treatment >= Treatment::Jump ? segment.end - 1 : segment.end;
}

bool Plan::checks_wrap(const ir::Instruction& instruction, unsigned source) const {
  return source < widened_sources(instruction) && shape_of(instruction.dests[0]).is_regular() &&
         may_wrap(shape_of(instruction.sources[source]));
}

bool Plan::is_regular_access(uint32_t instruction) const {
  const ir::Instruction& own = function().code[instruction];
  return steps[instruction].treatment == Treatment::Access &&
         (reads_fixed_parameter(*kernel, own) || has_regular_addresses(own, shape_of(own.sources[0])));
}

bool Plan::calls_handler(uint32_t instruction) const {
  const ir::Instruction& own = function().code[instruction];
  switch (steps[instruction].treatment) {
    case Treatment::Access: return !is_regular_access(instruction);
    case Treatment::Collective:
      return own.opcode == ir::Opcode::Match || own.opcode == ir::Opcode::Redux ||
             own.opcode == ir::Opcode::Elect || ir::needs_whole_warp(own.opcode);
    case Treatment::Handler: return true;
    default: return false;
  }
}

bool Plan::broadcasts(const ir::Instruction& shfl) const {
  return shfl.opcode == ir::Opcode::Shfl && exec::shuffle_mode(shfl) == exec::ShuffleMode::Index &&
         shape_of(shfl.sources[1]).is_uniform() &&
         shape_of(shfl.sources[2]) == Shape::constant(32, kLanes - 1);
}

bool reads_fixed_parameter(const ir::Kernel& kernel, const ir::Instruction& access) {
  if (access.opcode != ir::Opcode::Load || access.space != ir::Space::KernelParam ||
      !access.sources[0].is(Kind::Immediate))
    return false;
  const uint64_t offset = access.sources[0].value + access.offset;
  const uint64_t bytes = ir::size_of(access.type) * access.vector;
  return offset % bytes == 0 && offset < kernel.parameter_size && offset + bytes <= kernel.parameter_size;
}

}  // namespace softwarp::jit
