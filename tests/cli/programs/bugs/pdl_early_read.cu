// kind: stream-race
// nvcc: -arch=sm_90
// A kernel that is allowed to start early reads its predecessor's result before it waits for the predecessor.
#include "../../../common/check.h"

__global__ void split(int* bounds) {
  cudaTriggerProgrammaticLaunchCompletion();
  __nanosleep(500000);
  bounds[threadIdx.x] = threadIdx.x + 100;
}
__global__ void merge(const int* bounds, int* out) {
#ifdef FIXED
  cudaGridDependencySynchronize();
#endif
  int first = bounds[threadIdx.x];  // FAULT
  out[threadIdx.x] = first;
  cudaGridDependencySynchronize();
}

int main() {
  int *bounds = device_zeros<int>(32), *out = device_zeros<int>(32);
  cudaLaunchAttribute early{cudaLaunchAttributeProgrammaticStreamSerialization};
  early.val.programmaticStreamSerializationAllowed = 1;
  cudaLaunchConfig_t config{1, 32, 0, nullptr, &early, 1};
  CK(cudaStreamCreate(&config.stream));
  split<<<1, 32, 0, config.stream>>>(bounds);
  CK(cudaLaunchKernelEx(&config, merge, bounds, out));
  auto got = to_host(out, 32);
  for (int i = 0; i < 32; i++) EQ_AT(i, got[i], i + 100);
  return ok();
}
