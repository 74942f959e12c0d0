// Collectives whose members are all on the running path. The interpreter deals with the others.
#include "sim/engine/interpreter/sync/collective.h"
#include "sim/engine/jit/emit/context.h"
#include "support/text.h"

namespace softwarp::jit {
namespace {

using ir::Instruction;
using ir::Modifier;
using ir::Opcode;

Value in_form(const Value& scalar, unsigned lane) {
  return lane == kWholeWarp ? scalar.splat(kLanes) : scalar;
}

void assume_all_present(Context& context, const ir::Operand& members, const Value& lanes) {
  const Value elsewhere = context.alive() & ~lanes;
  const unsigned form = context.plan.uniformity_of(members).is_uniform() ? 0 : kWholeWarp;
  const Value misses = (context.registers.read(members, form) & in_form(elsewhere, form)).compare("ne", 0);
  context.assume(form == kWholeWarp ? (misses.as_mask() & lanes).compare("eq", 0) : ~misses);
}

void emit_vote(Context& context, const Instruction& vote, const Value& lanes) {
  const Value ballot = context.registers.read(vote.sources[0], kWholeWarp).as_mask() & lanes;
  const Value against = ~ballot & context.alive();
  context.registers.write(vote, 0, [&](unsigned lane) {
    const Value members = context.registers.read(vote.sources[1], lane);
    Value yes = members & in_form(ballot, lane);
    if (vote.type != ir::Type::Pred) return yes;
    if (vote.has(Modifier::Any)) return yes.compare("ne", 0);
    const Value all = (members & in_form(against, lane)).compare("eq", 0);
    return vote.has(Modifier::All) ? all : all | yes.compare("eq", 0);
  });
}

// For one group of members. The interpreter deals with lanes that are not among them.
void emit_reduction(Context& context, const Instruction& redux, const Value& lanes) {
  struct Way {
    Modifier modifier;
    std::string_view on_unsigned, on_signed;
    uint32_t unsigned_identity, signed_identity;
  };
  constexpr std::array kWays = {Way{Modifier::Add, "add", "add", 0, 0},
                                Way{Modifier::Min, "umin", "smin", UINT32_MAX, INT32_MAX},
                                Way{Modifier::Max, "umax", "smax", 0, 1U << 31},
                                Way{Modifier::And, "and", "and", UINT32_MAX, UINT32_MAX},
                                Way{Modifier::Or, "or", "or", 0, 0},
                                Way{Modifier::Xor, "xor", "xor", 0, 0}};
  const Way& way = *std::ranges::find_if(kWays, [&](const Way& each) { return redux.has(each.modifier); });
  const bool is_signed = ir::is_signed(redux.type);
  context.assume((lanes & ~context.registers.read(redux.sources[1], 0)).compare("eq", 0));
  const Value own = context.registers.read(redux.sources[0], kWholeWarp);
  const Value terms =
      lanes.as_flags().choose(own, own.like(is_signed ? way.signed_identity : way.unsigned_identity));
  const Value result =
      context.builder.emit(kWord, text("call i32 @llvm.vector.reduce.{}({})",
                                       is_signed ? way.on_signed : way.on_unsigned, terms.typed()));
  context.registers.write(redux, 0, [&](unsigned lane) { return in_form(result, lane); });
}

Value permute(Context& context, const Value& values, const Value& sources, const Value& lanes) {
  if (!context.has_avx512) {
    context.scratch_row(0).store(values);
    return gather(context.scratch_row(0).at(sources << 2), 32, lanes);
  }
  const auto half = [](const Value& whole, unsigned which) {
    return whole.shuffle(kLanes / 2, [=](unsigned lane) { return (which * kLanes / 2) + lane; });
  };
  Values halves;
  for (unsigned which = 0; which < 2; ++which)
    halves.push_back(
        half(values, 0).intrinsic("x86.avx512.vpermi2var.d.512", {half(sources, which), half(values, 1)}));
  return concatenate(halves);
}

// As semantics::shuffle_source, for operands that are not known yet.
void shuffle_freely(Context& context, const Instruction& shfl, const Value& offered, const Value& lanes) {
  using enum semantics::ShuffleMode;
  const semantics::ShuffleMode mode = engine::shuffle_mode(shfl);
  const Value own = context.lane_numbers();
  const Value selector = context.registers.read(shfl.sources[1], kWholeWarp) & 31;
  const Value control = context.registers.read(shfl.sources[2], kWholeWarp);
  const Value segment = (control >> 8) & 31;
  const Value bound = (own & segment) | (control & 31 & ~segment);
  const Value source = mode == Index ? (own & segment) | (selector & ~segment)
                                     : own.apply(mode == Up     ? "sub"
                                                 : mode == Down ? "add"
                                                                : "xor",
                                                 selector);
  Value is_inside = source.compare(mode == Up ? "sge" : "sle", bound);
  Value result = permute(context, offered, is_inside.choose(source, own) & 31, lanes);
  context.registers.write(shfl, 0, [&](unsigned) { return result; });
  context.registers.write(shfl, 1, [&](unsigned) { return is_inside; });
}

void emit_shuffle(Context& context, const Instruction& shfl, const Value& lanes) {
  const Value own = context.registers.read(shfl.sources[0], kWholeWarp);
  const Value offered = lanes.as_flags().choose(own, own.like(0));
  const ValueType flags{1, kLanes};
  if (context.plan.broadcasts(shfl)) {
    const Value value = offered.element(context.registers.read(shfl.sources[1], 0) & (kLanes - 1));
    context.registers.write(shfl, 0, [&](unsigned lane) { return in_form(value, lane); });
    context.registers.write(shfl, 1, [&](unsigned) { return context.builder.constant(flags, 1); });
    return;
  }
  const Uniformity selector = context.plan.uniformity_of(shfl.sources[1]);
  const Uniformity control = context.plan.uniformity_of(shfl.sources[2]);
  if (!selector.is_constant() || !control.is_constant()) return shuffle_freely(context, shfl, offered, lanes);
  const auto source = [&](unsigned lane) -> unsigned {
    return semantics::shuffle_source(engine::shuffle_mode(shfl), lane, selector.pattern[lane],
                                     control.pattern[lane]);
  };
  context.registers.write(shfl, 0, [&](unsigned) {
    return offered.shuffle(kLanes, [&](unsigned lane) { return source(lane) % kLanes; });
  });
  context.registers.write(shfl, 1, [&](unsigned) {
    return context.builder.constants(flags, [&](unsigned lane) { return source(lane) < kLanes; });
  });
}

}  // namespace

void emit_collective(Context& context, uint32_t index) {
  const Instruction& instruction = context.instruction(index);
  const Value lanes = context.registers.lanes_of(instruction);
  if (instruction.opcode == Opcode::Activemask)
    return context.registers.write(instruction, 0, [&](unsigned lane) { return in_form(lanes, lane); });

  if (ir::needs_whole_warp(instruction.opcode)) {
    context.assume(lanes.compare("eq", engine::kAllLanes) | lanes.compare("eq", 0));
  } else {
    assume_all_present(context, instruction.sources.back(), lanes);
  }
  emit_event(context, index);
  if (context.plan.calls_handler(index)) {
    write_results(context, index,
                  call_handler(context, index, context.word(index), read_for_handler(context, index), lanes));
  } else if (instruction.opcode == Opcode::Vote) {
    emit_vote(context, instruction, lanes);
  } else if (instruction.opcode == Opcode::Redux) {
    emit_reduction(context, instruction, lanes);
  } else if (instruction.opcode == Opcode::Shfl) {
    emit_shuffle(context, instruction, lanes);
  }
}

}  // namespace softwarp::jit
