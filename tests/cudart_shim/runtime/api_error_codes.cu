// Bad calls return an error and leave the device usable; the last error is per host thread and is
// cleared only by reading it. A kernel that traps (on purpose, at the end) makes its error stick.
#include <thread>
#include "../../common/check.h"

__global__ void count(int* n) {
  if (threadIdx.x == 0) atomicAdd(n, 1);
}
__global__ void use_shared(int* n, int last) {
  extern __shared__ volatile char dynamic[];
  dynamic[last] = 1;
  *n += dynamic[last];
}
__global__ void die() { __trap(); }

// Releases of the runtime differ in which of these two codes a refused launch gives.
bool launch_refused() {
  cudaError_t e = cudaGetLastError();
  return e == cudaErrorInvalidConfiguration || e == cudaErrorInvalidValue;
}

int main() {
  int devices = 0, *n = device_zeros<int>(1);
  void* p = nullptr;
  CK(cudaGetDeviceCount(&devices));
  EQ(cudaSetDevice(devices), cudaErrorInvalidDevice);
  EQ(cudaPeekAtLastError(), cudaErrorInvalidDevice);
  CK(cudaFree(nullptr));  // a good call does not clear it
  std::thread([] { CK(cudaGetLastError()); }).join();
  EQ(cudaGetLastError(), cudaErrorInvalidDevice);
  CK(cudaGetLastError());

  EQ(cudaMalloc(&p, 1ull << 50), cudaErrorMemoryAllocation);
  EQ(cudaMemcpy(n, &devices, sizeof(int), (cudaMemcpyKind)7), cudaErrorInvalidMemcpyDirection);
  EQ(cudaGetLastError(), cudaErrorInvalidMemcpyDirection);
  EQ(std::strcmp(cudaGetErrorName(cudaErrorMemoryAllocation), "cudaErrorMemoryAllocation"), 0);

  count<<<1, 1025>>>(n);
  EQ(launch_refused(), true);
  count<<<1, dim3(1, 1, 65)>>>(n);
  EQ(launch_refused(), true);
  count<<<dim3(1, 65536), 1>>>(n);
  EQ(launch_refused(), true);
  count<<<0, 1>>>(n);
  EQ(launch_refused(), true);
  count<<<1, 1024>>>(n);
  EQ(to_host(n, 1)[0], 1);

  // More than 48 KiB of dynamic shared memory has to be asked for.
  const int bytes = 60 * 1024;
  use_shared<<<1, 1, bytes>>>(n, bytes - 1);
  EQ(launch_refused(), true);
  CK(cudaFuncSetAttribute(use_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
  use_shared<<<1, 1, bytes>>>(n, bytes - 1);
  EQ(to_host(n, 1)[0], 2);

  die<<<1, 1>>>();
  cudaError_t sticky = cudaDeviceSynchronize();
  EQ(sticky != cudaSuccess, true);
  (void)cudaGetLastError();
  EQ(cudaDeviceSynchronize(), sticky);
  EQ(cudaMalloc(&p, 16), sticky);
  return ok();
}
