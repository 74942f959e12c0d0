#include "sim/timing/gpu/polling.h"

#include <algorithm>

#include "sim/ir/analysis/liveness.h"
#include "sim/timing/costing/folding.h"

namespace softwarp::timing {
namespace {

bool polls(const ir::Instruction& instruction) {
  if (!reaches_memory(instruction) || instruction.dests.empty() || instruction.space == ir::Space::Shared)
    return false;
  return is_ordered(instruction) || instruction.has(ir::Modifier::Cv);
}

}  // namespace

// A function may be called in a loop.
bool may_wait(const ir::Kernel& kernel) {
  for (const ir::Function& function : kernel.functions) {
    std::vector<bool> is_read(function.registers.size());
    for (const ir::Instruction& instruction : function.code)
      ir::for_each_register_read(instruction, [&](uint32_t reg) { is_read[reg] = true; });
    int64_t last_poll = -1;
    for (uint32_t i = 0; i < function.code.size(); ++i) {
      const ir::Instruction& instruction = function.code[i];
      if (polls(instruction))
        ir::for_each_register_written(instruction,
                                      [&](uint32_t reg) { last_poll = is_read[reg] ? i : last_poll; });
      const auto loops_over_poll = [&](const ir::Operand& source) {
        return source.is(ir::Operand::Kind::Label) && source.index <= last_poll;
      };
      if (std::ranges::any_of(instruction.sources, loops_over_poll)) return true;
    }
    if (last_poll >= 0 && &function != kernel.functions.data()) return true;
  }
  return false;
}

}  // namespace softwarp::timing
