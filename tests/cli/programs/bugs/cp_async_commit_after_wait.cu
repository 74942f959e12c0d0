// kind: unfinished-copy
// nvcc: -arch=sm_80
// The loop waits before it commits the next tile's copy, so the wait does not cover that copy, and the next
// round reads a tile that may not have arrived.
// After: https://github.com/csarofeen/pytorch/issues/2463
#include <cuda_pipeline.h>
#include "../../../common/check.h"

__global__ void sum(const int* in, int* out) {
  __shared__ int tile[3][32];
  int t = threadIdx.x, total = 0;
  __pipeline_memcpy_async(&tile[0][t], in + t, 4);
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
  for (int k = 0; k < 3; k++) {
    if (k < 2) __pipeline_memcpy_async(&tile[k + 1][t], in + 32 * (k + 1) + t, 4);  // AND
    total += tile[k][31 - t];                                                       // FAULT
#ifdef FIXED
    __pipeline_commit();
    __pipeline_wait_prior(0);
#else
    __pipeline_wait_prior(0);
    __pipeline_commit();
#endif
    __syncthreads();
  }
  out[t] = total;
}

int main() {
  int* out = device_zeros<int>(32);
  sum<<<1, 32>>>(to_device(std::vector<int>(96, 5)), out);
  for (int x : to_host(out, 32)) EQ(x, 15);
  return ok();
}
