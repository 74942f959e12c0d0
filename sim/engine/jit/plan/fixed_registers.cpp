// Registers that are written once, with a kernel parameter or an address in the function's frame.
#include "sim/engine/jit/plan/plan.h"

namespace softwarp::jit {

void find_fixed_registers(Plan& plan) {
  using Kind = ir::Operand::Kind;
  std::vector<uint32_t> writers(plan.registers.size());
  for (const uint32_t reg : plan.segment_plans[0].live) ++writers[reg];
  for (const ir::Instruction& instruction : plan.function().code)
    ir::for_each_register_written(instruction, [&](uint32_t reg) { ++writers[reg]; });
  for (const ir::Instruction& instruction : plan.function().code) {
    if (instruction.dests.size() != 1 || !instruction.dests[0].is(Kind::Register)) continue;
    RegisterPlan& own = plan.registers[instruction.dests[0].index];
    if (writers[instruction.dests[0].index] != 1 || !own.uniformity.is_uniform() ||
        8 * ir::size_of(instruction.type) != own.uniformity.bits)
      continue;
    if (reads_fixed_parameter(*plan.kernel, instruction))
      own.parameter = instruction.sources[0].value + instruction.offset;
    if (instruction.opcode == ir::Opcode::ReadSpecial && instruction.special() == ir::Special::FrameBase)
      own.past_frame = 0;
    if (instruction.sources.empty() || !instruction.sources[0].is(Kind::Register)) continue;
    const RegisterPlan& source = plan.registers[instruction.sources[0].index];
    if (instruction.opcode == ir::Opcode::Mov) {
      own.parameter = source.parameter;
      own.past_frame = source.past_frame;
    }
    if (instruction.opcode == ir::Opcode::Add && !ir::is_float(instruction.type) &&
        own.uniformity.bits == 64 && source.past_frame && instruction.sources[1].is(Kind::Immediate))
      own.past_frame = *source.past_frame + instruction.sources[1].value;
  }
}

}  // namespace softwarp::jit
