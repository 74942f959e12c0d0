// kind: stream-race
// nvcc: --default-stream per-thread
// One host thread launches a producer and another launches its consumer, both in "the" default stream.
// With per-thread default streams these are two streams, and the hand-over on the host does not order them.
// After: https://github.com/NVIDIA/cuda-python/issues/133
#include <future>
#include "../../../common/check.h"

__global__ void decode(int* column) {
  column[threadIdx.x] = threadIdx.x;  // AND
}
__global__ void square(const int* column, int* out) {
  out[threadIdx.x] = column[threadIdx.x] * column[threadIdx.x];  // FAULT
}

int main() {
  int *column = device_zeros<int>(64), *out = device_zeros<int>(64);
  decode<<<1, 64>>>(column);
#ifdef FIXED
  CK(cudaStreamSynchronize(0));
#endif
  std::async(std::launch::async, [&] {
    square<<<1, 64>>>(column, out);
    CK(cudaStreamSynchronize(0));
  }).get();
  auto got = to_host(out, 64);
  for (int i = 0; i < 64; i++) EQ_AT(i, got[i], i * i);
  return ok();
}
