#include "cudart_shim/core/modules/residency.h"

namespace softwarp::core {

int preferred_carveout(const LoadedKernel& kernel, const Device& device) {
  constexpr std::array kByCachePreference = {-1, 100, 0, 50};  // none, shared, L1, equal
  if (kernel.preferred_carveout >= 0) return kernel.preferred_carveout;
  return kByCachePreference[kernel.cache_preference != 0 ? kernel.cache_preference
                                                         : device.option(kCachePreferenceOption, 0)];
}

// Up to the highest that it names, or all if it computes a barrier's number.
int barriers_of(const ir::Kernel& kernel) {
  uint64_t count = 0;
  for (const ir::Function& function : kernel.functions) {
    for (const ir::Instruction& instruction : function.code) {
      if (!has(instruction.opcode, ir::Trait::BlockBarrier)) continue;
      const ir::Operand& number = instruction.sources[0];
      if (!number.is(ir::Operand::Kind::Immediate)) return engine::Block::kBarriers;
      count = std::max(count, (number.value % engine::Block::kBarriers) + 1);
    }
  }
  return static_cast<int>(count);
}

}  // namespace softwarp::core
