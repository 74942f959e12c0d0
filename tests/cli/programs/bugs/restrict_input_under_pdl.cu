// kind: stream-race
// nvcc: -arch=sm_90
// An input is const and __restrict__, so it is loaded as read-only for the kernel's whole life. The kernel
// may start while its predecessor still writes that input, and its wait does not apply to such a load.
// After: https://github.com/ggml-org/llama.cpp/pull/24030
#include "../../../common/check.h"

#ifdef FIXED
#define RESTRICT
#else
#define RESTRICT __restrict__
#endif

__global__ void embed(int* x) {
  cudaTriggerProgrammaticLaunchCompletion();
  x[threadIdx.x] = 7;  // AND
}
__global__ void scale(const int* RESTRICT x, int* RESTRICT out) {
  cudaGridDependencySynchronize();
  out[threadIdx.x] = 3 * x[threadIdx.x];  // FAULT
}

int main() {
  int *x = device_zeros<int>(32), *out = device_zeros<int>(32);
  cudaLaunchAttribute early{cudaLaunchAttributeProgrammaticStreamSerialization};
  early.val.programmaticStreamSerializationAllowed = 1;
  cudaLaunchConfig_t config{1, 32, 0, nullptr, &early, 1};
  CK(cudaStreamCreate(&config.stream));
  embed<<<1, 32, 0, config.stream>>>(x);
  CK(cudaLaunchKernelEx(&config, scale, x, out));
  for (int y : to_host(out, 32)) EQ(y, 21);
  return ok();
}
