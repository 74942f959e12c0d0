// cuBLAS's handle, its helper functions, and the arguments that all routines have in common.
#pragma once

#include <cblas.h>
#include <cublasLt.h>
#include <cublas_v2.h>

#include <algorithm>
#include <complex>
#include <optional>

#include "libraries/common/calls.h"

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

constexpr cublasStatus_t kOutOfMemory = CUBLAS_STATUS_ALLOC_FAILED;
cublasStatus_t refuse(const char* name);

inline void require(bool condition) { libs::require(condition, CUBLAS_STATUS_INVALID_VALUE); }
[[noreturn]] inline void lack(std::string what) {
  throw Failure{CUBLAS_STATUS_NOT_SUPPORTED, std::move(what)};
}
// For what the manual says that a card does not support.
inline void demand(bool condition, const char* rule, cublasStatus_t otherwise = CUBLAS_STATUS_NOT_SUPPORTED) {
  if (!condition) throw Failure{.status = otherwise, .broken_rule = rule};
}
inline bool is_aligned(const void* address, size_t bytes) {
  return reinterpret_cast<uintptr_t>(address) % bytes == 0;
}
cublasContext& context_of(cublasHandle_t handle);
void run(cublasHandle_t handle, std::function<void()> action, bool waits = false);

// A size or a step, from the 32-bit or the 64-bit form of a function.
struct Count {
  Count(int64_t number);  // NOLINT(google-explicit-constructor)
  operator int() const { return value; }
  int value;
};

// On the host it is read at once, and on the device when its turn comes.
template <class T>
class Scalar {
 public:
  Scalar(cublasHandle_t handle, const T* pointer) : pointer_(pointer) {
    require(pointer != nullptr);
    if (context_of(handle).pointer_mode == CUBLAS_POINTER_MODE_HOST) value_ = *pointer;
  }
  T get() const { return value_ ? *value_ : *reach(pointer_, 1); }

 private:
  const T* pointer_;
  std::optional<T> value_;
};

template <class T>
constexpr bool kIsComplex = !std::is_floating_point_v<T>;

// Holds a number of any type.
using Number = std::complex<double>;

template <class T>
Number to_number(const T& value) {
  if constexpr (requires { value.x; }) {
    return {value.x, value.y};
  } else {
    return value;
  }
}

template <class T>
T from_number(Number value) {
  if constexpr (kIsComplex<T>) {
    using Real = std::conditional_t<sizeof(T) == sizeof(Number), double, float>;
    return {static_cast<Real>(value.real()), static_cast<Real>(value.imag())};
  } else {
    return static_cast<T>(value.real());
  }
}

// OpenBLAS takes a complex number by its address, which must be that of a temporary.
template <class T>
auto pass(const T& value) {
  if constexpr (kIsComplex<T>) {
    return &value;
  } else {
    return value;
  }
}

template <class T>
auto by_type(auto single, auto twice, auto complex, auto twice_complex) {
  constexpr size_t kIndex = (kIsComplex<T> ? 2 : 0) + (sizeof(T) / (kIsComplex<T> ? 16 : 8));
  return std::get<kIndex>(std::tuple(single, twice, complex, twice_complex));
}
#define BLAS(name) by_type<T>(cblas_s##name, cblas_d##name, cblas_c##name, cblas_z##name)
#define REAL_BLAS(name) by_type<T>(cblas_s##name, cblas_d##name, nullptr, nullptr)

CBLAS_TRANSPOSE to_blas(cublasOperation_t operation);
CBLAS_UPLO to_blas(cublasFillMode_t fill);
CBLAS_DIAG to_blas(cublasDiagType_t diagonal);
CBLAS_SIDE to_blas(cublasSideMode_t side);

// Rows and columns as they are stored, for a matrix that has `rows` and `columns` after `operation`.
inline std::pair<int, int> stored_size(cublasOperation_t operation, int rows, int columns) {
  return operation == CUBLAS_OP_N ? std::pair(rows, columns) : std::pair(columns, rows);
}

template <class T>
T* reach_vector(T* first, int count, int step) {
  return std::abs(step) == 1 ? reach(first, count) : reach(first, 1, count, std::abs(step));
}

// Its arguments are checked at the call, and its memory is reached later.
template <class T>
struct Matrix {
  Matrix(T* address, std::pair<int, int> size, int pitch)
      : first(address), rows(size.first), columns(size.second), ld(pitch) {
    require(rows >= 0 && columns >= 0 && ld >= std::max(rows, 1));
  }
  T* get() const { return reach(first, rows, columns, ld); }
  // A matrix whose factor is 0 need not exist.
  T* get_for(auto factor) const { return to_number(factor) == 0.0 ? nullptr : get(); }

  T* first;
  int rows, columns, ld;
};

void create(cublasHandle_t* handle);
void destroy(cublasHandle_t handle);
void get_version(cublasHandle_t handle, int* version);
void get_property(libraryPropertyType property, int* value);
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

template <auto kMember>
void get(cublasHandle_t handle, auto* value) {
  require(value != nullptr);
  *value = context_of(handle).*kMember;
}

void transfer_matrix(Count rows, Count columns, Count size, const void* from, Count from_ld, void* to,
                     Count to_ld, std::optional<cudaStream_t> stream = {});
void transfer_vector(Count n, Count size, const void* from, Count from_step, void* to, Count to_step,
                     std::optional<cudaStream_t> stream = {});

}  // namespace softwarp::libs::cublas
