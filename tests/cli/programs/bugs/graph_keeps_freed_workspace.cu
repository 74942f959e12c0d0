// kind: use-after-free
// A workspace grows by being freed and allocated anew. A graph captured earlier still has the old address.
// After: https://github.com/flashinfer-ai/flashinfer/issues/4398
#include "../../../common/check.h"

__global__ void flip(int* workspace, int* out) {
  workspace[threadIdx.x] = threadIdx.x;  // FAULT
  __syncthreads();
  out[threadIdx.x] = workspace[31 - threadIdx.x];
}

int main() {
  int *out = device_zeros<int>(32), *workspace;
  CK(cudaMalloc(&workspace, 128));
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t exec;
  CK(cudaStreamCreate(&stream));
  CK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  flip<<<1, 32, 0, stream>>>(workspace, out);
  CK(cudaStreamEndCapture(stream, &graph));
  CK(cudaGraphInstantiate(&exec, graph));
  CK(cudaGraphLaunch(exec, stream));
  CK(cudaStreamSynchronize(stream));
#ifndef FIXED
  CK(cudaFree(workspace));
#endif
  CK(cudaMalloc(&workspace, 256));
  CK(cudaGraphLaunch(exec, stream));
  auto got = to_host(out, 32);
  for (int i = 0; i < 32; i++) EQ_AT(i, got[i], 31 - i);
  return ok();
}
