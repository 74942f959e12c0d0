// What decides how many blocks of a kernel an SM holds, beside their threads, registers and shared memory.
#pragma once

#include "cudart_shim/core/devices/device.h"
#include "cudart_shim/core/modules/registry.h"

namespace softwarp::core {

// The key of Device::option for the preference of kernels that have none.
constexpr int kCachePreferenceOption = -2;

// In percent, or -1 for no wish.
int preferred_carveout(const LoadedKernel& kernel, const Device& device);
int barriers_of(const ir::Kernel& kernel);

}  // namespace softwarp::core
