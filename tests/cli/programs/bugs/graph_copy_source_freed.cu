// kind: use-after-free
// A captured copy keeps the address of its host source, which is freed before the graph is launched.
// After: https://github.com/pytorch/pytorch/pull/172156
#include "../../../common/check.h"

int main() {
  int *shape = device_zeros<int>(16), *staging;
  CK(cudaMallocHost(&staging, 16 * sizeof(int)));
  for (int i = 0; i < 16; i++) staging[i] = i + 1;
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t exec;
  CK(cudaStreamCreate(&stream));
  CK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  CK(cudaMemcpyAsync(shape, staging, 16 * sizeof(int), cudaMemcpyHostToDevice, stream));  // AND
  CK(cudaStreamEndCapture(stream, &graph));
  CK(cudaGraphInstantiate(&exec, graph));
#ifndef FIXED
  CK(cudaFreeHost(staging));  // FAULT
#endif
  CK(cudaGraphLaunch(exec, stream));
  auto got = to_host(shape, 16);
  for (int i = 0; i < 16; i++) EQ_AT(i, got[i], i + 1);
  return ok();
}
