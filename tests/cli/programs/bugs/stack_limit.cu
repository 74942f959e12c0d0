// kind: fault
// Recursion needs over 50 KiB of stack for a thread, and the program leaves cudaLimitStackSize at its 1 KiB.
#include "../../../common/check.h"

__device__ __noinline__ int walk(int depth, int pick) {
  volatile int scratch[64];
  for (int i = 0; i < 64; i++) scratch[i] = depth + i;
  int below = depth ? walk(depth - 1, pick) : 0;  // FAULT
  return below + scratch[pick];
}
__global__ void start(int* out, int depth) { out[threadIdx.x] = walk(depth, threadIdx.x); }

int main() {
#ifdef FIXED
  CK(cudaDeviceSetLimit(cudaLimitStackSize, 80 << 10));
#endif
  int* out = device_zeros<int>(32);
  start<<<1, 32>>>(out, 200);
  auto got = to_host(out, 32);
  for (int i = 0; i < 32; i++) EQ_AT(i, got[i], 200 * 201 / 2 + 201 * i);
  return ok();
}
