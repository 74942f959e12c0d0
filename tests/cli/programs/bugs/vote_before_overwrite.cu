// kind: race
// Lanes read their neighbours' slots, vote on something else, and overwrite their own.
#include "../../../common/check.h"

__global__ void rotate(int* out) {
  __shared__ int slots[32];
  slots[threadIdx.x] = static_cast<int>(threadIdx.x);
  __syncwarp();
  const int next = slots[(threadIdx.x + 1) % 32];  // AND
  if (!__any_sync(~0U, threadIdx.x == 3)) return;
#ifdef FIXED
  __syncwarp();
#endif
  slots[threadIdx.x] = next;  // FAULT
  __syncwarp();
  out[threadIdx.x] = slots[31 - threadIdx.x];
}

int main() {
  int* out = device_zeros<int>(32);
  rotate<<<1, 32>>>(out);
  EQ(to_host(out, 32)[1], 31);
  return ok();
}
