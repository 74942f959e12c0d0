// From a launch as the program asks for it to one that the simulator can run.
#pragma once

#include "cudart_shim/core/devices/device.h"
#include "cudart_shim/core/modules/registry.h"

namespace softwarp::core {

struct LaunchRequest {
  const void* kernel = nullptr;
  ir::Dim3 grid, block;
  uint64_t dynamic_shared_size = 0;
  void* const* arguments = nullptr;                                 // a pointer to each
  std::optional<std::span<const std::byte>> packed_arguments = {};  // or all of them, laid out already
};

// Loads the kernel, checks the device's limits and copies the arguments. Throws Error.
KernelCall prepare_launch(Registry& registry, Device& device, const LaunchRequest& request);
// Likewise without the arguments, for questions about a launch.
KernelCall configure_launch(Registry& registry, Device& device, const LaunchRequest& request);

// Throws Error if a cooperative grid would not fit on the device.
void set_cooperative(engine::Launch& launch, bool is_cooperative);
// A size of all zeros asks for nothing.
void set_cluster(KernelCall& call, ir::Dim3 size);
// For when a call has all its attributes. Throws Error.
void check_cluster(const KernelCall& call);
void copy_attributes(KernelCall& to, const KernelCall& from);

}  // namespace softwarp::core
