// kind: uninitialized
// Threads past the end of the input leave their slots in shared memory unwritten, and the last block's sum
// takes in every slot.
// After: https://github.com/lattice/quda/pull/276
#include "../../../common/check.h"

__global__ void sum(const int* in, int n, int* out) {
  __shared__ int slot[64];
  int t = threadIdx.x, i = blockIdx.x * 64 + t;
  if (i < n) slot[t] = in[i];
#ifdef FIXED
  else
    slot[t] = 0;
#endif
  __syncthreads();
  if (t < 32) atomicAdd(out, slot[t] + slot[63 - t]);  // FAULT
}

int main() {
  int* out = device_zeros<int>(1);
  sum<<<2, 64>>>(to_device(std::vector<int>(100, 3)), 100, out);
  EQ(to_host(out, 1)[0], 300);
  return ok();
}
