#include "sim/tools/check/memory/unset_registers.h"

#include <boost/pending/disjoint_sets.hpp>

#include "sim/ir/analysis/liveness.h"

namespace softwarp::check {

std::vector<UnsetRegister> find_unset_registers(const engine::Routine& routine) {
  using ir::Opcode;
  const ir::Function& function = *routine.function;
  const auto is_register = [](const ir::Operand& operand) { return operand.is(ir::Operand::Kind::Register); };
  boost::disjoint_sets_with_storage<> variables(function.registers.size());  // registers that moves join
  for (const ir::Instruction& move : function.code) {
    if (move.opcode == Opcode::Mov && is_register(move.dests[0]) && is_register(move.sources[0]))
      variables.union_set(move.dests[0].index, move.sources[0].index);
  }
  const std::vector<ir::LiveRange> ranges = ir::find_live_ranges(function, *routine.flow);
  // For each variable, the unset one that it starts as or, as in an unrolled loop, is a sum of.
  constexpr size_t kNone = SIZE_MAX;
  std::vector<size_t> starts(ranges.size(), kNone);
  for (uint32_t reg = 0; reg < ranges.size(); ++reg) {
    if (ranges[reg].live_at_entry) starts[variables.find_set(reg)] = variables.find_set(reg);
  }
  std::vector<const engine::Op*> uses(ranges.size());
  for (const engine::Op& op : routine.ops) {
    const ir::Instruction& own = *op.instruction;
    const bool is_product = ir::unit_of(own.opcode) == ir::Unit::Tensor;
    const bool gathers =
        is_one_of(own.opcode, {Opcode::Add, Opcode::Fma, Opcode::MadLo, Opcode::FAdd, Opcode::FSub,
                               Opcode::FMax, Opcode::FMin, Opcode::Max, Opcode::Min}) &&
        is_register(own.dests[0]);
    for (const ir::Operand& source :
         std::span(own.sources).first(is_product || gathers ? own.sources.size() : 0)) {
      const size_t start = is_register(source) ? starts[variables.find_set(source.index)] : kNone;
      if (start == kNone) continue;
      const size_t result = gathers ? variables.find_set(own.dests[0].index) : start;
      if (starts[result] == kNone) starts[result] = start;
      if (result == start && !uses[start]) uses[start] = &op;
    }
  }
  std::vector<UnsetRegister> unset;
  for (uint32_t reg = 0; reg < ranges.size(); ++reg) {
    if (const engine::Op* use = uses[variables.find_set(reg)]; use && ranges[reg].live_at_entry)
      unset.push_back({routine.registers.slots[reg], use});
  }
  return unset;
}

}  // namespace softwarp::check
