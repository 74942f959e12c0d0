// Chooses the code for each instruction, and has that for the simple ones.
#include "sim/engine/jit/emit/context.h"
#include "support/bits.h"
#include "support/text.h"

namespace softwarp::jit {
namespace {

using ir::Instruction;
using ir::Opcode;
using ir::Special;
using ir::Type;
using Kind = ir::Operand::Kind;

Builder::Rounding rounding_of(const Instruction& instruction) {
  if (instruction.has(ir::Modifier::Rz)) return Builder::Rounding::TowardZero;
  if (instruction.has(ir::Modifier::Rm)) return Builder::Rounding::Down;
  return instruction.has(ir::Modifier::Rp) ? Builder::Rounding::Up : Builder::Rounding::Nearest;
}

void assume_no_wrap(Context& context, const Instruction& instruction, const ir::Operand& source) {
  const Uniformity uniformity = context.plan.uniformity_of(source);
  const bool is_signed =
      ir::is_signed(instruction.opcode == Opcode::Cvt ? instruction.second_type : instruction.type);
  const int64_t least = is_signed ? INT32_MIN : 0;
  for (unsigned first = 0; first < kLanes; first += uniformity.width) {
    const auto [lowest, highest] = uniformity.steps_of(low_bits(uniformity.width) << first);
    const Value distance = context.registers.read(source, first) + (lowest - least);
    context.assume_for_now(distance.compare("ule", low_bits(32) - (highest - lowest)));
  }
}

void emit_computation(Context& context, const Instruction& instruction, const Formula& formula) {
  const Plan& plan = context.plan;
  for (unsigned source = 0; source < 2; ++source) {
    if (plan.checks_wrap(instruction, source))
      assume_no_wrap(context, instruction, instruction.sources[source]);
  }
  const Opcode opcode = instruction.opcode;
  const bool moves = opcode == Opcode::Mov || opcode == Opcode::Selp;

  // A result may overwrite a source, so all are computed first.
  std::map<unsigned, Values> results;
  context.builder.rounding = rounding_of(instruction);
  for (const ir::Operand& dest : instruction.dests) {
    if (!dest.is(Kind::Register)) continue;
    for (const unsigned lane : context.registers.lanes_held(dest.index)) {
      if (results.contains(lane)) continue;
      Values sources;
      for (const ir::Operand& source : instruction.sources) {
        const bool takes_any_nan = moves ? plan.registers[dest.index].has_loose_nan
                                         : (formula.float_sources >> sources.size() & 1) != 0;
        sources.push_back(context.registers.read(source, lane, takes_any_nan));
      }
      results[lane] = formula.emit(sources);
    }
  }
  context.builder.rounding = Builder::Rounding::Nearest;
  for (size_t dest = 0; dest < instruction.dests.size(); ++dest)
    context.registers.write(
        instruction, dest, [&](unsigned lane) { return results[lane][dest]; }, formula.gives_any_nan);
}

void emit_special(Context& context, const Instruction& instruction) {
  const Special special = instruction.special();
  const ir::SpecialInfo& about = info(special);
  const unsigned bits = bits_of(ir::class_of(instruction.type));
  const Uniformity uniformity =
      uniformity_of(special, bits, context.plan.geometry.block, context.plan.geometry.warp_size);

  context.registers.write(instruction, 0, [&](unsigned wanted) {
    const unsigned lane = context.plan.is_scalar && !uniformity.is_uniform() ? kWholeWarp : wanted;
    if (uniformity.is_constant()) {
      if (lane != kWholeWarp) return context.builder.constant({bits}, uniformity.pattern[lane]);
      return context.builder.constants({bits, kLanes},
                                       [&](unsigned each) { return uniformity.pattern[each]; });
    }
    if (about.group == ir::SpecialGroup::ThreadIndex) {
      const Value row =
          context.warp.at(offsetof(CompiledWarp, thread_indices)).load(kPointer).at(4 * about.axis * kLanes);
      return (lane == kWholeWarp ? row.load({32, kLanes}) : row.at(4 * lane).load(kWord)).resized(bits);
    }
    const size_t axes = about.group == ir::SpecialGroup::BlockIndex ? offsetof(CompiledBlock, index)
                                                                    : offsetof(CompiledBlock, grid);
    const Value field = special == Special::FrameBase
                            ? context.field(offsetof(CompiledWarp, frame_begin))
                            : context.block.at(static_cast<int64_t>(axes) + (4 * about.axis));
    const Value value = field.load(kWord).resized(bits);
    return lane == kWholeWarp ? value.splat(kLanes) : value;
  });
}

Value own_element(Context& context, const Value& row, unsigned bits) {
  const Value& lane = context.registers.own_lane();
  return row.at(lane * lane.like(bits / 8));
}

Value load_row(Context& context, const Value& row, Type type) {
  const unsigned bits = bits_of(ir::class_of(type));
  if (type == Type::Pred) return row.load(kWord).as_flags();
  return context.plan.is_scalar ? own_element(context, row, bits).load({bits}) : row.load({bits, kLanes});
}

}  // namespace

void store_row(Context& context, const Value& row, const Value& value) {
  if (value.type.count != 0) return row.store(value.type.bits == 1 ? value.as_mask() : value);
  value.type.bits == 1 ? row.store(value.resized(kLanes, true))
                       : own_element(context, row, value.type.bits).store(value);
}

Values read_for_handler(Context& context, uint32_t index) {
  Values sources;
  for (const ir::Operand& source : context.instruction(index).sources)
    sources.push_back(source.is(Kind::Register) ? context.registers.read(source, context.form) : Value{});
  return sources;
}

void store_operands(Context& context, uint32_t index, const Values& sources) {
  const Instruction& instruction = context.instruction(index);
  for (size_t i = 0; i < sources.size(); ++i) {
    if (!instruction.sources[i].is(Kind::Register)) continue;
    store_row(context, context.scratch_row(instruction.dests.size() + i), sources[i]);
  }
}

Values call_handler(Context& context, uint32_t index, const Value& number, const Values& sources,
                    const Value& lanes) {
  store_operands(context, index, sources);
  const Value handler = context.block.at(offsetof(CompiledBlock, run_handler)).load(kPointer);
  const Value went_well = context.builder.emit(
      kWord, text("call i32 {}(ptr %block, ptr %warp, {}, {})", handler.name, number.typed(), lanes.typed()));
  context.builder.expect(went_well.compare("ne", 0), "fault");
  return load_results(context, index);
}

Values load_results(Context& context, uint32_t index) {
  Values results;
  for (const ir::Operand& dest : context.instruction(index).dests)
    results.push_back(load_row(context, context.scratch_row(results.size()), dest.type));
  return results;
}

void write_results(Context& context, uint32_t index, const Values& results) {
  for (size_t dest = 0; dest < results.size(); ++dest)
    context.registers.write(context.instruction(index), dest, [&](unsigned) { return results[dest]; });
}

void emit_instruction(Context& context, uint32_t index) {
  const Instruction& instruction = context.instruction(index);
  const InstructionPlan& step = context.plan.steps[index];
  if (step.lowering == Lowering::Compute) return emit_computation(context, instruction, *step.formula);
  if (step.lowering == Lowering::Special) return emit_special(context, instruction);
  if (step.lowering == Lowering::Collective) return emit_collective(context, index);
  if (step.lowering == Lowering::Access) {
    if (const auto place = context.plan.place_in_frame(instruction))
      return emit_frame_access(context, instruction, *place);
  }
  if (step.lowering == Lowering::Access || step.site != kNowhere)
    return emit_scattered_access(context, index);
  if (!context.plan.calls_handler(index)) return;
  const Values sources = read_for_handler(context, index);
  write_results(
      context, index,
      call_handler(context, index, context.word(index), sources, context.registers.lanes_of(instruction)));
}

}  // namespace softwarp::jit
