// Graph Management: whole graphs, their edges and their instances.
#include "cudart_shim/driver/api.h"

namespace softwarp::driver {

extern "C" {

CUresult cuGraphCreate(CUgraph* phGraph, unsigned flags) {
  return forward_anywhere(cudaGraphCreate, phGraph, flags);
}

CUresult cuGraphDestroy(CUgraph hGraph) { return forward_anywhere(cudaGraphDestroy, hGraph); }

CUresult cuGraphClone(CUgraph* phGraphClone, CUgraph originalGraph) {
  return forward_anywhere(cudaGraphClone, phGraphClone, originalGraph);
}

CUresult cuGraphGetNodes(CUgraph hGraph, CUgraphNode* nodes, size_t* numNodes) {
  return forward_anywhere(cudaGraphGetNodes, hGraph, nodes, numNodes);
}

CUresult cuGraphGetRootNodes(CUgraph hGraph, CUgraphNode* rootNodes, size_t* numRootNodes) {
  return forward_anywhere(cudaGraphGetRootNodes, hGraph, rootNodes, numRootNodes);
}

CUresult cuGraphNodeGetType(CUgraphNode hNode, CUgraphNodeType* type) {
  return forward_anywhere(cudaGraphNodeGetType, hNode, type);
}

CUresult cuGraphAddDependencies(CUgraph hGraph, const CUgraphNode* from, const CUgraphNode* to,
                                const CUgraphEdgeData* edgeData, size_t numDependencies) {
  return forward_anywhere(cudaGraphAddDependencies, hGraph, from, to, edgeData, numDependencies);
}

CUresult cuGraphGetEdges(CUgraph hGraph, CUgraphNode* from, CUgraphNode* to, CUgraphEdgeData* edgeData,
                         size_t* numEdges) {
  return forward_anywhere(cudaGraphGetEdges, hGraph, from, to, edgeData, numEdges);
}

CUresult cuGraphDebugDotPrint(CUgraph hGraph, const char* path, unsigned flags) {
  return forward_anywhere(cudaGraphDebugDotPrint, hGraph, path, flags);
}

CUresult cuGraphExecUpdate(CUgraphExec hGraphExec, CUgraph hGraph, CUgraphExecUpdateResultInfo* resultInfo) {
  return forward_anywhere(cudaGraphExecUpdate, hGraphExec, hGraph, resultInfo);
}

CUresult cuGraphExecDestroy(CUgraphExec hGraphExec) {
  return forward_anywhere(cudaGraphExecDestroy, hGraphExec);
}

CUresult cuGraphInstantiate(CUgraphExec* phGraphExec, CUgraph hGraph, unsigned long long flags) {
  return forward(cudaGraphInstantiate, phGraphExec, hGraph, flags);
}

CUresult cuGraphInstantiateWithParams(CUgraphExec* phGraphExec, CUgraph hGraph,
                                      CUDA_GRAPH_INSTANTIATE_PARAMS* instantiateParams) {
  return forward(cudaGraphInstantiateWithParams, phGraphExec, hGraph, instantiateParams);
}

CUresult cuGraphUpload(CUgraphExec hGraphExec, CUstream hStream) {
  return forward(cudaGraphUpload, hGraphExec, hStream);
}

CUresult cuGraphLaunch(CUgraphExec hGraphExec, CUstream hStream) {
  return forward(cudaGraphLaunch, hGraphExec, hStream);
}

CUresult cuGraphNodeFindInClone(CUgraphNode* phNode, CUgraphNode hOriginalNode, CUgraph hClonedGraph) {
  return forward_anywhere(cudaGraphNodeFindInClone, phNode, hOriginalNode, hClonedGraph);
}

CUresult cuGraphNodeGetDependencies(CUgraphNode hNode, CUgraphNode* dependencies, CUgraphEdgeData* edgeData,
                                    size_t* numDependencies) {
  return forward_anywhere(cudaGraphNodeGetDependencies, hNode, dependencies, edgeData, numDependencies);
}

CUresult cuGraphNodeGetDependentNodes(CUgraphNode hNode, CUgraphNode* dependentNodes,
                                      CUgraphEdgeData* edgeData, size_t* numDependentNodes) {
  return forward_anywhere(cudaGraphNodeGetDependentNodes, hNode, dependentNodes, edgeData, numDependentNodes);
}

CUresult cuGraphRemoveDependencies(CUgraph hGraph, const CUgraphNode* from, const CUgraphNode* to,
                                   const CUgraphEdgeData* edgeData, size_t numDependencies) {
  return forward_anywhere(cudaGraphRemoveDependencies, hGraph, from, to, edgeData, numDependencies);
}

CUresult cuGraphDestroyNode(CUgraphNode hNode) { return forward_anywhere(cudaGraphDestroyNode, hNode); }

CUresult cuGraphNodeSetEnabled(CUgraphExec hGraphExec, CUgraphNode hNode, unsigned isEnabled) {
  return forward_anywhere(cudaGraphNodeSetEnabled, hGraphExec, hNode, isEnabled);
}

CUresult cuGraphNodeGetEnabled(CUgraphExec hGraphExec, CUgraphNode hNode, unsigned* isEnabled) {
  return forward_anywhere(cudaGraphNodeGetEnabled, hGraphExec, hNode, isEnabled);
}

CUresult cuGraphExecGetFlags(CUgraphExec hGraphExec, cuuint64_t* flags) {
  return forward_anywhere(cudaGraphExecGetFlags, hGraphExec, flags);
}

CUresult cuUserObjectCreate(CUuserObject* object_out, void* ptr, CUhostFn destroy, unsigned initialRefcount,
                            unsigned flags) {
  return forward_anywhere(cudaUserObjectCreate, object_out, ptr, destroy, initialRefcount, flags);
}

CUresult cuUserObjectRetain(CUuserObject object, unsigned count) {
  return forward_anywhere(cudaUserObjectRetain, object, count);
}

CUresult cuUserObjectRelease(CUuserObject object, unsigned count) {
  return forward_anywhere(cudaUserObjectRelease, object, count);
}

CUresult cuGraphRetainUserObject(CUgraph graph, CUuserObject object, unsigned count, unsigned flags) {
  return forward_anywhere(cudaGraphRetainUserObject, graph, object, count, flags);
}

CUresult cuGraphReleaseUserObject(CUgraph graph, CUuserObject object, unsigned count) {
  return forward_anywhere(cudaGraphReleaseUserObject, graph, object, count);
}

CUresult cuDeviceGraphMemTrim(CUdevice device) { return forward_anywhere(cudaDeviceGraphMemTrim, device); }

CUresult cuDeviceGetGraphMemAttribute(CUdevice device, CUgraphMem_attribute attr, void* value) {
  return forward_anywhere(cudaDeviceGetGraphMemAttribute, device, attr, value);
}

CUresult cuDeviceSetGraphMemAttribute(CUdevice device, CUgraphMem_attribute attr, void* value) {
  return forward_anywhere(cudaDeviceSetGraphMemAttribute, device, attr, value);
}

CUresult cuStreamBeginCaptureToGraph(CUstream hStream, CUgraph hGraph, const CUgraphNode* dependencies,
                                     const CUgraphEdgeData* dependencyData, size_t numDependencies,
                                     CUstreamCaptureMode mode) {
  return forward(cudaStreamBeginCaptureToGraph, hStream, hGraph, dependencies, dependencyData,
                 numDependencies, mode);
}

CUresult cuGraphConditionalHandleCreate(CUgraphConditionalHandle* pHandle_out, CUgraph hGraph, CUcontext ctx,
                                        unsigned defaultLaunchValue, unsigned flags) {
  return initialized([&] {
    const UsedContext used(live_context(ctx));
    return cudaGraphConditionalHandleCreate(as<cudaGraphConditionalHandle*>(pHandle_out), hGraph,
                                            defaultLaunchValue, flags);
  });
}

}  // extern "C"
}  // namespace softwarp::driver
