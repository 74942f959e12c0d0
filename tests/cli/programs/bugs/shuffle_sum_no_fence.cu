// kind: race
// Lanes fill a list in shared memory and read each other's entries after a sum made with shuffles.
// Shuffles order no memory.
// After: https://github.com/ikawrakow/ik_llama.cpp/pull/2502
#include "../../../common/check.h"

__global__ void rank(const int* in, int* out) {
  __shared__ int list[32];
  int sum = in[threadIdx.x];
  list[threadIdx.x] = sum;  // AND
  for (int step = 16; step; step /= 2) sum += __shfl_xor_sync(~0u, sum, step);
#ifdef FIXED
  __syncwarp();
#endif
  out[threadIdx.x] = sum + list[(threadIdx.x + 5) % 32];  // FAULT
}

int main() {
  int* out = device_zeros<int>(32);
  rank<<<1, 32>>>(to_device(std::vector<int>(32, 2)), out);
  for (int x : to_host(out, 32)) EQ(x, 66);
  return ok();
}
