// Things that must not pass for a success. The argument chooses one.
#include <cassert>
#include <string>

#include <curand.h>

#include "../../common/check.h"

__global__ void demand_even() { assert(threadIdx.x % 2 == 0); }

__global__ void touch_pages(char* bytes, size_t count) {
  for (size_t i = ((blockIdx.x * blockDim.x) + threadIdx.x) * 4096UL; i < count;
       i += gridDim.x * blockDim.x * 4096UL)
    bytes[i] = 1;
}

int main(int /*count*/, char** arguments) {
  const std::string what = arguments[1];
  constexpr size_t kBytes = 2UL << 30;
  char* bytes = nullptr;
  CK(cudaMalloc(&bytes, kBytes));
  if (what == "assert") demand_even<<<1, 4>>>();
  if (what == "kernel") touch_pages<<<64, 128>>>(bytes, kBytes);
  if (what == "memset") cudaMemset(bytes, 1, kBytes);
  if (what == "poisson") {
    curandGenerator_t generator = nullptr;
    curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT);
    curandGeneratePoisson(generator, reinterpret_cast<unsigned*>(bytes), 16, 4.0);
  }
  std::puts(cudaGetErrorName(cudaDeviceSynchronize()));
  cudaFree(bytes);
}
