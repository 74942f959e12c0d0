// cuBLAS manual, 2.4.2 cublasDestroy(): it "will implicitly call cudaDeviceSynchronize()".
// So managed memory holds the product once it returns.
#include <cublas_v2.h>
#include <cstdio>

int main() {
  constexpr int n = 1024;
  float *a, *c, one = 1, zero = 0;
  cudaMallocManaged(&a, n * n * sizeof(float));
  cudaMallocManaged(&c, n * n * sizeof(float));
  for (int i = 0; i < n * n; ++i) a[i] = 1, c[i] = -1;
  cublasHandle_t handle;
  cublasCreate(&handle);
  if (cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, a, n, a, n, &zero, c, n)) return 2;
  if (cublasDestroy(handle)) return 2;
  const float last = c[n * n - 1];
  if (last != n) return printf("the last element is %g, not %d\n", last, n), 1;
  puts("ok");
}
