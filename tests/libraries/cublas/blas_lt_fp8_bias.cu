// cuBLAS manual, cublasLtMatmul(), the table for FP8: with C of CUDA_R_16F and D of CUDA_R_8F_E4M3 the bias
// is CUDA_R_16F. cublasLt.h, CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE: it has D's type but for "FP8 kernels with
// an output type of CUDA_R_32F, CUDA_R_8F_E4M3 or CUDA_R_8F_E5M2".
#include <cublasLt.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <cstdio>

__global__ void chooses_h100() {}

int main() {
  constexpr int n = 16;
  __nv_fp8_e4m3 *a, *d;
  __half *c, *bias;
  cudaMallocManaged(&a, n * n), cudaMallocManaged(&d, n * n), cudaMallocManaged(&c, 2 * n * n),
      cudaMallocManaged(&bias, 2 * n);
  for (int i = 0; i < n * n; ++i) a[i] = __nv_fp8_e4m3(0.5f), c[i] = 0, bias[i % n] = 2;
  cublasLtHandle_t lt;
  cublasLtCreate(&lt);
  cublasLtMatmulDesc_t operation;
  cublasLtMatmulDescCreate(&operation, CUBLAS_COMPUTE_32F, CUDA_R_32F);
  const cublasOperation_t transposed = CUBLAS_OP_T;
  const cublasLtEpilogue_t epilogue = CUBLASLT_EPILOGUE_BIAS;
  cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_TRANSA, &transposed, sizeof transposed);
  cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_EPILOGUE, &epilogue, sizeof epilogue);
  cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER,
                                 static_cast<const void*>(&bias), sizeof(void*));
  cublasLtMatrixLayout_t bytes, halves;
  cublasLtMatrixLayoutCreate(&bytes, CUDA_R_8F_E4M3, n, n, n);
  cublasLtMatrixLayoutCreate(&halves, CUDA_R_16F, n, n, n);
  const float one = 1, zero = 0;
  if (cublasLtMatmul(lt, operation, &one, a, bytes, a, bytes, &zero, c, halves, d, bytes, nullptr, nullptr, 0,
                     nullptr))
    return 2;
  cudaDeviceSynchronize();
  for (int i = 0; i < n * n; ++i)
    if (float(d[i]) != 6) return printf("element %d is %g, not 4 + 2\n", i, float(d[i])), 1;
  puts("ok");
}
