// Under an observer, compiled code tells it of an instruction before executing that.
#include "sim/engine/jit/emit/context.h"
#include "support/text.h"

namespace softwarp::jit {
namespace {

// As engine::AccessEvent has them: the generic addresses, the values, and then the bases.
void store_access(Context& context, const ir::Instruction& access) {
  Value addresses = context.registers.read(access.sources[0], context.form) + access.offset;
  if (const uint64_t window = ir::window_of(access.space); window != 0)
    addresses = (addresses & (ir::kWindowSize - 1)).resized(64) + window;
  store_row(context, context.scratch_row(0), addresses.resized(64));
  for (unsigned element = 1; ir::is_store(access.opcode) && element <= access.vector; ++element)
    store_row(context, context.scratch_row(element),
              context.registers.read(access.sources[element], context.form));
  if (!access.has(ir::Modifier::Derived)) return;
  const ir::Operand& base = access.sources.back();
  const bool is_one = context.plan.is_scalar || context.plan.uniformity_of(base).is_uniform();
  context.scratch_row(access.sources.size() - 1).store(context.registers.read(base, is_one ? 0 : kWholeWarp));
}

}  // namespace

void emit_event(Context& context, uint32_t index) {
  if (!context.plan.raises_event(index)) return;
  const ir::Instruction& instruction = context.instruction(index);
  if (ir::is_simple_access(instruction.opcode)) {
    store_access(context, instruction);
  } else {
    store_operands(context, index, read_for_handler(context, index));
  }
  const Value observe = context.block.at(offsetof(CompiledBlock, observe)).load(kPointer);
  const Value verdict =
      context.builder.emit(kWord, text("call i32 {}(ptr %block, ptr %warp, i32 {}, {})", observe.name, index,
                                       context.registers.lanes_of(instruction).typed()));
  context.builder.expect(verdict.compare("ne", static_cast<uint64_t>(Verdict::Threw)), "fault");
  context.assume(verdict.compare("eq", static_cast<uint64_t>(Verdict::GoOn)));
}

}  // namespace softwarp::jit
