// kind: stream-race
// nvcc: -arch=sm_90
// In a kernel that may start early only the second warp waits for the predecessor. The first warp also loads
// something that the predecessor writes.
// After: https://github.com/flashinfer-ai/flashinfer/pull/4685
#include "../../../common/check.h"

__global__ void prepare(int* a, int* b) {
  cudaTriggerProgrammaticLaunchCompletion();
  a[threadIdx.x] = 3;  // AND
  b[threadIdx.x] = 5;
}
__global__ void multiply(int* a, int* b, int* out) {
  __shared__ int left[32], right[32];
  int lane = threadIdx.x % 32;
  if (threadIdx.x < 32) {
#ifdef FIXED
    cudaGridDependencySynchronize();
#endif
    left[lane] = a[lane];  // FAULT
  } else {
    cudaGridDependencySynchronize();
    right[31 - lane] = b[lane] + 1;
  }
  __syncthreads();
  if (threadIdx.x < 32) out[lane] = left[31 - lane] * right[lane];
}

int main() {
  int *a = device_zeros<int>(32), *b = device_zeros<int>(32), *out = device_zeros<int>(32);
  cudaLaunchAttribute early{cudaLaunchAttributeProgrammaticStreamSerialization};
  early.val.programmaticStreamSerializationAllowed = 1;
  cudaLaunchConfig_t config{1, 64, 0, nullptr, &early, 1};
  CK(cudaStreamCreate(&config.stream));
  prepare<<<1, 32, 0, config.stream>>>(a, b);
  CK(cudaLaunchKernelEx(&config, multiply, a, b, out));
  for (int x : to_host(out, 32)) EQ(x, 18);
  return ok();
}
