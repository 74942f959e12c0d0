// Execution Control.
#include <span>

#include "cudart_shim/core/modules/registry.h"
#include "cudart_shim/core/tasks/launcher.h"
#include "cudart_shim/runtime/handles.h"
#include "cudart_shim/runtime/launch/internal_api.h"
#include "cudart_shim/runtime/launch/launch_attributes.h"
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

// An event that may fire once the kernel has begun, or says so. It always may once the kernel has ended.
cudaEvent_t event_in(const cudaLaunchAttribute& attribute) {
  if (attribute.id == cudaLaunchAttributeProgrammaticEvent) return attribute.val.programmaticEvent.event;
  return attribute.id == cudaLaunchAttributeLaunchCompletionEvent ? attribute.val.launchCompletionEvent.event
                                                                  : nullptr;
}

std::shared_ptr<core::Stream> submit(const void* kernel, const CallConfiguration& configuration, void** args,
                                     std::span<const cudaLaunchAttribute> attributes) {
  std::shared_ptr<core::Stream> stream = stream_of(configuration.stream);
  if (&stream->device() != &device()) {
    throw core::Error(
        Status::InvalidHandle,
        text("a kernel was not launched: its stream is of device {}, but the current device is {}",
             stream->device().ordinal(), device().ordinal()));
  }
  core::KernelCall call = core::prepare_launch(
      registry(), stream->device(),
      {kernel, to_dim3(configuration.grid), to_dim3(configuration.block), configuration.shared, args});
  std::vector<std::shared_ptr<core::Event>> events;
  for (const cudaLaunchAttribute& attribute : attributes) {
    set_attribute(call, attribute.id, attribute.val);
    if (cudaEvent_t event = event_in(attribute)) require(!events.emplace_back(event_of(event))->is_timed());
  }
  core::check_cluster(call);
  stream->enqueue(std::move(call));
  for (const std::shared_ptr<core::Event>& event : events) event->record(*stream);
  return stream;
}

void launch(const void* kernel, const CallConfiguration& configuration, void** args,
            std::span<const cudaLaunchAttribute> attributes = {}) {
  launching([&] { return submit(kernel, configuration, args, attributes); })->wait_if_launches_block();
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
    require(registry().is_kernel(entryFuncAddr), Status::InvalidFunction);
    out(kernelPtr) = handle_for<cudaKernel_t>(number_of(entryFuncAddr));
  });
}

cudaError_t cudaGetFuncBySymbol(cudaFunction_t* functionPtr, const void* symbolPtr) {
  return cudaGetKernel(reinterpret_cast<cudaKernel_t*>(functionPtr), symbolPtr);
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
  cudaLaunchAttribute cooperation{};
  cooperation.id = cudaLaunchAttributeCooperative;
  cooperation.val.cooperative = 1;
  return api([&] { launch(func, {gridDim, blockDim, sharedMem, stream}, args, {&cooperation, 1}); });
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* func, void** args) {
  return api([&] {
    require(config && (config->attrs || config->numAttrs == 0));
    launch(func, {config->gridDim, config->blockDim, config->dynamicSmemBytes, config->stream}, args,
           {config->attrs, config->numAttrs});
  });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t fn, void* userData) {
  return api([&] {
    require(fn != nullptr);
    stream_of(stream)->enqueue(core::HostCall{fn, userData});
  });
}

}  // extern "C"
}  // namespace softwarp::runtime
