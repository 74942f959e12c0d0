// cuda_occupancy.h is NVIDIA's own calculator behind cudaOccupancyMaxActiveBlocksPerMultiprocessor. It takes
// the kernel's preferred carveout into account (cudaOccSMemPerMultiprocessor). Cooperative grids are sized
// from this.
#include <cuda_occupancy.h>
#include <cstdio>

__global__ void kernel(float* p) {
  extern __shared__ float s[];
  s[threadIdx.x] = *p;
  __syncthreads();
  *p = s[0];
}

int main() {
  cudaDeviceProp properties;
  cudaGetDeviceProperties(&properties, 0);
  cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                       static_cast<int>(properties.sharedMemPerBlockOptin));
  int wrong = 0;
  for (int carveout : {-1, 100, 50, 25, 0}) {
    cudaFuncSetAttribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout, carveout);
    cudaFuncAttributes attributes;
    cudaFuncGetAttributes(&attributes, kernel);
    const cudaOccDeviceProp device(properties);
    const cudaOccFuncAttributes function(attributes);
    cudaOccDeviceState state;
    state.carveoutConfig = carveout;
    int differing = 0, all = 0;
    for (int threads = 1; threads <= 1024; threads += 31)
      for (size_t bytes = 0; bytes <= properties.sharedMemPerBlockOptin; bytes += 1000, ++all) {
        cudaOccResult expected;
        if (cudaOccMaxActiveBlocksPerMultiprocessor(&expected, &device, &function, &state, threads, bytes))
          return 2;
        int blocks;
        cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads, bytes);
        if (blocks != expected.activeBlocksPerMultiprocessor && differing++ == 0)
          printf("carveout %d, %d threads, %zu bytes: %d blocks, not %d\n", carveout, threads, bytes, blocks,
                 expected.activeBlocksPerMultiprocessor);
      }
    if (differing) wrong = printf("  %d of %d differ\n", differing, all);
  }
  if (wrong) return 1;
  puts("ok");
}
