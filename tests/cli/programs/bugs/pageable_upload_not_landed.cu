// kind: stream-race
// cudaMemcpy from pageable memory returns once the data is staged, which may be before it is on the device.
// A kernel in a non-blocking stream reads the end of it at once.
// After: https://github.com/ashalliants/ninfer-3090/pull/44
#include "../../../common/check.h"

__global__ void tail(const int* in, int n, int* out) {
  out[threadIdx.x] = in[n - 1 - threadIdx.x];  // FAULT
}

int main() {
  const int n = 1 << 18;
  int *in = device_zeros<int>(n), *out = device_zeros<int>(32);
  cudaStream_t engine;
  CK(cudaStreamCreateWithFlags(&engine, cudaStreamNonBlocking));
  std::vector<int> host(n, 6);
  CK(cudaMemcpy(in, host.data(), n * sizeof(int), cudaMemcpyHostToDevice));  // AND
#ifdef FIXED
  CK(cudaStreamSynchronize(0));
#endif
  tail<<<1, 32, 0, engine>>>(in, n, out);
  for (int x : to_host(out, 32)) EQ(x, 6);
  return ok();
}
