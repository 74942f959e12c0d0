// A graph that is built with the driver's calls: a fill, a copy, and a loop whose body is a kernel.
#include <cuda.h>

#include "../../common/check.h"

__global__ void double_until(int* value, int limit, cudaGraphConditionalHandle again) {
  *value *= 2;
  cudaGraphSetConditional(again, *value < limit);
}

int main() {
  int* values = device_zeros<int>(4);
  const auto address = reinterpret_cast<CUdeviceptr>(values);
  CUcontext context;
  CUgraph graph;
  CK(cuCtxGetCurrent(&context));
  CK(cuGraphCreate(&graph, 0));

  CUgraphNode fill, copy, loop, body;
  CUDA_MEMSET_NODE_PARAMS threes{address, 0, 3, 4, 2, 1};
  CK(cuGraphAddMemsetNode(&fill, graph, nullptr, 0, &threes, context));
  CUDA_MEMCPY3D second_to_last{};
  second_to_last.srcMemoryType = second_to_last.dstMemoryType = CU_MEMORYTYPE_DEVICE;
  second_to_last.srcDevice = address + 4;
  second_to_last.dstDevice = address + 12;
  second_to_last.WidthInBytes = 4;
  second_to_last.Height = second_to_last.Depth = 1;
  CK(cuGraphAddMemcpyNode(&copy, graph, &fill, 1, &second_to_last, context));

  CUgraphNodeParams repeat{};
  repeat.type = CU_GRAPH_NODE_TYPE_CONDITIONAL;
  repeat.conditional = {0, CU_GRAPH_COND_TYPE_WHILE, 1, nullptr, context};
  CK(cuGraphConditionalHandleCreate(&repeat.conditional.handle, graph, context, 1,
                                    CU_GRAPH_COND_ASSIGN_DEFAULT));
  CK(cuGraphAddNode(&loop, graph, &copy, nullptr, 1, &repeat));
  int* last = values + 3;
  int limit = 40;
  void* arguments[] = {static_cast<void*>(&last), &limit, &repeat.conditional.handle};
  CUgraphNodeParams launch{};
  launch.type = CU_GRAPH_NODE_TYPE_KERNEL;
  launch.kernel = {nullptr, 1, 1, 1, 1, 1, 1, 0, arguments, nullptr, nullptr, nullptr};
  CK(cudaGetFuncBySymbol(&launch.kernel.func, reinterpret_cast<const void*>(double_until)));
  CK(cuGraphAddNode(&body, repeat.conditional.phGraph_out[0], nullptr, nullptr, 0, &launch));

  CUgraphExec instance;
  CK(cuGraphInstantiate(&instance, graph, 0));
  CK(cuGraphLaunch(instance, nullptr));
  EQ((to_host(values, 4) == std::vector{3, 3, 0, 48}), true);
  threes.value = 5;
  CK(cuGraphExecMemsetNodeSetParams(instance, fill, &threes, context));
  CK(cuGraphLaunch(instance, nullptr));
  EQ((to_host(values, 4) == std::vector{5, 5, 0, 40}), true);
  return ok();
}
