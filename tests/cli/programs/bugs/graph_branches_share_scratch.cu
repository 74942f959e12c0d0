// kind: stream-race
// Two branches of a captured graph have no edge between them, yet both use the same scratch buffer.
// After: https://github.com/AMD-Ecosystem/llama.cpp/pull/36
#include "../../../common/check.h"

__global__ void routed(int* scratch) {
  scratch[threadIdx.x] = 3;  // AND
}
__global__ void common(int* scratch) {
  scratch[threadIdx.x] = 4;  // FAULT
}
__global__ void add(const int* scratch, int* out) { atomicAdd(&out[threadIdx.x], scratch[threadIdx.x]); }

int main() {
  int *first = device_zeros<int>(64), *second = first, *out = device_zeros<int>(32);
#ifdef FIXED
  second = first + 32;
#endif
  cudaStream_t trunk, side;
  cudaEvent_t fork, join;
  CK(cudaStreamCreate(&trunk));
  CK(cudaStreamCreate(&side));
  CK(cudaEventCreateWithFlags(&fork, cudaEventDisableTiming));
  CK(cudaEventCreateWithFlags(&join, cudaEventDisableTiming));
  CK(cudaStreamBeginCapture(trunk, cudaStreamCaptureModeGlobal));
  CK(cudaEventRecord(fork, trunk));
  CK(cudaStreamWaitEvent(side, fork));
  routed<<<1, 32, 0, trunk>>>(first);
  add<<<1, 32, 0, trunk>>>(first, out);
  common<<<1, 32, 0, side>>>(second);
  add<<<1, 32, 0, side>>>(second, out);
  CK(cudaEventRecord(join, side));
  CK(cudaStreamWaitEvent(trunk, join));
  cudaGraph_t graph;
  cudaGraphExec_t exec;
  CK(cudaStreamEndCapture(trunk, &graph));
  CK(cudaGraphInstantiate(&exec, graph));
  CK(cudaGraphLaunch(exec, trunk));
  for (int x : to_host(out, 32)) EQ(x, 7);
  return ok();
}
