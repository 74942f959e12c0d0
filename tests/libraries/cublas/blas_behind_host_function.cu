// cuda_runtime_api.h, cudaLaunchHostFunc: a host function blocks later work in its own stream, and may be
// serialized with other host functions. Kernels of other streams, cuBLAS's too, go on. Here one stream is
// gated by the host.
#include <cublas_v2.h>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <thread>

std::atomic<bool> is_open, gave_up;
void gate(void*) {
  for (int i = 0; i < 500 && !is_open; ++i) std::this_thread::sleep_for(std::chrono::milliseconds(10));
  gave_up = !is_open;  // without this limit the program would hang
}

int main() {
  float *x, two = 2;
  cudaMalloc(&x, 4);
  cudaStream_t gated, other;
  cudaStreamCreateWithFlags(&gated, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking);
  cublasHandle_t handle;
  cublasCreate(&handle);
  cublasSetStream(handle, other);
  cublasSscal(handle, 1, &two, x, 1);  // loads the kernel
  cudaDeviceSynchronize();
  cudaLaunchHostFunc(gated, gate, nullptr);
  cublasSscal(handle, 1, &two, x, 1);
  cudaStreamSynchronize(other);
  is_open = true;
  cudaDeviceSynchronize();
  if (gave_up) return puts("cuBLAS waited for a host function of another stream"), 1;
  puts("ok");
}
