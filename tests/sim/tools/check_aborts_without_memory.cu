// The device's data fits under the limit, and the checker's shadow may not. That is an error, never an abort.
#include <sys/resource.h>
#include <cstdio>
#include <cstdlib>
#include <cstring>
__global__ void fill(int* p, size_t n) {
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) p[i] = 1;
}
int main() {
  const rlimit limit = {200 << 20, 200 << 20};
  setrlimit(RLIMIT_DATA, &limit);
  const size_t bytes = 128 << 20;
  int* p;
  if (cudaMalloc(&p, bytes) != cudaSuccess) return puts("cudaMalloc failed"), 1;
  fill<<<4, 256>>>(p, bytes / 4);
  const cudaError_t error = cudaDeviceSynchronize();
  if (error != cudaSuccess && error != cudaErrorLaunchFailure) return printf("error %d\n", error), 1;
  puts("ok");
}
