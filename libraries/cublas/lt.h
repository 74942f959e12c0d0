// cuBLASLt: descriptors, and the product that they describe.
#pragma once

#include <cstring>
#include <span>

#include "libraries/cublas/handle.h"

namespace softwarp::libs::cublas {

// A program may keep a descriptor in storage of its own, so ours lie within the opaque structures.
void initialize(cublasLtMatmulDesc_t storage, size_t size, cublasComputeType_t compute,
                cudaDataType scalar_type);
void initialize(cublasLtMatrixLayout_t storage, size_t size, cudaDataType type, uint64_t rows,
                uint64_t columns, int64_t ld);
void initialize(cublasLtMatmulPreference_t storage, size_t size);

// The bytes of one attribute.
std::span<std::byte> attribute_of(cublasLtMatmulDesc_t descriptor, cublasLtMatmulDescAttributes_t attribute);
std::span<std::byte> attribute_of(cublasLtMatrixLayout_t descriptor,
                                  cublasLtMatrixLayoutAttribute_t attribute);
std::span<std::byte> attribute_of(cublasLtMatmulPreference_t descriptor,
                                  cublasLtMatmulPreferenceAttributes_t attribute);

std::span<std::byte> attribute_of(const cublasLtMatmulAlgo_t* algorithm,
                                  cublasLtMatmulAlgoConfigAttributes_t attribute);

template <class Opaque>
void create_descriptor(Opaque** descriptor, auto... arguments) {
  require(descriptor != nullptr);
  auto storage = std::make_unique<Opaque>();
  initialize(storage.get(), sizeof(Opaque), arguments...);
  *descriptor = storage.release();
}

void set_attribute(auto* descriptor, auto attribute, const void* value, size_t size) {
  const std::span<std::byte> bytes = attribute_of(descriptor, attribute);
  require(value && size == bytes.size());
  std::memcpy(bytes.data(), value, size);
}

void get_attribute(auto* descriptor, auto attribute, void* value, size_t size, size_t* written) {
  const std::span<std::byte> bytes = attribute_of(descriptor, attribute);
  require(size == 0 ? written != nullptr : value && size == bytes.size());
  if (size != 0) std::memcpy(value, bytes.data(), size);
  if (written) *written = bytes.size();
}

// Any cuBLAS handle serves as one of these.
inline void create_lt(cublasLtHandle_t* handle) { create_handle(reinterpret_cast<cublasHandle_t*>(handle)); }
inline void destroy(cublasLtHandle_t handle) { destroy(reinterpret_cast<cublasHandle_t>(handle)); }

// There is one algorithm, and it needs no workspace.
void find_algorithm(cublasLtHandle_t handle, cublasLtMatmulDesc_t operation, cublasLtMatrixLayout_t a,
                    cublasLtMatrixLayout_t b, cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
                    cublasLtMatmulPreference_t preference, int wanted,
                    cublasLtMatmulHeuristicResult_t* results, int* count);
void list_algorithms(cublasLtHandle_t handle, cublasComputeType_t, cudaDataType, cudaDataType, cudaDataType,
                     cudaDataType, cudaDataType, int wanted, int* ids, int* count);
void initialize_algorithm(cublasLtHandle_t handle, cublasComputeType_t, cudaDataType, cudaDataType,
                          cudaDataType, cudaDataType, cudaDataType, int id, cublasLtMatmulAlgo_t* algorithm);
void check_algorithm(cublasLtHandle_t handle, cublasLtMatmulDesc_t operation, cublasLtMatrixLayout_t a,
                     cublasLtMatrixLayout_t b, cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
                     const cublasLtMatmulAlgo_t* algorithm, cublasLtMatmulHeuristicResult_t* result);
void matmul(cublasLtHandle_t handle, cublasLtMatmulDesc_t operation, const void* alpha, const void* a,
            cublasLtMatrixLayout_t a_layout, const void* b, cublasLtMatrixLayout_t b_layout, const void* beta,
            const void* c, cublasLtMatrixLayout_t c_layout, void* d, cublasLtMatrixLayout_t d_layout,
            const cublasLtMatmulAlgo_t* algorithm, void* workspace, size_t workspace_size,
            cudaStream_t stream);

}  // namespace softwarp::libs::cublas
