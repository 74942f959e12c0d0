// cuSOLVER's handle, and what its routines have in common.
#pragma once

#include <cusolverDn.h>

#include "libraries/common/blas/lapack.h"

// NOLINTBEGIN(readability-identifier-naming): the header's names
struct cusolverDnContext {
  cudaStream_t stream = nullptr;
  // These only allow what we never do.
  cusolverDeterministicMode_t determinism = CUSOLVER_DETERMINISTIC_RESULTS;
  cusolverMathMode_t math_mode = CUSOLVER_DEFAULT_MATH;
};
// These choose among algorithms, or stop an iteration early. LAPACK always gives the converged, sorted
// result.
struct cusolverDnParams {};
struct syevjInfo {};
struct gesvdjInfo {};
// NOLINTEND(readability-identifier-naming)

namespace softwarp::libs::cusolver {

constexpr Statuses kStatuses = {CUSOLVER_STATUS_INVALID_VALUE, CUSOLVER_STATUS_NOT_SUPPORTED,
                                CUSOLVER_STATUS_NOT_INITIALIZED, CUSOLVER_STATUS_EXECUTION_FAILED,
                                CUSOLVER_STATUS_ALLOC_FAILED};

using Handle = cusolverDnHandle_t;
using Params = cusolverDnParams_t;

// We need none, but a card does. So a program that leaves it out must fail here too.
constexpr int kWorkspace = 32;
void check_workspace(const void* workspace, int64_t size);

void get_version(int* version);
void accept_setting(auto* options, auto... /*values*/) { out(options); }

// There were no sweeps, and they left no residual.
void get_iterations(Handle handle, auto* options, auto* result) {
  context_of(handle);
  out(options);
  out(result) = 0;
}

// A typed routine has the size in its last pointer to int. One with an X has two, for the device and the
// host.
void buffer_size(Handle handle, auto... arguments) {
  context_of(handle);
  int* elements = nullptr;
  std::vector<size_t*> bytes;
  const auto note = [&]<class T>(T argument) {
    if constexpr (std::is_same_v<T, int*>) elements = argument;
    if constexpr (std::is_same_v<T, size_t*>) bytes.push_back(argument);
  };
  (note(arguments), ...);
  if (bytes.empty()) out(elements) = kWorkspace;
  for (size_t* size : bytes) out(size) = size == bytes.front() ? kWorkspace : 0;
}

// `action` gives LAPACK's info, which goes to the device.
void solve(Handle handle, int* info, std::function<int()> action);
void solve_each(Handle handle, int* infos, Count batch, std::function<int(int64_t)> action);

// For a routine with an X, all of whose `types` must be one. Calls visit with a function that gives a pointer
// that type.
void with_types(std::initializer_list<cudaDataType> types, auto visit) {
  require(std::ranges::count(types, *types.begin()) == std::ssize(types));
  with_blas_type(*types.begin(), [&]<class T>(T) {
    visit([]<class Void>(Void* address) {
      return static_cast<std::conditional_t<std::is_const_v<Void>, const T, T>*>(address);
    });
  });
}

// For eigenvalues and singular values, which are real.
template <class T>
RealOf<T>* real_values(const T* /*matrix*/, void* values, cudaDataType type) {
  require(type == type_of<RealOf<T>>());
  return static_cast<RealOf<T>*>(values);
}

inline bool wants_vectors(cusolverEigMode_t mode) {
  return at_most(mode, CUSOLVER_EIG_MODE_VECTOR) == CUSOLVER_EIG_MODE_VECTOR;
}

// LAPACK's iterations may not end on such a matrix, or may end with finite results. `half` is 'L', 'U' or
// 'A'.
template <class T>
bool is_finite(char half, int m, int n, const T* values, int64_t ld) {
  for (int64_t column = 0; column < n; ++column) {
    for (int64_t row = half == 'L' ? column : 0; row < (half == 'U' ? column + 1 : m); ++row) {
      const T value = values[(column * ld) + row];
      if (!std::isfinite(std::real(value)) || !std::isfinite(std::imag(value))) return false;
    }
  }
  return true;
}

template <class T>
void fill_with_nan(int m, int n, T* values, int64_t ld) {
  for (int64_t column = 0; values && column < n; ++column) std::fill_n(values + (column * ld), m, T(NAN));
}

}  // namespace softwarp::libs::cusolver
