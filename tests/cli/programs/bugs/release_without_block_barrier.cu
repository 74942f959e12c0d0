// kind: race
// Thread 0 announces its block's counts with a release, but no barrier comes first, so the release does not
// cover what the other threads added.
// After: https://github.com/flashinfer-ai/flashinfer/pull/5251
#include <cuda/atomic>
#include "../../../common/check.h"

__global__ void select_round(int* bins, int* arrivals, int* out) {
  cuda::atomic_ref<int, cuda::thread_scope_device> arrived(*arrivals);
  atomicAdd(&bins[threadIdx.x], 1);  // AND
#ifdef FIXED
  __syncthreads();
#endif
  if (threadIdx.x == 0) {
    arrived.fetch_add(1, cuda::memory_order_release);
    while (arrived.load(cuda::memory_order_acquire) < gridDim.x) {
    }
  }
  __syncthreads();
  out[blockIdx.x * 64 + threadIdx.x] = bins[threadIdx.x];  // FAULT
}

int main() {
  int *bins = device_zeros<int>(64), *arrivals = device_zeros<int>(1), *out = device_zeros<int>(128);
  void* arguments[] = {&bins, &arrivals, &out};
  CK(cudaLaunchCooperativeKernel((void*)select_round, 2, 64, arguments));
  for (int x : to_host(out, 128)) EQ(x, 2);
  return ok();
}
