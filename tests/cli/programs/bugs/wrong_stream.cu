// kind: stream-race
// One step of a chain is launched in another non-blocking stream, and nothing orders it with the next step.
#include "../../../common/check.h"

__global__ void quantise(const int* in, int* mid) {
  int i = blockIdx.x * 128 + threadIdx.x;
  mid[i] = in[i] / 4;
}
__global__ void expand(const int* mid, int* out) {
  int i = blockIdx.x * 128 + threadIdx.x;
  out[i] = mid[i] * 4;  // FAULT
}

int main() {
  const int n = 1024;
  std::vector<int> host(n);
  for (int i = 0; i < n; i++) host[i] = i + 4;
  int *in = to_device(host), *mid = device_zeros<int>(n), *out = device_zeros<int>(n);
  cudaStream_t current, pooled;
  CK(cudaStreamCreateWithFlags(&current, cudaStreamNonBlocking));
  CK(cudaStreamCreateWithFlags(&pooled, cudaStreamNonBlocking));
#ifdef FIXED
  pooled = current;
#endif
  quantise<<<n / 128, 128, 0, pooled>>>(in, mid);
  expand<<<n / 128, 128, 0, current>>>(mid, out);
  auto got = to_host(out, n);
  for (int i = 0; i < n; i++) EQ_AT(i, got[i], (i + 4) & ~3);
  return ok();
}
