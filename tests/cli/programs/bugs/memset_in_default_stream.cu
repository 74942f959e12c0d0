// kind: stream-race
// Counters are cleared with cudaMemset, which returns early and runs in the default stream. A kernel in a
// non-blocking stream adds to them without waiting.
// After: https://github.com/alpaka-group/alpaka/issues/851
#include "../../../common/check.h"

__global__ void tally(int* bins) {
  atomicAdd(&bins[threadIdx.x % 8], 1);  // FAULT
}

int main() {
  int* bins = to_device(std::vector<int>(8, 99));
  cudaStream_t work;
  CK(cudaStreamCreateWithFlags(&work, cudaStreamNonBlocking));
  CK(cudaMemset(bins, 0, 8 * sizeof(int)));  // AND
#ifdef FIXED
  CK(cudaStreamSynchronize(0));
#endif
  tally<<<1, 64, 0, work>>>(bins);
  for (int x : to_host(bins, 8)) EQ(x, 8);
  return ok();
}
