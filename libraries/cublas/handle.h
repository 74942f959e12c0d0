// cuBLAS's handle, its helper functions, and the arguments that all routines have in common.
#pragma once

#include <cublasLt.h>

#include <optional>

#include "libraries/common/blas/blas.h"

// NOLINTNEXTLINE(readability-identifier-naming): the header's name for it
struct cublasContext {
  cudaStream_t stream = nullptr;
  cublasPointerMode_t pointer_mode = CUBLAS_POINTER_MODE_HOST;
  // These only allow what we never do.
  cublasMath_t math_mode = CUBLAS_DEFAULT_MATH;
  cublasAtomicsMode_t atomics_mode = CUBLAS_ATOMICS_NOT_ALLOWED;
  int sm_count_target = 0;
};

namespace softwarp::libs::cublas {

constexpr Statuses kStatuses = {CUBLAS_STATUS_INVALID_VALUE, CUBLAS_STATUS_NOT_SUPPORTED,
                                CUBLAS_STATUS_NOT_INITIALIZED, CUBLAS_STATUS_EXECUTION_FAILED,
                                CUBLAS_STATUS_ALLOC_FAILED};

inline void run(cublasHandle_t handle, std::function<void()> action) {
  enqueue(context_of(handle).stream, std::move(action));
}

inline bool has_host_scalars(cublasHandle_t handle) {
  return context_of(handle).pointer_mode == CUBLAS_POINTER_MODE_HOST;
}

template <class T>
struct Scalar {
  Scalar(cublasHandle_t handle, const T* pointer) : factor(pointer, type_of<T>(), has_host_scalars(handle)) {}
  T get() const { return from_number<T>(factor.get()); }

  Factor factor;
};

// A vector as BLAS takes it: with a negative step, its first element is the last in memory. For work that is
// running.
template <class T>
struct Vector {
  Vector(T* address, int count, int distance)
      : start(std::abs(distance) == 1 ? reach(address, count) : reach(address, 1, count, std::abs(distance))),
        size(count),
        step(distance) {}
  T* part(int64_t first, int count) const {
    return start + (step >= 0 ? first * step : (first + count - size) * step);
  }
  T& operator[](int64_t index) const { return *part(index, 1); }

  T* start;
  int size, step;
};

template <class T>
T* reach_vector(T* first, int count, int step) {
  return Vector(first, count, step).start;
}

void destroy(cublasHandle_t handle);
void get_version(cublasHandle_t handle, int* version);
// We need none, but a card does.
constexpr size_t kWorkspaceAlignment = 256;
void set_workspace(cublasHandle_t handle, void* workspace, size_t size);

bool is_valid(cublasMath_t mode);
inline bool is_valid(cublasPointerMode_t mode) {
  return static_cast<unsigned>(mode) <= CUBLAS_POINTER_MODE_DEVICE;
}
inline bool is_valid(cublasAtomicsMode_t mode) {
  return static_cast<unsigned>(mode) <= CUBLAS_ATOMICS_ALLOWED;
}
inline bool is_valid(int sm_count) { return sm_count >= 0; }
inline bool is_valid(cudaStream_t /*checked when it is used*/) { return true; }

template <auto kMember>
void set(cublasHandle_t handle, auto value) {
  cublasContext& context = context_of(handle);
  require(is_valid(value));
  context.*kMember = value;
}

void transfer_matrix(Count rows, Count columns, Count size, const void* from, Count from_ld, void* to,
                     Count to_ld, std::optional<cudaStream_t> stream = {});
void transfer_vector(Count n, Count size, const void* from, Count from_step, void* to, Count to_step,
                     std::optional<cudaStream_t> stream = {});

}  // namespace softwarp::libs::cublas
