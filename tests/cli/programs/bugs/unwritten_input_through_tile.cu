// kind: uninitialized
// Input that nothing wrote goes through shared memory. The finding names the first read, and not the tile.
#include "../../../common/check.h"

__global__ void reverse(const int* in, int* out) {
  __shared__ int tile[64];
  tile[threadIdx.x] = in[threadIdx.x];  // FAULT
  __syncthreads();
  out[threadIdx.x] = tile[63 - threadIdx.x];  // AND
}

int main() {
  int* in = nullptr;
  CK(cudaMalloc(&in, 256));
#ifdef FIXED
  CK(cudaMemset(in, 0, 256));
#endif
  int* out = device_zeros<int>(64);
  reverse<<<1, 64>>>(in, out);
  EQ(to_host(out, 1)[0], 0);
  return ok();
}
