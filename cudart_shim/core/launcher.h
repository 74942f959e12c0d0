// From a launch as the program asks for it to one that the simulator can run.
#pragma once

#include "cudart_shim/core/device.h"

namespace softwarp::core {

struct LaunchRequest {
  const void* kernel = nullptr;
  ir::Dim3 grid, block;
  uint64_t dynamic_shared_size = 0;
  void* const* arguments = nullptr;  // a pointer to each
  bool cooperative = false;
};

// Loads the kernel, checks the device's limits and copies the arguments. Throws Error.
exec::Launch prepare_launch(Device& device, const LaunchRequest& request);

}  // namespace softwarp::core
