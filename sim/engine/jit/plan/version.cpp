#include "sim/engine/jit/plan/version.h"

#include <algorithm>

namespace softwarp::jit {
namespace {

template <class... Fields>
void append_bytes(std::string& bytes, const Fields&... fields) {
  static_assert((std::has_unique_object_representations_v<Fields> && ...), "padding would spoil the key");
  (bytes.append(reinterpret_cast<const char*>(&fields), sizeof fields), ...);
}

void append_operand(std::string& bytes, const ir::Operand& operand) {
  append_bytes(bytes, operand.kind, operand.type, operand.negated, operand.index);
  if (!operand.is(ir::Operand::Kind::Register) && !operand.is(ir::Operand::Kind::None))
    append_bytes(bytes, operand.value);
}

void append_op(std::string& bytes, const ir::Kernel& kernel, const engine::Op& op) {
  const ir::Instruction& own = *op.instruction;
  append_bytes(bytes, own.opcode, own.type, own.second_type, own.third_type, own.space, own.vector,
               own.modifiers, own.offset, op.spin_cost, static_cast<uint32_t>(own.dests.size()),
               static_cast<uint32_t>(own.sources.size()));
  if (has(own.opcode, ir::Trait::MatrixShape)) append_bytes(bytes, own.matrix);
  append_operand(bytes, own.guard);
  for (const ir::Operand& dest : own.dests) append_operand(bytes, dest);
  for (size_t i = 0; i < own.sources.size(); ++i) {
    append_operand(bytes, own.sources[i]);
    if (!own.sources[i].is(ir::Operand::Kind::Symbol)) continue;
    const ir::Symbol& symbol = kernel.symbols[own.sources[i].index];
    append_bytes(
        bytes, symbol.kind,
        symbol.kind == ir::Symbol::Kind::Known ? symbol.value : uint64_t{op.all_slots[own.dests.size() + i]});
  }
}

}  // namespace

bool makes_generic_locals(const ir::Kernel& kernel) {
  const auto is_in_window = [](const ir::Operand& source) {
    return source.is(ir::Operand::Kind::Immediate) && ir::space_of(source.value) == ir::Space::Local;
  };
  return std::ranges::any_of(kernel.functions, [&](const ir::Function& function) {
    return std::ranges::any_of(function.code, [&](const ir::Instruction& instruction) {
      return std::ranges::any_of(instruction.sources, is_in_window);
    });
  });
}

std::string fingerprint(const engine::Program& program, const Version& version) {
  const engine::Routine& routine = program.routines()[version.routine];
  const ir::Function& function = *routine.function;
  std::string bytes;
  append_bytes(bytes, version.geometry.block, version.geometry.warp_size, version.geometry.simd,
               version.geometry.is_observed, version.routine == 0, version.is_scalar,
               version.has_generic_locals, program.kernel().parameter_size, function.frame_size,
               function.frame_alignment, function.registers.size());
  for (const ir::RegisterClass kind : function.registers) append_bytes(bytes, kind);
  for (const engine::Op& op : routine.ops) append_op(bytes, program.kernel(), op);
  return bytes;
}

}  // namespace softwarp::jit
