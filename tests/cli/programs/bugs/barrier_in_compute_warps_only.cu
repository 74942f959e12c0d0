// kind: divergent-barrier
// Only the compute warps reach a __syncthreads. The helper warp is still alive, and waits at another one.
// After: https://github.com/ggml-org/llama.cpp/pull/13469
#include "../../../common/check.h"

__global__ void combine(int workers, int* out) {
  __shared__ int part[64], merged[64];
  int t = threadIdx.x;
#ifdef FIXED
  if (t < workers) part[t] = t;
  __syncthreads();
  if (t < workers) merged[t] = part[t] + part[63 - t];
#else
  if (t < workers) {
    part[t] = t;
    __syncthreads();  // FAULT
    merged[t] = part[t] + part[63 - t];
  }
#endif
  __syncthreads();
  out[t] = merged[t % 64];
}

int main() {
  int* out = device_zeros<int>(96);
  combine<<<1, 96>>>(64, out);
  for (int x : to_host(out, 96)) EQ(x, 63);
  return ok();
}
