// kind: host-race
// One pinned staging buffer is refilled while the asynchronous copy of its first contents may still read it.
#include "../../../common/check.h"

int main() {
  const int n = 512;
  int *staging, *keys = device_zeros<int>(n), *values = device_zeros<int>(n);
  cudaStream_t stream;
  CK(cudaStreamCreate(&stream));
  CK(cudaMallocHost(&staging, n * sizeof(int)));
  for (int i = 0; i < n; i++) staging[i] = 1;
  CK(cudaMemcpyAsync(keys, staging, n * sizeof(int), cudaMemcpyHostToDevice, stream));
#ifdef FIXED
  CK(cudaStreamSynchronize(stream));
#endif
  for (int i = 0; i < n; i++) staging[i] = 2;  // FAULT
  CK(cudaMemcpyAsync(values, staging, n * sizeof(int), cudaMemcpyHostToDevice, stream));
  for (int x : to_host(keys, n)) EQ(x, 1);
  for (int x : to_host(values, n)) EQ(x, 2);
  return ok();
}
