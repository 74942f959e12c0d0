// What the timing model keeps of a device from one launch to the next. Not thread-safe.
#pragma once

#include "sim/timing/sampling/repeats.h"

namespace softwarp::timing {

class Gpu {
 public:
  struct Kernel {
    MachineCode plan;
    Repeats repeats = {};
  };

  explicit Gpu(const device::Profile& device) : memory_(device) {}

  MemorySystem& memory() { return memory_; }

  Kernel& kernel_of(const engine::Launch& launch, int64_t frame_bytes) {
    std::erase_if(kernels_, [](const auto& entry) { return entry.first.expired(); });
    const auto found = kernels_.find(launch.program);
    if (found != kernels_.end()) return found->second;
    return kernels_[launch.program] = {estimate_machine_code(launch, frame_bytes)};
  }

 private:
  MemorySystem memory_;
  std::map<std::weak_ptr<const engine::Program>, Kernel, std::owner_less<>> kernels_;
};

}  // namespace softwarp::timing
