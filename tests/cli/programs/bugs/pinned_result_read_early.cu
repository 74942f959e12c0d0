// kind: host-race
// The host reads a count from pinned memory without waiting for the copy that brings it. The pause stands
// for other host work, and usually hides the bug.
// After: https://github.com/vllm-project/vllm/pull/36013
#include <unistd.h>
#include "../../../common/check.h"

__global__ void accept(int* count) { atomicAdd(count, threadIdx.x % 2); }

int main() {
  int *count = device_zeros<int>(1), *mirror;
  cudaStream_t stream;
  cudaEvent_t arrived;
  CK(cudaMallocHost(&mirror, sizeof(int)));
  CK(cudaStreamCreate(&stream));
  CK(cudaEventCreateWithFlags(&arrived, cudaEventDisableTiming));
  *mirror = 0;
  accept<<<1, 32, 0, stream>>>(count);
  CK(cudaMemcpyAsync(mirror, count, sizeof(int), cudaMemcpyDeviceToHost, stream));  // AND
  CK(cudaEventRecord(arrived, stream));
  usleep(100000);
#ifdef FIXED
  CK(cudaEventSynchronize(arrived));
#endif
  int accepted = *mirror;  // FAULT
  CK(cudaDeviceSynchronize());
  EQ(accepted, 16);
  return ok();
}
