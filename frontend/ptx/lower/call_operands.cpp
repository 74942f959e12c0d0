// Calls and returns. Whatever passes between functions goes through their frames.
#include <utility>

#include "frontend/ptx/constant.h"
#include "frontend/ptx/lower/instruction.h"

namespace softwarp::ptx {
namespace {

using ir::Instruction;
using ir::Opcode;
using ir::Operand;
using ir::Type;

// A predicate travels as a word.
uint32_t size_of_part(const Entity& reg) { return reg.type == Type::Pred ? 4 : ir::size_of(reg.type); }

}  // namespace

ir::FrameSlot InstructionLowering::slot_for(const Entity& reg) {
  require(reg.kind == Entity::Kind::Register, "only a register, a .param or a constant can be passed");
  return scopes_.allocate_in_frame(uint64_t{size_of_part(reg)} * reg.parts, size_of_part(reg));
}

void InstructionLowering::transfer(Opcode opcode, Operand value, uint32_t offset, Operand guard) {
  Instruction& access = append({{.opcode = opcode, .type = value.type, .space = ir::Space::CallParam},
                                guard,
                                {},
                                {frame_base_},
                                offset},
                               true);
  (opcode == Opcode::Load ? access.dests : access.sources).push_back(value);
}

void InstructionLowering::transfer(Opcode opcode, const Entity& reg, ir::FrameSlot slot, Operand guard) {
  const Operand zero = Operand::immediate(0, Type::U32);
  for (uint32_t part = 0; part < reg.parts; ++part) {
    const Operand value = Operand::reg(reg.index + part, reg.type);
    if (reg.type != Type::Pred) {
      transfer(opcode, value, slot.offset + (part * size_of_part(reg)), guard);
    } else if (opcode == Opcode::Store) {
      transfer(opcode,
               compute({Opcode::Selp, Type::U32}, {Operand::immediate(1, Type::U32), zero, value}, Type::U32),
               slot.offset);
    } else {
      const Operand word = function_.new_register(Type::U32);
      transfer(opcode, word, slot.offset, guard);
      append({{.opcode = Opcode::Setp, .type = Type::U32, .modifiers = {ir::Modifier::Ne}},
              guard,
              {value, Operand::sink(Type::Pred)},
              {word, zero}},
             true);
    }
  }
}

ir::FrameSlot InstructionLowering::receive_in(const Entity& reg) {
  const ir::FrameSlot slot = slot_for(reg);
  transfer(Opcode::Load, reg, slot);
  return slot;
}

ir::FrameSlot InstructionLowering::return_from(const Entity& reg) {
  return register_results_.emplace_back(reg, slot_for(reg)).second;
}

void InstructionLowering::lower_return(Instruction ret) {
  for (const auto& [reg, slot] : register_results_) transfer(Opcode::Store, reg, slot);
  if (is_entry_) ret.opcode = Opcode::Exit;
  append(std::move(ret), false);
}

// Its type is that of the callee's parameter, which is not known here.
ir::FrameSlot InstructionLowering::pass_constant(const Expression& constant) {
  const Constant value = evaluate(constant);
  const bool is_real = value.kind == Constant::Kind::Double;
  ir::FrameSlot slot = scopes_.allocate_in_frame(is_real ? 12 : 8, 8);
  transfer(Opcode::Store, Operand::immediate(value.bits, Type::B64), slot.offset);
  if (is_real) {
    transfer(Opcode::Store, Operand::immediate(value.as(Type::F32), Type::B32), slot.offset + 8);
    slot.use = ir::FrameSlot::Use::RealConstant;
  }
  return slot;
}

// call (results), target, (arguments), prototype; all but the target are optional.
void InstructionLowering::lower_call(Instruction call, std::span<const Expression> operands) {
  const auto take_list = [&]() -> std::span<const Expression> {
    if (operands.empty() || operands[0].kind != Expression::Kind::Parentheses) return {};
    return std::exchange(operands, operands.subspan(1))[0].items;
  };
  const auto pass = [&](const Expression& value, Opcode access, Operand guard) {
    const Entity entity = entity_of(value);
    if (entity.kind == Entity::Kind::Frame) return ir::FrameSlot{entity.index, entity.size};
    const ir::FrameSlot slot = slot_for(entity);
    transfer(access, entity, slot, guard);
    return slot;
  };
  const auto results = take_list();
  require(!operands.empty());
  call.sources = {operand(operands[0], Type::U64, false)};
  operands = operands.subspan(1);

  ir::Signature signature;
  for (const Expression& argument : take_list())
    signature.arguments.push_back(is_constant(argument) ? pass_constant(argument)
                                                        : pass(argument, Opcode::Store, {}));
  const Operand guard = call.guard;
  call.offset = std::ssize(function_.calls);
  append(std::move(call), false);
  for (const Expression& result : results)
    signature.results.push_back(result.text == "_" ? ir::FrameSlot{} : pass(result, Opcode::Load, guard));
  function_.calls.push_back(std::move(signature));
}

}  // namespace softwarp::ptx
