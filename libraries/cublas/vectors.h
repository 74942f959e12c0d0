// cuBLAS's routines of level 1, on vectors.
#pragma once

#include "libraries/common/blas/sums.h"
#include "libraries/cublas/handle.h"

namespace softwarp::libs::cublas {

// A result for the host is there when the call returns.
template <class T, class Compute>
void give(cublasHandle_t handle, T* result, Compute compute) {
  require(result != nullptr);
  if (has_host_scalars(handle)) return enqueue_and_wait(handle->stream, [=] { *result = compute(); });
  run(handle, [=] { *reach(result, 1) = compute(); });
}

template <class T>
void axpy(cublasHandle_t handle, Count n, const T* alpha, const T* x, Count incx, T* y, Count incy) {
  if (n > 0)
    run(handle, [=, a = Scalar(handle, alpha)] {
      BLAS(axpy)(n, pass(a.get()), reach_vector(x, n, incx), incx, reach_vector(y, n, incy), incy);
    });
}

template <class Alpha, class T>
void scal(cublasHandle_t handle, Count n, const Alpha* alpha, T* x, Count incx) {
  if (n <= 0 || incx <= 0) return;
  run(handle, [=, a = Scalar(handle, alpha)] {
    if constexpr (std::is_same_v<Alpha, T>) {
      BLAS(scal)(n, pass(a.get()), reach_vector(x, n, incx), incx);
    } else {
      by_type<T>(nullptr, nullptr, cblas_csscal, cblas_zdscal)(n, a.get(), reach_vector(x, n, incx), incx);
    }
  });
}

template <class T>
void copy(cublasHandle_t handle, Count n, const T* x, Count incx, T* y, Count incy) {
  if (n > 0)
    run(handle, [=] { BLAS(copy)(n, reach_vector(x, n, incx), incx, reach_vector(y, n, incy), incy); });
}

template <class T>
void swap(cublasHandle_t handle, Count n, T* x, Count incx, T* y, Count incy) {
  if (n > 0)
    run(handle, [=] { BLAS(swap)(n, reach_vector(x, n, incx), incx, reach_vector(y, n, incy), incy); });
}

template <bool kConjugates, class T>
void dot(cublasHandle_t handle, Count n, const T* x, Count incx, const T* y, Count incy, T* result) {
  give(handle, result, [=] {
    if (n <= 0) return T{};
    const Vector left(x, n, incx);
    const Vector right(y, n, incy);
    Number total = 0;
    for_each_block(n, [&](int64_t first, int count) {
      T sum{};
      if constexpr (kIsComplex<T>) {
        by_type<T>(nullptr, nullptr, kConjugates ? cblas_cdotc_sub : cblas_cdotu_sub,
                   kConjugates ? cblas_zdotc_sub : cblas_zdotu_sub)(count, left.part(first, count), incx,
                                                                    right.part(first, count), incy, &sum);
      } else {
        sum = REAL_BLAS(dot)(count, left.part(first, count), incx, right.part(first, count), incy);
      }
      total += Number(sum);
    });
    return from_number<T>(total);
  });
}

// To one number, which is 0 for an empty vector.
template <class T, class Result>
void reduce(cublasHandle_t handle, Count n, const T* x, Count incx, Result* result, auto routine) {
  give(handle, result,
       [=] { return n <= 0 || incx <= 0 ? 0 : static_cast<Result>(routine(Vector(x, n, incx))); });
}

auto in_blocks(auto routine, auto join) {
  return [=](const auto& vector) {
    double total = 0;
    for_each_block(vector.size, [&](int64_t first, int count) {
      total = join(total, routine(count, vector.part(first, count), vector.step));
    });
    return total;
  };
}

template <class T>
void nrm2(cublasHandle_t handle, Count n, const T* x, Count incx, auto* result) {
  reduce(handle, n, x, incx, result,
         in_blocks(by_type<T>(cblas_snrm2, cblas_dnrm2, cblas_scnrm2, cblas_dznrm2),
                   [](double a, double b) { return std::hypot(a, b); }));
}

template <class T>
void asum(cublasHandle_t handle, Count n, const T* x, Count incx, auto* result) {
  reduce(handle, n, x, incx, result,
         in_blocks(by_type<T>(cblas_sasum, cblas_dasum, cblas_scasum, cblas_dzasum), std::plus<double>()));
}

// cuBLAS counts from 1, as Fortran does.
template <bool kLargest, class T>
void extreme(cublasHandle_t handle, Count n, const T* x, Count incx, auto* result) {
  const auto routine = kLargest ? by_type<T>(cblas_isamax, cblas_idamax, cblas_icamax, cblas_izamax)
                                : by_type<T>(cblas_isamin, cblas_idamin, cblas_icamin, cblas_izamin);
  reduce(handle, n, x, incx, result, [=](const auto& vector) { return routine(n, vector.start, incx) + 1; });
}

template <class T, class Sine>
void rot(cublasHandle_t handle, Count n, T* x, Count incx, T* y, Count incy, const RealOf<T>* c,
         const Sine* s) {
  if (n <= 0) return;
  run(handle, [=, cosine = Scalar(handle, c), sine = Scalar(handle, s)] {
    const Vector first(x, n, incx);
    const Vector second(y, n, incy);
    const RealOf<T> own = cosine.get();
    const Sine other = sine.get();
    for (int i = 0; i < n; ++i) {
      const T old = std::exchange(first[i], (own * first[i]) + (other * second[i]));
      second[i] = (own * second[i]) - (conjugate(other) * old);
    }
  });
}

// For routines on a few numbers. `action` gets a function that finds them, on the host or on the device.
void on_scalars(cublasHandle_t handle, auto action) {
  if (has_host_scalars(handle)) return action([](auto* address, int /*count*/) { return &out(address); });
  run(handle, [=] { action([](auto* address, int count) { return reach(address, count); }); });
}

template <class T>
void rotg(cublasHandle_t handle, T* a, T* b, RealOf<T>* c, T* s) {
  on_scalars(handle, [=](auto find) { BLAS(rotg)(find(a, 1), find(b, 1), find(c, 1), find(s, 1)); });
}

constexpr int kRotationWords = 5;

template <class T>
void rotmg(cublasHandle_t handle, T* d1, T* d2, T* x, const T* y, T* rotation) {
  on_scalars(handle, [=](auto find) {
    REAL_BLAS(rotmg)(find(d1, 1), find(d2, 1), find(x, 1), *find(y, 1), find(rotation, kRotationWords));
  });
}

template <class T>
void rotm(cublasHandle_t handle, Count n, T* x, Count incx, T* y, Count incy, const T* rotation) {
  if (n <= 0) return;
  std::vector<T> on_host;
  if (has_host_scalars(handle)) on_host.assign(&out(rotation), rotation + kRotationWords);
  run(handle, [=] {
    REAL_BLAS(rotm)(n, reach_vector(x, n, incx), incx, reach_vector(y, n, incy), incy,
                    on_host.empty() ? reach(rotation, kRotationWords) : on_host.data());
  });
}

}  // namespace softwarp::libs::cublas
