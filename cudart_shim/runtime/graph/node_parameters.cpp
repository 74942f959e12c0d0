#include "cudart_shim/runtime/graph/node_parameters.h"

#include "cudart_shim/core/tasks/launcher.h"
#include "cudart_shim/runtime/launch/launch_attributes.h"
#include "cudart_shim/runtime/memory/transfers.h"

namespace softwarp::runtime {
namespace {

// `extra` lists keys and values, as for the driver's cuLaunchKernel: 1 for a buffer, 2 for its size, 0 to
// end.
std::span<const std::byte> packed_arguments(void* const* extra) {
  const std::byte* buffer = nullptr;
  const size_t* size = nullptr;
  for (; extra[0]; extra += 2) {
    require(number_of(extra[0]) <= 2);
    if (number_of(extra[0]) == 1) buffer = static_cast<const std::byte*>(extra[1]);
    if (number_of(extra[0]) == 2) size = static_cast<const size_t*>(extra[1]);
  }
  return {&out(buffer), out(size)};
}

cudaPitchedPtr pointer_to(const core::Region& region, const core::Extent& extent) {
  const size_t pitch = std::max(region.pitch, extent.width);
  return {handle_for(region.address), pitch, extent.width,
          std::max(region.slice_pitch / std::max<size_t>(pitch, 1), extent.height)};
}

// For a copy that was captured, or given in one dimension.
cudaMemcpy3DParms describe(const core::Copy& copy) {
  cudaMemcpy3DParms parameters{};
  parameters.dstPtr = pointer_to(copy.to, copy.extent);
  parameters.srcPtr = pointer_to(copy.from, copy.extent);
  parameters.extent = {copy.extent.width, copy.extent.height, copy.extent.depth};
  parameters.kind = static_cast<cudaMemcpyKind>((copy.from.is_on_device() ? cudaMemcpyDeviceToHost : 0) +
                                                (copy.to.is_on_device() ? cudaMemcpyHostToDevice : 0));
  return parameters;
}

cudaGraphNodeType type_of(const core::Action& action) {
  // In the order of the variant.
  constexpr std::array kTypes = {
      cudaGraphNodeTypeEmpty,       cudaGraphNodeTypeKernel,      cudaGraphNodeTypeMemcpy,
      cudaGraphNodeTypeMemset,      cudaGraphNodeTypeHost,        cudaGraphNodeTypeGraph,
      cudaGraphNodeTypeEventRecord, cudaGraphNodeTypeWaitEvent,   cudaGraphNodeTypeMemAlloc,
      cudaGraphNodeTypeMemFree,     cudaGraphNodeTypeConditional, cudaGraphNodeTypeKernel};
  static_assert(kTypes.size() == std::variant_size_v<core::Action>);
  return kTypes[action.index()];
}

}  // namespace

core::Node make_node(core::Action action) { return {&device(), std::move(action)}; }

core::Node make_node(const cudaKernelNodeParams* parameters) {
  const cudaKernelNodeParams& p = out(parameters);
  require(!p.kernelParams || !p.extra);
  core::LaunchRequest request{p.func, to_dim3(p.gridDim), to_dim3(p.blockDim), p.sharedMemBytes,
                              p.kernelParams};
  if (p.extra) request.packed_arguments = packed_arguments(p.extra);
  return make_node(launching([&] { return core::prepare_launch(registry(), device(), request); }));
}

core::Node make_node(const cudaMemcpy3DParms* parameters) {
  return {&device(), make_copy(parameters), core::to_blob(out(parameters))};
}

core::Node make_node(const cudaMemsetParams* parameters) {
  const cudaMemsetParams& p = out(parameters);
  require((p.elementSize == 1 || p.elementSize == 2 || p.elementSize == 4) &&
          number_of(p.dst) % p.elementSize == 0);
  require(p.width <= SIZE_MAX / p.elementSize && (p.height <= 1 || p.pitch % p.elementSize == 0));
  core::Fill fill = make_fill({number_of(p.dst), p.pitch}, {p.width * p.elementSize, p.height}, 0);
  fill.value = p.value;
  fill.element_size = p.elementSize;
  return make_node(fill);
}

core::Node make_node(const cudaHostNodeParams* parameters) {
  require(parameters && parameters->fn);
  return make_node(core::HostCall{parameters->fn, parameters->userData});
}

core::Node make_record_node(cudaEvent_t event) {
  return make_node(core::RecordEvent{{number_of(event), event_of(event)}});
}
core::Node make_wait_node(cudaEvent_t event) {
  return make_node(core::AwaitEvent{{number_of(event), event_of(event)}});
}

core::Node make_plain_node(const cudaGraphNodeParams& parameters) {
  switch (parameters.type) {
    case cudaGraphNodeTypeEmpty: return make_node(core::Nothing{});
    case cudaGraphNodeTypeKernel: {
      const auto& [function, grid, block, shared, arguments, extra] = parameters.kernel;
      const cudaKernelNodeParams kernel{function, grid, block, shared, arguments, extra};
      return make_node(&kernel);
    }
    case cudaGraphNodeTypeMemcpy: return make_node(&parameters.memcpy.copyParams);
    case cudaGraphNodeTypeMemset: {
      const auto memset = std::bit_cast<cudaMemsetParams>(parameters.memset);
      return make_node(&memset);
    }
    case cudaGraphNodeTypeHost: {
      const cudaHostNodeParams host{parameters.host.fn, parameters.host.userData};
      return make_node(&host);
    }
    case cudaGraphNodeTypeEventRecord: return make_record_node(parameters.eventRecord.event);
    case cudaGraphNodeTypeWaitEvent: return make_wait_node(parameters.eventWait.event);
    case cudaGraphNodeTypeExtSemaphoreSignal:
    case cudaGraphNodeTypeExtSemaphoreWait:
      throw core::Error(Status::NotSupported, "external semaphores are not supported");
    default: throw RuntimeError(cudaErrorInvalidValue);
  }
}

extern "C" {

cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, cudaGraphNodeType* pType) {
  return api([&] { out(pType) = type_of(node_of(node)->action); });
}

cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t node, cudaKernelNodeParams* pNodeParams) {
  return api([&] {
    core::Node& own = *node_of(node);
    // As for a library's kernel on a card, which the program's runtime does not know.
    require(!core::is_one_of<core::LibraryCall>(own.action), Status::InvalidFunction);
    auto& call = action_of<core::KernelCall>(own);
    engine::Launch& launch = call.launch;
    own.list.clear();
    for (const ir::Parameter& parameter : launch.kernel().parameters)
      own.list.push_back(launch.parameters.data() + parameter.offset);
    if (launch.kernel().takes_flat_memory) own.list.push_back(&launch.flat_memory);
    const auto from_dim3 = [](ir::Dim3 size) { return dim3(size.x, size.y, size.z); };
    out(pNodeParams) = {const_cast<void*>(call.kernel),
                        from_dim3(launch.grid),
                        from_dim3(launch.block),
                        static_cast<unsigned>(launch.dynamic_shared_size),
                        own.list.data(),
                        nullptr};
  });
}

cudaError_t cudaGraphKernelNodeGetAttribute(cudaGraphNode_t hNode, cudaKernelNodeAttrID attr,
                                            cudaKernelNodeAttrValue* value_out) {
  return api([&] {
    const auto& call = action_of<core::KernelCall>(*node_of(hNode));
    out(value_out) = attribute_in(call.attributes, attr);
    if (attr == cudaLaunchAttributeCooperative) value_out->cooperative = call.launch.is_cooperative ? 1 : 0;
  });
}

cudaError_t cudaGraphKernelNodeSetAttribute(cudaGraphNode_t hNode, cudaKernelNodeAttrID attr,
                                            const cudaKernelNodeAttrValue* value) {
  return api([&] { set_attribute(action_of<core::KernelCall>(*node_of(hNode)), attr, out(value)); });
}

cudaError_t cudaGraphKernelNodeCopyAttributes(cudaGraphNode_t hDst, cudaGraphNode_t hSrc) {
  return api([&] {
    core::copy_attributes(action_of<core::KernelCall>(*node_of(hDst)),
                          action_of<core::KernelCall>(*node_of(hSrc)));
  });
}

cudaError_t cudaGraphMemcpyNodeGetParams(cudaGraphNode_t node, cudaMemcpy3DParms* pNodeParams) {
  return api([&] {
    core::Node& own = *node_of(node);
    const auto& copy = action_of<core::Copy>(own);
    out(pNodeParams) =
        own.description.empty() ? describe(copy) : core::from_blob<cudaMemcpy3DParms>(own.description);
  });
}

cudaError_t cudaGraphMemsetNodeGetParams(cudaGraphNode_t node, cudaMemsetParams* pNodeParams) {
  return api([&] {
    const auto& fill = action_of<core::Fill>(*node_of(node));
    if (fill.extent.depth > 1)
      throw core::Error(Status::NotSupported,
                        "the parameters of a captured memset in three dimensions cannot be read");
    out(pNodeParams) = {
        handle_for(fill.to.address),           fill.to.pitch,     fill.value, fill.element_size,
        fill.extent.width / fill.element_size, fill.extent.height};
  });
}

cudaError_t cudaGraphHostNodeGetParams(cudaGraphNode_t node, cudaHostNodeParams* pNodeParams) {
  return api([&] {
    const auto& call = action_of<core::HostCall>(*node_of(node));
    out(pNodeParams) = {call.function, call.data};
  });
}

cudaError_t cudaGraphChildGraphNodeGetGraph(cudaGraphNode_t node, cudaGraph_t* pGraph) {
  return api([&] {
    core::Node& own = *node_of(node);
    action_of<core::RunChild>(own);
    out(pGraph) = handle_for<cudaGraph_t>(own.bodies[0]->handle());
  });
}

cudaError_t cudaGraphEventRecordNodeGetEvent(cudaGraphNode_t node, cudaEvent_t* event_out) {
  return api(
      [&] { out(event_out) = handle_for<cudaEvent_t>(action_of<core::RecordEvent>(*node_of(node)).handle); });
}

cudaError_t cudaGraphEventWaitNodeGetEvent(cudaGraphNode_t node, cudaEvent_t* event_out) {
  return api(
      [&] { out(event_out) = handle_for<cudaEvent_t>(action_of<core::AwaitEvent>(*node_of(node)).handle); });
}

cudaError_t cudaGraphMemAllocNodeGetParams(cudaGraphNode_t node, cudaMemAllocNodeParams* params_out) {
  return api([&] {
    core::Node& own = *node_of(node);
    const auto& [buffer, size] = action_of<core::AllocateMemory>(own);
    out(params_out) = {};
    params_out->poolProps.allocType = cudaMemAllocationTypePinned;
    params_out->poolProps.location = {cudaMemLocationTypeDevice, buffer->device().ordinal()};
    params_out->accessDescs = reinterpret_cast<const cudaMemAccessDesc*>(own.description.data());
    params_out->accessDescCount = own.description.size() / sizeof(cudaMemAccessDesc);
    params_out->bytesize = size;
    params_out->dptr = handle_for(buffer->address());
  });
}

cudaError_t cudaGraphMemFreeNodeGetParams(cudaGraphNode_t node, void* dptr_out) {
  return api([&] {
    out(static_cast<void**>(dptr_out)) =
        handle_for(action_of<core::FreeMemory>(*node_of(node)).buffer->address());
  });
}

}  // extern "C"
}  // namespace softwarp::runtime
