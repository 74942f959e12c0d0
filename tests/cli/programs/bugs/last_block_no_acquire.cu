// kind: weak-order
// Each block fences its partial sum before it takes a ticket, but the last block has no fence between its
// ticket and its reads of the others' sums.
// After: https://github.com/pytorch/pytorch/pull/128455
#include "../../../common/check.h"

__global__ void total(int* partial, int* tickets, int* out) {
  __shared__ bool last;
  if (threadIdx.x == 0) {
    partial[blockIdx.x] = blockIdx.x + 1;  // AND
    __threadfence();
    last = atomicAdd(tickets, 1) == gridDim.x - 1;
#ifdef FIXED
    __threadfence();
#endif
  }
  __syncthreads();
  if (last && threadIdx.x < gridDim.x) atomicAdd(out, partial[threadIdx.x]);  // FAULT
}

int main() {
  int* out = device_zeros<int>(1);
  total<<<4, 32>>>(device_zeros<int>(4), device_zeros<int>(1), out);
  EQ(to_host(out, 1)[0], 10);
  return ok();
}
