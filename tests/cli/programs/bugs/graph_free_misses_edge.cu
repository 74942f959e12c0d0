// kind: stream-race
// A graph's free node follows the allocation but not the kernel that uses the memory.
// After: https://github.com/NVIDIA/warp/pull/1419
#include "../../../common/check.h"

__global__ void reverse(int* temp, int* out) {
  temp[threadIdx.x] = threadIdx.x;  // AND
  __syncthreads();
  out[threadIdx.x] = temp[31 - threadIdx.x];
}

int main() {
  int* out = device_zeros<int>(32);
  cudaGraph_t graph;
  cudaGraphNode_t made, used, freed;
  CK(cudaGraphCreate(&graph, 0));
  cudaMemAllocNodeParams memory{};
  memory.poolProps.allocType = cudaMemAllocationTypePinned;
  memory.poolProps.location = {cudaMemLocationTypeDevice, 0};
  memory.bytesize = 128;
  CK(cudaGraphAddMemAllocNode(&made, graph, nullptr, 0, &memory));
  void* arguments[] = {&memory.dptr, &out};
  cudaKernelNodeParams kernel{(void*)reverse, 1, 32, 0, arguments};
  CK(cudaGraphAddKernelNode(&used, graph, &made, 1, &kernel));
#ifdef FIXED
  cudaGraphNode_t last = used;
#else
  cudaGraphNode_t last = made;
#endif
  CK(cudaGraphAddMemFreeNode(&freed, graph, &last, 1, memory.dptr));  // FAULT
  cudaGraphExec_t exec;
  CK(cudaGraphInstantiate(&exec, graph));
  CK(cudaGraphLaunch(exec, 0));
  auto got = to_host(out, 32);
  for (int i = 0; i < 32; i++) EQ_AT(i, got[i], 31 - i);
  return ok();
}
