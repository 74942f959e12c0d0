// kind: race
// Only the first and the last block of a large grid write one word, each its own value.
#include "../../../common/check.h"

__global__ void mark(int* out) {
  out[1 + (blockIdx.x * blockDim.x) + threadIdx.x] = 1;
#ifdef FIXED
  const int value = 5;
#else
  const int value = static_cast<int>(blockIdx.x);
#endif
  if (threadIdx.x == 0 && blockIdx.x % (gridDim.x - 1) == 0) out[0] = value;  // FAULT
}

int main() {
  int* out = device_zeros<int>(1 + (256 * 256));
  mark<<<256, 256>>>(out);
  EQ(to_host(out, 1)[0], 5);
  return ok();
}
