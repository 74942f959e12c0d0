// kind: out-of-bounds
// There is one slot for each of four warps, but all 32 lanes of the last stage read one. Most of them land
// in the next shared array.
// After: https://github.com/xlite-dev/LeetCUDA/pull/419
#include "../../../common/check.h"

__global__ void peak(const int* in, int* out) {
  __shared__ int best[4], row[128];
  int t = threadIdx.x, x = in[t];
  for (int step = 16; step; step /= 2) x = max(x, __shfl_xor_sync(~0u, x, step));
  if (t % 32 == 0) best[t / 32] = x;
  row[t] = in[t] * 100;
  __syncthreads();
#ifdef FIXED
  x = t % 32 < 4 ? best[t % 32] : 0;
#else
  x = best[t % 32];  // FAULT
#endif
  for (int step = 16; step; step /= 2) x = max(x, __shfl_xor_sync(~0u, x, step));
  out[t] = row[127 - t] / x;
}

int main() {
  int* out = device_zeros<int>(128);
  peak<<<1, 128>>>(to_device(std::vector<int>(128, 2)), out);
  for (int x : to_host(out, 128)) EQ(x, 100);
  return ok();
}
