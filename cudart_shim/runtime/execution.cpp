// Execution Control.
#include <span>

#include "cudart_shim/core/launcher.h"
#include "cudart_shim/core/registry.h"
#include "cudart_shim/runtime/api.h"
#include "cudart_shim/runtime/internal_api.h"
#include "support/text.h"

namespace softwarp::runtime {
namespace {

struct CallConfiguration {
  dim3 grid, block;
  size_t shared = 0;
  cudaStream_t stream = nullptr;
};

// A stack, since the arguments of one <<<>>> may launch another. It has no destructor, so static
// destructors can still launch.
// NOLINTNEXTLINE(bugprone-throwing-static-initialization): constinit, though dim3 does not say noexcept
thread_local constinit std::array<CallConfiguration, 32> configurations;
thread_local size_t configuration_count = 0;

ir::Dim3 to_dim3(dim3 size) { return {size.x, size.y, size.z}; }

void launch(const void* kernel, const CallConfiguration& configuration, void** args,
            bool cooperative = false) {
  const std::shared_ptr<core::Stream> stream = stream_of(configuration.stream);
  require(&stream->device() == &device(), Status::InvalidHandle);
  stream->enqueue(core::prepare_launch(stream->device(),
                                       {kernel, to_dim3(configuration.grid), to_dim3(configuration.block),
                                        configuration.shared, args, cooperative}));
}

// Apart from these, attributes are hints, or permit overlap that we need not use.
bool asks_for_cooperation(std::span<const cudaLaunchAttribute> attributes) {
  bool cooperative = false;
  for (const cudaLaunchAttribute& attribute : attributes) {
    const auto& cluster = attribute.val.clusterDim;
    if (attribute.id == cudaLaunchAttributeCooperative) cooperative = attribute.val.cooperative != 0;
    if (attribute.id == cudaLaunchAttributeClusterDimension && cluster.x * cluster.y * cluster.z > 1) {
      throw core::Error(Status::NotSupported, "thread-block clusters are not supported");
    }
    if (attribute.id == cudaLaunchAttributeProgrammaticEvent ||
        attribute.id == cudaLaunchAttributeLaunchCompletionEvent ||
        attribute.id == cudaLaunchAttributeDeviceUpdatableKernelNode) {
      throw core::Error(Status::NotSupported,
                        text("launch attribute {} is not supported", static_cast<int>(attribute.id)));
    }
  }
  return cooperative;
}

}  // namespace

extern "C" {

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, cudaStream_t stream) {
  return api([&] {
    require(configuration_count < configurations.size(), Status::InvalidConfiguration);
    configurations[configuration_count++] = {grid, block, shared, stream};
  });
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared, void* stream) {
  return api([&] {
    require(configuration_count > 0, cudaErrorMissingConfiguration);
    const CallConfiguration& configuration = configurations[--configuration_count];
    *grid = configuration.grid;
    *block = configuration.block;
    *shared = configuration.shared;
    *static_cast<cudaStream_t*>(stream) = configuration.stream;
  });
}

// A kernel's handle is the address of its host function.
cudaError_t cudaGetKernel(cudaKernel_t* kernelPtr, const void* entryFuncAddr) {
  return api([&] {
    require(core::Registry::instance().is_kernel(entryFuncAddr), Status::InvalidFunction);
    out(kernelPtr) = handle_for<cudaKernel_t>(number_of(entryFuncAddr));
  });
}

// The caller keeps the handle for good, perhaps from before the kernel is registered, so this cannot fail.
cudaError_t __cudaGetKernel(cudaKernel_t* kernel, const void* host_function) {
  return api([&] { out(kernel) = handle_for<cudaKernel_t>(number_of(host_function)); });
}

cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void** args, size_t shared,
                               cudaStream_t stream) {
  return api([&] { launch(kernel, {grid, block, shared, stream}, args); });
}

cudaError_t cudaLaunchKernel(const void* func, dim3 gridDim, dim3 blockDim, void** args, size_t sharedMem,
                             cudaStream_t stream) {
  return api([&] { launch(func, {gridDim, blockDim, sharedMem, stream}, args); });
}

cudaError_t cudaLaunchCooperativeKernel(const void* func, dim3 gridDim, dim3 blockDim, void** args,
                                        size_t sharedMem, cudaStream_t stream) {
  return api([&] { launch(func, {gridDim, blockDim, sharedMem, stream}, args, true); });
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* func, void** args) {
  return api([&] {
    require(config && (config->attrs || config->numAttrs == 0));
    launch(func, {config->gridDim, config->blockDim, config->dynamicSmemBytes, config->stream}, args,
           asks_for_cooperation({config->attrs, config->numAttrs}));
  });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t fn, void* userData) {
  return api([&] {
    require(fn != nullptr);
    stream_of(stream)->enqueue([=](Status status) {
      if (status == Status::Ok) fn(userData);
    });
  });
}

}  // extern "C"
}  // namespace softwarp::runtime
