// What a card refuses (on the default device, an A100), so that a program would pass here and fail there.
// cuBLAS manual, cublasLtMatmul(): the tables of types; FP8 needs compute capability 8.9 and the "TN" layout.
// cublasLt.h: a leading dimension for the auxiliary output of GELU "must be divisible by 8".
// cuBLAS manual, cublasGemmEx(): its table has no FP8; COMPUTE_32I needs lda and ldb to be multiples of 4.
#include <cublasLt.h>
#include <cublas_v2.h>
#include <cstdio>

void *a, *b, *d;
int wrong;
void refused(const char* what, cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) wrong = printf("accepted: %s\n", what);
}

struct Product {
  cublasLtMatmulDesc_t operation;
  cublasLtMatrixLayout_t in, out;
  Product(cublasComputeType_t compute, cudaDataType scale, cudaDataType from, cudaDataType to) {
    cublasLtMatmulDescCreate(&operation, compute, scale);
    cublasLtMatrixLayoutCreate(&in, from, 16, 16, 16);
    cublasLtMatrixLayoutCreate(&out, to, 16, 16, 16);
  }
  cublasStatus_t run(cublasLtHandle_t lt) const {
    const double scalars[2] = {};
    return cublasLtMatmul(lt, operation, scalars, a, in, b, in, scalars + 1, d, out, d, out, nullptr, nullptr,
                          0, nullptr);
  }
};

int main() {
  cudaMalloc(&a, 1 << 16), cudaMalloc(&b, 1 << 16), cudaMalloc(&d, 1 << 16);
  cublasLtHandle_t lt;
  cublasLtCreate(&lt);
  refused("FP8 on sm_80, and not TN",
          Product(CUBLAS_COMPUTE_32F, CUDA_R_32F, CUDA_R_8F_E4M3, CUDA_R_32F).run(lt));
  refused("COMPUTE_32F with a half scale type",
          Product(CUBLAS_COMPUTE_32F, CUDA_R_16F, CUDA_R_16F, CUDA_R_16F).run(lt));
  refused("COMPUTE_64F with floats", Product(CUBLAS_COMPUTE_64F, CUDA_R_32F, CUDA_R_32F, CUDA_R_32F).run(lt));

  const Product batched(CUBLAS_COMPUTE_32F, CUDA_R_32F, CUDA_R_32F, CUDA_R_32F);
  const int count = 4;
  cublasLtMatrixLayoutSetAttribute(batched.in, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, &count, sizeof count);
  refused("A and B in batches of 4, D of 1", batched.run(lt));

  const Product gelu(CUBLAS_COMPUTE_32F, CUDA_R_32F, CUDA_R_16F, CUDA_R_16F);
  const cublasLtEpilogue_t epilogue = CUBLASLT_EPILOGUE_GELU_AUX;
  const int64_t ld = 17;
  void* aux = static_cast<char*>(d) + 4096;
  cublasLtMatmulDescSetAttribute(gelu.operation, CUBLASLT_MATMUL_DESC_EPILOGUE, &epilogue, sizeof epilogue);
  cublasLtMatmulDescSetAttribute(gelu.operation, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER,
                                 static_cast<const void*>(&aux), sizeof(void*));
  cublasLtMatmulDescSetAttribute(gelu.operation, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, &ld, sizeof ld);
  refused("AUX_LD of 17", gelu.run(lt));

  // Programs choose their fallback by the heuristic, which must agree with the product.
  const Product impossible(CUBLAS_COMPUTE_32F, CUDA_R_32F, CUDA_R_64F, CUDA_R_8I);
  cublasLtMatmulPreference_t preference;
  cublasLtMatmulPreferenceCreate(&preference);
  cublasLtMatmulHeuristicResult_t result;
  int found = 0;
  cublasLtMatmulAlgoGetHeuristic(lt, impossible.operation, impossible.in, impossible.in, impossible.out,
                                 impossible.out, preference, 1, &result, &found);
  if (found) wrong = puts("accepted: an algorithm for doubles into bytes");

  cublasHandle_t handle;
  cublasCreate(&handle);
  const int one = 1, zero = 0;
  refused("GemmEx of bytes with lda 3",
          cublasGemmEx(handle, CUBLAS_OP_N, CUBLAS_OP_N, 3, 3, 3, &one, a, CUDA_R_8I, 3, b, CUDA_R_8I, 3,
                       &zero, d, CUDA_R_32I, 3, CUBLAS_COMPUTE_32I, CUBLAS_GEMM_DEFAULT));
  refused("pointer mode 7", cublasSetPointerMode(handle, static_cast<cublasPointerMode_t>(7)));
  if (wrong) return 1;
  puts("ok");
}
