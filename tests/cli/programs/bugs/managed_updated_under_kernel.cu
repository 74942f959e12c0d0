// kind: host-race
// The host sets the next step's factor in managed memory while this step's kernel may still read it.
// After: https://github.com/roastduck/FreeTensor/pull/331
#include "../../../common/check.h"

__global__ void scale(const int* factor, int* out) {
  out[threadIdx.x] = *factor * threadIdx.x;  // AND
}

int main() {
  int *factor, *out = device_zeros<int>(64);
  CK(cudaMallocManaged(&factor, sizeof(int)));
  *factor = 2;
  scale<<<1, 32>>>(factor, out);
#ifdef FIXED
  CK(cudaDeviceSynchronize());
#endif
  *factor = 3;  // FAULT
  scale<<<1, 32>>>(factor, out + 32);
  auto got = to_host(out, 64);
  for (int i = 0; i < 64; i++) EQ_AT(i, got[i], (2 + i / 32) * (i % 32));
  return ok();
}
