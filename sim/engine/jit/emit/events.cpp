// Under an observer, compiled code tells it of an instruction before executing that.
#include "sim/engine/events/access_event.h"
#include "sim/engine/jit/emit/context.h"
#include "support/text.h"

namespace softwarp::jit {
namespace {

// Without the window of its space.
Value addresses_of(Context& context, const ir::Instruction& access) {
  const Value addresses = context.registers.read(access.sources[0], context.form) + access.offset;
  return ir::window_of(access.space) == 0 ? addresses : addresses.resized(32);
}

// The scratch rows of an engine::AccessEvent are the generic addresses, the values, and then the bases.
void store_addresses(Context& context, const ir::Instruction& access, const Value& addresses) {
  store_row(context, context.scratch_row(0), addresses.resized(64) + ir::window_of(access.space));
}

void store_values_and_bases(Context& context, const ir::Instruction& access) {
  for (unsigned element = 1; ir::is_store(access.opcode) && element <= access.vector; ++element)
    store_row(context, context.scratch_row(element),
              context.registers.read(access.sources[element], context.form));
  if (!access.has(ir::Modifier::Derived)) return;
  const ir::Operand& base = access.sources.back();
  const bool is_one = context.plan.is_scalar || context.plan.uniformity_of(base).is_uniform();
  context.scratch_row(access.sources.size() - 1).store(context.registers.read(base, is_one ? 0 : kWholeWarp));
}

Value is_waived(Context& context, uint32_t index, const Value& addresses, const Value& lanes) {
  const Value waiver = range_of(context, context.plan.sites.size())
                           .at(static_cast<int64_t>(context.plan.steps[index].site * sizeof(engine::Waiver)));
  const auto field = [&](size_t offset) {
    const Value value = waiver.at(static_cast<int64_t>(offset)).load(kWord);
    return context.plan.is_scalar ? value : value.splat(kLanes);
  };
  const Value distances = addresses - field(offsetof(engine::Waiver, first));
  return holds_in(distances.compare("ult", field(offsetof(engine::Waiver, count))), lanes);
}

}  // namespace

void emit_event(Context& context, uint32_t index) {
  if (!context.plan.raises_event(index)) return;
  const ir::Instruction& instruction = context.instruction(index);
  const bool is_access = ir::is_simple_access(instruction.opcode);
  const Value lanes = context.registers.lanes_of(instruction);
  const Value addresses = is_access ? addresses_of(context, instruction) : Value{};
  is_access ? store_values_and_bases(context, instruction)
            : store_operands(context, index, read_for_handler(context, index));
  const auto raise = [&] {
    if (is_access) store_addresses(context, instruction, addresses);
    const Value observe = context.block.at(offsetof(CompiledBlock, observe)).load(kPointer);
    const Value verdict = context.builder.emit(
        kWord, text("call i32 {}(ptr %block, ptr %warp, i32 {}, {})", observe.name, index, lanes.typed()));
    context.builder.expect(verdict.compare("ne", static_cast<uint64_t>(Verdict::Threw)), "fault");
    context.assume(verdict.compare("eq", static_cast<uint64_t>(Verdict::GoOn)));
  };
  context.plan.heeds_waiver(index)
      ? context.builder.only_if(~is_waived(context, index, addresses, lanes), raise)
      : raise();
}

}  // namespace softwarp::jit
