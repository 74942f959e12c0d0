// Graph Management: adding nodes and changing them.
#include "cudart_shim/driver/kernel_arguments.h"

namespace softwarp::driver {
namespace {

// The newer versions of the parameters have the same members.
template <class Parameters, class Use>
CUresult with_kernel(const Parameters* parameters, Use use) {
  return initialized([&] {
    const Parameters& p = out(parameters);
    const UsedContext used(live_context(p.func ? nullptr : p.ctx));
    CUfunction function = p.func ? p.func : as<CUfunction>(p.kern);
    return with_arguments(function, p.kernelParams, p.extra, [&](void** arguments) {
      const cudaKernelNodeParams node{function,
                                      {p.gridDimX, p.gridDimY, p.gridDimZ},
                                      {p.blockDimX, p.blockDimY, p.blockDimZ},
                                      p.sharedMemBytes,
                                      arguments,
                                      nullptr};
      return use(&node);
    });
  });
}

// The runtime counts an array's width in elements.
size_t element_size(CUmemorytype type, CUarray array) {
  require(type >= CU_MEMORYTYPE_HOST && type <= CU_MEMORYTYPE_UNIFIED);
  if (type != CU_MEMORYTYPE_ARRAY) return 1;
  cudaChannelFormatDesc format{};
  check(cudaArrayGetInfo(&format, nullptr, nullptr, as<cudaArray_t>(array)));
  return (format.x + format.y + format.z + format.w) / 8;
}

cudaMemcpy3DParms copy_for_runtime(const CUDA_MEMCPY3D& p) {
  const size_t from_size = element_size(p.srcMemoryType, p.srcArray);
  const size_t to_size = element_size(p.dstMemoryType, p.dstArray);
  const size_t size = std::max(from_size, to_size);
  require(p.srcLOD == 0 && p.dstLOD == 0 && p.srcXInBytes % from_size == 0 && p.dstXInBytes % to_size == 0 &&
          p.WidthInBytes % size == 0);
  const auto pointer = [&](CUmemorytype type, const void* host, CUdeviceptr device, size_t pitch,
                           size_t height) {
    if (type == CU_MEMORYTYPE_ARRAY) return cudaPitchedPtr{};
    return cudaPitchedPtr{handle_for(type == CU_MEMORYTYPE_HOST ? number_of(host) : device),
                          pitch != 0 ? pitch : p.WidthInBytes, p.WidthInBytes,
                          height != 0 ? height : p.Height};
  };
  return {as<cudaArray_t>(p.srcMemoryType == CU_MEMORYTYPE_ARRAY ? p.srcArray : nullptr),
          {p.srcXInBytes / from_size, p.srcY, p.srcZ},
          pointer(p.srcMemoryType, p.srcHost, p.srcDevice, p.srcPitch, p.srcHeight),
          as<cudaArray_t>(p.dstMemoryType == CU_MEMORYTYPE_ARRAY ? p.dstArray : nullptr),
          {p.dstXInBytes / to_size, p.dstY, p.dstZ},
          pointer(p.dstMemoryType, p.dstHost, p.dstDevice, p.dstPitch, p.dstHeight),
          {p.WidthInBytes / size, p.Height, p.Depth},
          cudaMemcpyDefault};
}

template <class Use>
CUresult with_copy(const CUDA_MEMCPY3D* parameters, CUcontext context, Use use) {
  return initialized([&] {
    const UsedContext used(live_context(context));
    const cudaMemcpy3DParms copy = copy_for_runtime(out(parameters));
    return use(&copy);
  });
}

// For other kinds than these two, the runtime's parameters are the start of the driver's.
template <class Use>
CUresult with_any(CUgraphNodeParams* parameters, Use use) {
  if (!parameters) return CUDA_ERROR_INVALID_VALUE;
  auto twin = std::bit_cast<cudaGraphNodeParams>(*parameters);
  if (parameters->type == CU_GRAPH_NODE_TYPE_KERNEL) {
    return with_kernel(&parameters->kernel, [&](const cudaKernelNodeParams* kernel) {
      twin.kernel = std::bit_cast<cudaKernelNodeParamsV2>(*kernel);
      return use(&twin);
    });
  }
  if (parameters->type == CU_GRAPH_NODE_TYPE_MEMCPY) {
    return with_copy(&parameters->memcpy.copyParams, parameters->memcpy.copyCtx,
                     [&](const cudaMemcpy3DParms* copy) {
                       twin.memcpy = {.flags = 0, .reserved = {}, .copyParams = *copy};
                       return use(&twin);
                     });
  }
  return in_context([&] { return use(as<cudaGraphNodeParams*>(parameters)); });
}

}  // namespace

extern "C" {

CUresult cuGraphAddNode(CUgraphNode* phGraphNode, CUgraph hGraph, const CUgraphNode* dependencies,
                        const CUgraphEdgeData* dependencyData, size_t numDependencies,
                        CUgraphNodeParams* nodeParams) {
  return with_any(nodeParams, [&](cudaGraphNodeParams* node) {
    return cudaGraphAddNode(phGraphNode, hGraph, dependencies, as<const cudaGraphEdgeData*>(dependencyData),
                            numDependencies, node);
  });
}

CUresult cuGraphNodeSetParams(CUgraphNode hNode, CUgraphNodeParams* nodeParams) {
  return with_any(nodeParams, [&](cudaGraphNodeParams* node) { return cudaGraphNodeSetParams(hNode, node); });
}

CUresult cuGraphExecNodeSetParams(CUgraphExec hGraphExec, CUgraphNode hNode, CUgraphNodeParams* nodeParams) {
  return with_any(nodeParams, [&](cudaGraphNodeParams* node) {
    return cudaGraphExecNodeSetParams(hGraphExec, hNode, node);
  });
}

CUresult cuGraphAddKernelNode(CUgraphNode* phGraphNode, CUgraph hGraph, const CUgraphNode* dependencies,
                              size_t numDependencies, const CUDA_KERNEL_NODE_PARAMS* nodeParams) {
  return with_kernel(nodeParams, [&](const cudaKernelNodeParams* node) {
    return cudaGraphAddKernelNode(phGraphNode, hGraph, dependencies, numDependencies, node);
  });
}

CUresult cuGraphKernelNodeSetParams(CUgraphNode hNode, const CUDA_KERNEL_NODE_PARAMS* nodeParams) {
  return with_kernel(nodeParams, [&](const cudaKernelNodeParams* node) {
    return cudaGraphKernelNodeSetParams(hNode, node);
  });
}

CUresult cuGraphExecKernelNodeSetParams(CUgraphExec hGraphExec, CUgraphNode hNode,
                                        const CUDA_KERNEL_NODE_PARAMS* nodeParams) {
  return with_kernel(nodeParams, [&](const cudaKernelNodeParams* node) {
    return cudaGraphExecKernelNodeSetParams(hGraphExec, hNode, node);
  });
}

CUresult cuGraphAddMemcpyNode(CUgraphNode* phGraphNode, CUgraph hGraph, const CUgraphNode* dependencies,
                              size_t numDependencies, const CUDA_MEMCPY3D* copyParams, CUcontext ctx) {
  return with_copy(copyParams, ctx, [&](const cudaMemcpy3DParms* copy) {
    return cudaGraphAddMemcpyNode(phGraphNode, hGraph, dependencies, numDependencies, copy);
  });
}

CUresult cuGraphMemcpyNodeSetParams(CUgraphNode hNode, const CUDA_MEMCPY3D* nodeParams) {
  return with_copy(nodeParams, nullptr,
                   [&](const cudaMemcpy3DParms* copy) { return cudaGraphMemcpyNodeSetParams(hNode, copy); });
}

CUresult cuGraphExecMemcpyNodeSetParams(CUgraphExec hGraphExec, CUgraphNode hNode,
                                        const CUDA_MEMCPY3D* copyParams, CUcontext ctx) {
  return with_copy(copyParams, ctx, [&](const cudaMemcpy3DParms* copy) {
    return cudaGraphExecMemcpyNodeSetParams(hGraphExec, hNode, copy);
  });
}

CUresult cuGraphAddMemsetNode(CUgraphNode* phGraphNode, CUgraph hGraph, const CUgraphNode* dependencies,
                              size_t numDependencies, const CUDA_MEMSET_NODE_PARAMS* memsetParams,
                              CUcontext ctx) {
  return initialized([&] {
    const UsedContext used(live_context(ctx));
    return cudaGraphAddMemsetNode(phGraphNode, hGraph, dependencies, numDependencies,
                                  as<const cudaMemsetParams*>(memsetParams));
  });
}

CUresult cuGraphExecMemsetNodeSetParams(CUgraphExec hGraphExec, CUgraphNode hNode,
                                        const CUDA_MEMSET_NODE_PARAMS* memsetParams, CUcontext ctx) {
  return initialized([&] {
    const UsedContext used(live_context(ctx));
    return cudaGraphExecMemsetNodeSetParams(hGraphExec, hNode, as<const cudaMemsetParams*>(memsetParams));
  });
}

CUresult cuGraphAddEmptyNode(CUgraphNode* phGraphNode, CUgraph hGraph, const CUgraphNode* dependencies,
                             size_t numDependencies) {
  return forward_anywhere(cudaGraphAddEmptyNode, phGraphNode, hGraph, dependencies, numDependencies);
}

CUresult cuGraphAddChildGraphNode(CUgraphNode* phGraphNode, CUgraph hGraph, const CUgraphNode* dependencies,
                                  size_t numDependencies, CUgraph childGraph) {
  return forward_anywhere(cudaGraphAddChildGraphNode, phGraphNode, hGraph, dependencies, numDependencies,
                          childGraph);
}

CUresult cuGraphAddHostNode(CUgraphNode* phGraphNode, CUgraph hGraph, const CUgraphNode* dependencies,
                            size_t numDependencies, const CUDA_HOST_NODE_PARAMS* nodeParams) {
  return forward_anywhere(cudaGraphAddHostNode, phGraphNode, hGraph, dependencies, numDependencies,
                          nodeParams);
}

CUresult cuGraphMemsetNodeGetParams(CUgraphNode hNode, CUDA_MEMSET_NODE_PARAMS* nodeParams) {
  return forward_anywhere(cudaGraphMemsetNodeGetParams, hNode, nodeParams);
}

CUresult cuGraphMemsetNodeSetParams(CUgraphNode hNode, const CUDA_MEMSET_NODE_PARAMS* nodeParams) {
  return forward_anywhere(cudaGraphMemsetNodeSetParams, hNode, nodeParams);
}

CUresult cuGraphHostNodeGetParams(CUgraphNode hNode, CUDA_HOST_NODE_PARAMS* nodeParams) {
  return forward_anywhere(cudaGraphHostNodeGetParams, hNode, nodeParams);
}

CUresult cuGraphHostNodeSetParams(CUgraphNode hNode, const CUDA_HOST_NODE_PARAMS* nodeParams) {
  return forward_anywhere(cudaGraphHostNodeSetParams, hNode, nodeParams);
}

CUresult cuGraphExecHostNodeSetParams(CUgraphExec hGraphExec, CUgraphNode hNode,
                                      const CUDA_HOST_NODE_PARAMS* nodeParams) {
  return forward_anywhere(cudaGraphExecHostNodeSetParams, hGraphExec, hNode, nodeParams);
}

CUresult cuGraphChildGraphNodeGetGraph(CUgraphNode hNode, CUgraph* phGraph) {
  return forward_anywhere(cudaGraphChildGraphNodeGetGraph, hNode, phGraph);
}

CUresult cuGraphExecChildGraphNodeSetParams(CUgraphExec hGraphExec, CUgraphNode hNode, CUgraph childGraph) {
  return forward_anywhere(cudaGraphExecChildGraphNodeSetParams, hGraphExec, hNode, childGraph);
}

CUresult cuGraphAddEventRecordNode(CUgraphNode* phGraphNode, CUgraph hGraph, const CUgraphNode* dependencies,
                                   size_t numDependencies, CUevent event) {
  return forward_anywhere(cudaGraphAddEventRecordNode, phGraphNode, hGraph, dependencies, numDependencies,
                          event);
}

CUresult cuGraphEventRecordNodeGetEvent(CUgraphNode hNode, CUevent* event_out) {
  return forward_anywhere(cudaGraphEventRecordNodeGetEvent, hNode, event_out);
}

CUresult cuGraphEventRecordNodeSetEvent(CUgraphNode hNode, CUevent event) {
  return forward_anywhere(cudaGraphEventRecordNodeSetEvent, hNode, event);
}

CUresult cuGraphExecEventRecordNodeSetEvent(CUgraphExec hGraphExec, CUgraphNode hNode, CUevent event) {
  return forward_anywhere(cudaGraphExecEventRecordNodeSetEvent, hGraphExec, hNode, event);
}

CUresult cuGraphAddEventWaitNode(CUgraphNode* phGraphNode, CUgraph hGraph, const CUgraphNode* dependencies,
                                 size_t numDependencies, CUevent event) {
  return forward_anywhere(cudaGraphAddEventWaitNode, phGraphNode, hGraph, dependencies, numDependencies,
                          event);
}

CUresult cuGraphEventWaitNodeGetEvent(CUgraphNode hNode, CUevent* event_out) {
  return forward_anywhere(cudaGraphEventWaitNodeGetEvent, hNode, event_out);
}

CUresult cuGraphEventWaitNodeSetEvent(CUgraphNode hNode, CUevent event) {
  return forward_anywhere(cudaGraphEventWaitNodeSetEvent, hNode, event);
}

CUresult cuGraphExecEventWaitNodeSetEvent(CUgraphExec hGraphExec, CUgraphNode hNode, CUevent event) {
  return forward_anywhere(cudaGraphExecEventWaitNodeSetEvent, hGraphExec, hNode, event);
}

CUresult cuGraphAddMemAllocNode(CUgraphNode* phGraphNode, CUgraph hGraph, const CUgraphNode* dependencies,
                                size_t numDependencies, CUDA_MEM_ALLOC_NODE_PARAMS* nodeParams) {
  return forward_anywhere(cudaGraphAddMemAllocNode, phGraphNode, hGraph, dependencies, numDependencies,
                          nodeParams);
}

CUresult cuGraphMemAllocNodeGetParams(CUgraphNode hNode, CUDA_MEM_ALLOC_NODE_PARAMS* params_out) {
  return forward_anywhere(cudaGraphMemAllocNodeGetParams, hNode, params_out);
}

CUresult cuGraphAddMemFreeNode(CUgraphNode* phGraphNode, CUgraph hGraph, const CUgraphNode* dependencies,
                               size_t numDependencies, CUdeviceptr dptr) {
  return forward_anywhere(cudaGraphAddMemFreeNode, phGraphNode, hGraph, dependencies, numDependencies, dptr);
}

CUresult cuGraphMemFreeNodeGetParams(CUgraphNode hNode, CUdeviceptr* dptr_out) {
  return forward_anywhere(cudaGraphMemFreeNodeGetParams, hNode, dptr_out);
}

CUresult cuGraphKernelNodeGetAttribute(CUgraphNode hNode, CUkernelNodeAttrID attr,
                                       CUkernelNodeAttrValue* value_out) {
  return forward_anywhere(cudaGraphKernelNodeGetAttribute, hNode, attr, value_out);
}

CUresult cuGraphKernelNodeSetAttribute(CUgraphNode hNode, CUkernelNodeAttrID attr,
                                       const CUkernelNodeAttrValue* value) {
  return forward_anywhere(cudaGraphKernelNodeSetAttribute, hNode, attr, value);
}

}  // extern "C"
}  // namespace softwarp::driver
