// A card does not see the host's floating-point state. Linking with -ffast-math (or -Ofast) sets FTZ and DAZ
// in MXCSR, which new threads inherit (POSIX, pthread_create). Doubles on a card always keep subnormals (PTX
// ISA 9.7.3; Programming Guide, "Floating-Point Standard").
#include <cublas_v2.h>
#include <cstdio>
#include <cstring>

int main() {
  unsigned long long bits = 0x0000000000001000, result;  // a subnormal
  double *x, two = 2;
  cudaMalloc(&x, 8);
  cudaMemcpy(x, &bits, 8, cudaMemcpyHostToDevice);
  cublasHandle_t handle;
  cublasCreate(&handle);
  if (cublasDscal(handle, 1, &two, x, 1)) return 2;
  cudaMemcpy(&result, x, 8, cudaMemcpyDeviceToHost);
  if (result != 2 * bits) return printf("twice the subnormal %#llx is %#llx\n", bits, result), 1;
  puts("ok");
}
