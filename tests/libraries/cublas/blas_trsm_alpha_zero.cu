// cuBLAS manual, cublas<t>trsm(): "if alpha == 0 then A is not referenced and B does not have to be a valid
// input".
#include <cublas_v2.h>
#include <cstdio>

int main() {
  float *b, zero = 0, result;
  cudaMalloc(&b, 16);
  cudaMemset(b, 0xff, 16);
  cublasHandle_t handle;
  cublasCreate(&handle);
  cublasStrsm(handle, CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N, CUBLAS_DIAG_UNIT, 2, 2, &zero,
              nullptr, 2, b, 2);
  const cudaError_t error = cudaMemcpy(&result, b, 4, cudaMemcpyDeviceToHost);
  if (error || result != 0) return printf("%s\n", cudaGetErrorName(error)), 1;
  puts("ok");
}
