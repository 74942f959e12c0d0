#include "libraries/cublas/handle.h"

namespace softwarp::libs::cublas {

void destroy(cublasHandle_t handle) {
  delete &context_of(handle);
  softwarp_library_synchronize();  // as the manual promises
}

void set_workspace(cublasHandle_t handle, void* workspace, size_t /*size*/) {
  context_of(handle);
  require(is_aligned(workspace, kWorkspaceAlignment));
}

bool is_valid(cublasMath_t mode) {
  return static_cast<unsigned>(mode & ~(CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION |
                                        CUBLAS_FP64_EMULATED_FIXEDPOINT_MATH)) <=
         CUBLAS_FP32_EMULATED_BF16X9_MATH;
}

void get_version(cublasHandle_t /*handle*/, int* version) {
  require(version != nullptr);
  *version = CUBLAS_VERSION;
}

void transfer_matrix(Count rows, Count columns, Count size, const void* from, Count from_ld, void* to,
                     Count to_ld, std::optional<cudaStream_t> stream) {
  require(rows >= 0 && columns >= 0 && size > 0 && from_ld > 0 && to_ld > 0);
  const auto operand = [&](const void* address, uint64_t ld) {
    return LibraryOperand{address, static_cast<uint64_t>(rows) * size, static_cast<uint64_t>(columns),
                          ld * size, false};
  };
  const std::array ends = {operand(to, to_ld), operand(from, from_ld)};
  libs::require(
      softwarp_library_copy(&ends.front(), &ends.back(), stream.value_or(nullptr), stream.has_value()) == 0,
      CUBLAS_STATUS_MAPPING_ERROR);
}

void transfer_vector(Count n, Count size, const void* from, Count from_step, void* to, Count to_step,
                     std::optional<cudaStream_t> stream) {
  if (from_step == 1 && to_step == 1)
    return transfer_matrix(n, 1, size, from, from_step, to, to_step, stream);
  transfer_matrix(1, n, size, from, from_step, to, to_step, stream);
}

}  // namespace softwarp::libs::cublas

extern "C" {

const char* cublasGetStatusName(cublasStatus_t status) {
  switch (status) {
#define STATUS_NAME(name) \
  case CUBLAS_STATUS_##name: return "CUBLAS_STATUS_" #name
    STATUS_NAME(SUCCESS);
    STATUS_NAME(NOT_INITIALIZED);
    STATUS_NAME(ALLOC_FAILED);
    STATUS_NAME(INVALID_VALUE);
    STATUS_NAME(ARCH_MISMATCH);
    STATUS_NAME(MAPPING_ERROR);
    STATUS_NAME(EXECUTION_FAILED);
    STATUS_NAME(INTERNAL_ERROR);
    STATUS_NAME(NOT_SUPPORTED);
    STATUS_NAME(LICENSE_ERROR);
#undef STATUS_NAME
  }
  return "an unknown status";
}

const char* cublasGetStatusString(cublasStatus_t status) { return cublasGetStatusName(status); }
const char* cublasLtGetStatusName(cublasStatus_t status) { return cublasGetStatusName(status); }
const char* cublasLtGetStatusString(cublasStatus_t status) { return cublasGetStatusName(status); }
size_t cublasGetCudartVersion() { return CUDART_VERSION; }
size_t cublasLtGetCudartVersion() { return CUDART_VERSION; }
size_t cublasLtGetVersion() { return CUBLAS_VERSION; }

}  // extern "C"
