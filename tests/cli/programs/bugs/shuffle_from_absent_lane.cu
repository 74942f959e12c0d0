// kind: sync-mask
// A block of 52 threads sums with shuffles. In its short last warp some lanes add values from lanes that do
// not exist.
// After: https://github.com/flashinfer-ai/flashinfer/pull/3880
#include "../../../common/check.h"

__global__ void sum(const int* in, int* out) {
  int lane = threadIdx.x % 32, lanes = min(32, blockDim.x - (threadIdx.x - lane));
  u32 mask = ~0u >> (32 - lanes);
  int total = in[threadIdx.x];
  for (int step = 16; step; step /= 2) {
#ifdef FIXED
    int other = __shfl_sync(mask, total, min(lane + step, lanes - 1));
    if (lane + step < lanes) total += other;
#else
    total += __shfl_down_sync(mask, total, step);  // FAULT
#endif
  }
  if (lane == 0) atomicAdd(out, total);
}

int main() {
  int* out = device_zeros<int>(1);
  sum<<<1, 52>>>(to_device(std::vector<int>(52, 1)), out);
  EQ(to_host(out, 1)[0], 52);
  return ok();
}
