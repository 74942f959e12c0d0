// cuBLAS's routines of levels 1 and 2.
#pragma once

#include "libraries/cublas/sums.h"

namespace softwarp::libs::cublas {

// A result for the host is there when the call returns.
template <class T, class Compute>
void give(cublasHandle_t handle, T* result, Compute compute) {
  require(result != nullptr);
  const bool is_on_host = context_of(handle).pointer_mode == CUBLAS_POINTER_MODE_HOST;
  run(handle, [=] { *(is_on_host ? result : reach(result, 1)) = compute(); }, is_on_host);
}

template <class T>
void axpy(cublasHandle_t handle, Count n, const T* alpha, const T* x, Count incx, T* y, Count incy) {
  if (n > 0)
    run(handle, [=, a = Scalar(handle, alpha)] {
      BLAS(axpy)(n, pass(a.get()), reach_vector(x, n, incx), incx, reach_vector(y, n, incy), incy);
    });
}

template <class Factor, class T>
void scal(cublasHandle_t handle, Count n, const Factor* alpha, T* x, Count incx) {
  if (n <= 0 || incx <= 0) return;
  run(handle, [=, a = Scalar(handle, alpha)] {
    if constexpr (std::is_same_v<Factor, T>) {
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
      total += to_number(sum);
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

template <class T>
void rot(cublasHandle_t handle, Count n, T* x, Count incx, T* y, Count incy, const T* c, const T* s) {
  if (n <= 0) return;
  run(handle, [=, cosine = Scalar(handle, c), sine = Scalar(handle, s)] {
    REAL_BLAS(rot)(n, reach_vector(x, n, incx), incx, reach_vector(y, n, incy), incy, cosine.get(),
                   sine.get());
  });
}

template <class T>
void gemv(cublasHandle_t handle, cublasOperation_t operation, Count m, Count n, const T* alpha,
          const T* first, Count lda, const T* x, Count incx, const T* beta, T* y, Count incy) {
  require(incx != 0 && incy != 0);
  const std::pair<int, int> lengths = stored_size(operation, m, n);
  run(handle, [=, how = to_blas(operation), matrix = Matrix(first, {m, n}, lda), a = Scalar(handle, alpha),
               b = Scalar(handle, beta)] {
    if (m == 0 || n == 0) return;
    const auto [results, terms] = lengths;
    const Vector out(y, results, incy);
    const T* values = matrix.get_for(a.get());
    const Vector in(x, values ? terms : 0, incx);
    if (in.size <= kTermsInBlock)
      return BLAS(gemv)(CblasColMajor, how, m, n, pass(a.get()), values, lda, in.start, incx, pass(b.get()),
                        out.start, incy);
    const auto block = [&](int64_t from, int count, T* sums) {
      const auto [rows, columns] = stored_size(operation, out.size, count);
      BLAS(gemv)(CblasColMajor, how, rows, columns, pass(from_number<T>(1)),
                 values + (how == CblasNoTrans ? from * lda : from), lda, in.part(from, count), incx,
                 pass(T{}), sums, 1);
    };
    sum_in_blocks<T>(terms, results, to_number(a.get()), to_number(b.get()), block,
                     [&](int64_t i) -> T& { return *out.part(i, 1); });
  });
}

template <bool kConjugates, class T>
void ger(cublasHandle_t handle, Count m, Count n, const T* alpha, const T* x, Count incx, const T* y,
         Count incy, T* first, Count lda) {
  require(incx != 0 && incy != 0);
  run(handle, [=, matrix = Matrix(first, {m, n}, lda), a = Scalar(handle, alpha)] {
    by_type<T>(cblas_sger, cblas_dger, kConjugates ? cblas_cgerc : cblas_cgeru,
               kConjugates ? cblas_zgerc : cblas_zgeru)(CblasColMajor, m, n, pass(a.get()),
                                                        reach_vector(x, m, incx), incx,
                                                        reach_vector(y, n, incy), incy, matrix.get(), lda);
  });
}

template <class T>
void symv(cublasHandle_t handle, cublasFillMode_t fill, Count n, const T* alpha, const T* first, Count lda,
          const T* x, Count incx, const T* beta, T* y, Count incy) {
  require(incx != 0 && incy != 0);
  run(handle, [=, half = to_blas(fill), matrix = Matrix(first, {n, n}, lda), a = Scalar(handle, alpha),
               b = Scalar(handle, beta)] {
    REAL_BLAS(symv)(CblasColMajor, half, n, a.get(), matrix.get_for(a.get()), lda, reach_vector(x, n, incx),
                    incx, b.get(), reach_vector(y, n, incy), incy);
  });
}

template <class T>
void syr(cublasHandle_t handle, cublasFillMode_t fill, Count n, const T* alpha, const T* x, Count incx,
         T* first, Count lda) {
  require(incx != 0);
  run(handle, [=, half = to_blas(fill), matrix = Matrix(first, {n, n}, lda), a = Scalar(handle, alpha)] {
    REAL_BLAS(syr)(CblasColMajor, half, n, a.get(), reach_vector(x, n, incx), incx, matrix.get(), lda);
  });
}

template <bool kSolves, class T>
void triangular_vector(cublasHandle_t handle, cublasFillMode_t fill, cublasOperation_t operation,
                       cublasDiagType_t diagonal, Count n, const T* first, Count lda, T* x, Count incx) {
  require(incx != 0);
  run(handle, [=, half = to_blas(fill), how = to_blas(operation), unit = to_blas(diagonal),
               matrix = Matrix(first, {n, n}, lda)] {
    (kSolves ? BLAS(trsv) : BLAS(trmv))(CblasColMajor, half, how, unit, n, matrix.get(), lda,
                                        reach_vector(x, n, incx), incx);
  });
}

}  // namespace softwarp::libs::cublas
