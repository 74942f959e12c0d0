#include "sim/engine/jit/run/code.h"

namespace softwarp::jit {
namespace {

EventShape shape_of(const Plan& plan, uint32_t index) {
  const ir::Instruction& access = plan.function().code[index];
  if (ir::is_collective(access.opcode) && !plan.calls_handler(index))
    return {.names_all_lanes =
                plan.uniformity_of(access.sources.back()) == Uniformity::constant(32, engine::kAllLanes)};
  if (!ir::is_simple_access(access.opcode)) return {};
  const Uniformity address = plan.uniformity_of(access.sources[0]);
  EventShape shape{static_cast<uint8_t>(engine::bytes_of_lane(access)),
                   plan.is_scalar || address.is_affine()};
  shape.steps.stride =
      engine::AddressSteps::stride_for(address.is_affine() ? address.step(1) : 0, shape.bytes);
  for (unsigned lane = 1; !plan.is_scalar && address.is_affine() && lane < kLanes; ++lane) {
    if (address.first_of(lane) == lane) continue;
    const int64_t step = address.step(lane) - address.step(lane - 1);
    shape.steps.follows |= LaneMask{step == shape.steps.stride} << lane;
    shape.steps.repeats |= LaneMask{step == 0} << lane;
  }
  if (plan.heeds_waiver(index)) shape.waiver = plan.steps[index].site;
  if (!access.has(ir::Modifier::Derived)) return shape;
  shape.has_one_base = plan.is_scalar || plan.uniformity_of(access.sources.back()).is_uniform();
  shape.base_row = access.sources.size() - 1;
  return shape;
}

}  // namespace

Code::Code(Plan made)
    : plan(std::move(made)), handler_ops(plan.decoded->ops), handler_slots(plan.decoded->slots) {
  const engine::Routine& routine = *plan.decoded;
  for (uint32_t position = 0; position < plan.segments.size(); ++position) {
    const Segment& segment = plan.segments[position];
    const auto note_live = [&](uint32_t index) { live_inside[index] = plan.live_before(position, index); };
    if (segment.deoptimizes) note_live(plan.deoptimization_point(segment));
    for (uint32_t i = segment.begin; i < segment.end; ++i) {
      if (plan.steps[i].is_checkpoint) note_live(i);
      if (const ir::Instruction& own = plan.function().code[i]; plan.steps[i].lowering == Lowering::Barrier)
        has_plain_barriers &= own.sources[1].value == 0 && !own.has(ir::Modifier::Arrive);
      if (!plan.calls_handler(i) && !plan.raises_event(i)) continue;
      engine::Op& op = handler_ops[i];
      engine::Slot* slots = handler_slots.data() + (op.all_slots - routine.slots.data());
      const size_t count = op.instruction->dests.size() + op.instruction->sources.size();
      for (size_t operand = 0; operand < count; ++operand) {
        if (slots[operand] != engine::RegisterLayout::kSink && (slots[operand] & engine::kConstantSlot) == 0)
          slots[operand] = scratch_slot(operand);
      }
      op.all_slots = slots;
      op.run = op.unguarded;
      op.may_sleep = false;  // the loop around it runs out of spin budget, and leaves that to the interpreter
      std::copy_n(slots, std::min(count, op.slots.size()), op.slots.begin());
    }
  }
  for (uint32_t i = 0; plan.geometry.is_observed && i < plan.steps.size(); ++i)
    shapes.push_back(shape_of(plan, i));
  for (const AccessSite& site : plan.sites) {
    const ir::Instruction& access = plan.function().code[site.instruction];
    const ir::Operand& address = access.sources[0];
    site_updates.push_back(
        engine::is_scalar_atomic(access) ? engine::select_update(access, plan.geometry.simd) : nullptr);
    site_uniformities.push_back(plan.is_affine_access(site.instruction) ? plan.uniformity_of(address)
                                                                        : Uniformity::varying());
    site_steps.push_back(site_uniformities.back().steps_of(engine::kAllLanes));
  }
}

}  // namespace softwarp::jit
