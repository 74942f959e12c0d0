// Which products a card takes, from the tables under cublasLtMatmul and cublasGemmEx in the cuBLAS manual.
#pragma once

#include "libraries/cublas/gemm.h"

namespace softwarp::libs::cublas {

inline bool is_fp8(cudaDataType type) { return type == CUDA_R_8F_E4M3 || type == CUDA_R_8F_E5M2; }

// The plain one of those that differ only in what they allow. Old programs pass a data type.
cublasComputeType_t family_of(cublasComputeType_t compute);

cudaDataType default_bias_type(const Product& product);

// Throws Failure. Null addresses pass, so this also serves before the matrices exist.
void check(const Product& product);

}  // namespace softwarp::libs::cublas
