// kind: stream-race
// Memory is allocated in the order of the default stream and used at once in a non-blocking stream, where
// the allocation may not have happened yet.
// After: https://github.com/rapidsai/rmm/issues/2156
#include "../../../common/check.h"

__global__ void number(int* out) {
  out[threadIdx.x] = threadIdx.x;  // FAULT
}

int main() {
  cudaStream_t work;
  CK(cudaStreamCreateWithFlags(&work, cudaStreamNonBlocking));
  int* buffer;
  CK(cudaMallocAsync(&buffer, 256, 0));  // AND
#ifdef FIXED
  CK(cudaStreamSynchronize(0));
#endif
  number<<<1, 64, 0, work>>>(buffer);
  auto got = to_host(buffer, 64);
  for (int i = 0; i < 64; i++) EQ_AT(i, got[i], i);
  CK(cudaFreeAsync(buffer, work));
  CK(cudaStreamSynchronize(work));
  return ok();
}
