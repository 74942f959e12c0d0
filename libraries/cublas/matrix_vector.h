// cuBLAS's routines of level 2, on a matrix and vectors.
#pragma once

#include "libraries/common/blas/sums.h"
#include "libraries/cublas/handle.h"

namespace softwarp::libs::cublas {

// A triangle, column after column with no gaps.
template <class T>
T* reach_packed(T* first, int64_t n) {
  return reach(first, n * (n + 1) / 2);
}

// For work that is running, with the matrix in host memory. It is null if alpha is 0.
template <class T>
void multiply_vector(cublasOperation_t operation, int m, int n, T alpha, const T* values, int lda,
                     Vector<const T> in, T beta, Vector<T> out) {
  const CBLAS_TRANSPOSE how = to_blas(operation);
  if (in.size <= kTermsInBlock)
    return BLAS(gemv)(CblasColMajor, how, m, n, pass(alpha), values, lda, in.start, in.step, pass(beta),
                      out.start, out.step);
  const auto block = [&](int64_t from, int count, T* sums) {
    const auto [rows, columns] = stored_size(operation, out.size, count);
    BLAS(gemv)(CblasColMajor, how, rows, columns, pass(T(1)),
               values + (how == CblasNoTrans ? from * lda : from), lda, in.part(from, count), in.step,
               pass(T{}), sums, 1);
  };
  sum_in_blocks<T>(in.size, out.size, alpha, beta, block, [&](int64_t i) -> T& { return out[i]; });
}

// `operands` gives the addresses of A, x and y for one of the batch.
template <class T>
void gemv_each(cublasHandle_t handle, cublasOperation_t operation, Count m, Count n, const T* alpha,
               Count lda, Count incx, const T* beta, Count incy, Count batch, auto operands) {
  require(incx != 0 && incy != 0 && batch >= 0 && m >= 0 && n >= 0 && lda >= std::max<int>(m, 1));
  to_blas(operation);
  run(handle, [=, a = Scalar(handle, alpha), b = Scalar(handle, beta)] {
    const auto [results, terms] = stored_size(operation, m, n);
    for (int64_t i = 0; m > 0 && n > 0 && i < batch; ++i) {
      const auto [first, x, y] = operands(i);
      const T* values = Matrix(first, {m, n}, lda).get_for(a.get());
      multiply_vector(operation, m, n, a.get(), values, lda, Vector(x, values ? terms : 0, incx), b.get(),
                      Vector(y, results, incy));
    }
  });
}

template <class T>
void gemv(cublasHandle_t handle, cublasOperation_t operation, Count m, Count n, const T* alpha, const T* a,
          Count lda, int64_t stride_a, const T* x, Count incx, int64_t stride_x, const T* beta, T* y,
          Count incy, int64_t stride_y, Count batch) {
  gemv_each(handle, operation, m, n, alpha, lda, incx, beta, incy, batch, [=](int64_t i) {
    return std::tuple(a + (i * stride_a), x + (i * stride_x), y + (i * stride_y));
  });
}

template <class T>
void gemv(cublasHandle_t handle, cublasOperation_t operation, Count m, Count n, const T* alpha, const T* a,
          Count lda, const T* x, Count incx, const T* beta, T* y, Count incy) {
  gemv(handle, operation, m, n, alpha, a, lda, 0, x, incx, 0, beta, y, incy, 0, 1);
}

template <class T>
void gemv(cublasHandle_t handle, cublasOperation_t operation, Count m, Count n, const T* alpha,
          const T* const* a, Count lda, const T* const* x, Count incx, const T* beta, T* const* y, Count incy,
          Count batch) {
  gemv_each(handle, operation, m, n, alpha, lda, incx, beta, incy, batch,
            [=](int64_t i) { return std::tuple(*reach(a + i, 1), *reach(x + i, 1), *reach(y + i, 1)); });
}

template <class T>
void gbmv(cublasHandle_t handle, cublasOperation_t operation, Count m, Count n, Count below, Count above,
          const T* alpha, const T* first, Count lda, const T* x, Count incx, const T* beta, T* y,
          Count incy) {
  require(incx != 0 && incy != 0 && m >= 0 && below >= 0 && above >= 0);
  run(handle, [=, how = to_blas(operation), band = Matrix(first, {below + above + 1, n}, lda),
               a = Scalar(handle, alpha), b = Scalar(handle, beta)] {
    const auto [results, terms] = stored_size(operation, m, n);
    BLAS(gbmv)(CblasColMajor, how, m, n, below, above, pass(a.get()), band.get(), lda,
               reach_vector(x, terms, incx), incx, pass(b.get()), reach_vector(y, results, incy), incy);
  });
}

template <bool kConjugates, class T>
void ger(cublasHandle_t handle, Count m, Count n, const T* alpha, const T* x, Count incx, const T* y,
         Count incy, T* first, Count lda) {
  require(incx != 0 && incy != 0);
  run(handle, [=, matrix = Matrix(first, {m, n}, lda), a = Scalar(handle, alpha)] {
    (kConjugates ? BLAS_OF(ger, gerc) : BLAS_OF(ger, geru))(
        CblasColMajor, m, n, pass(a.get()), reach_vector(x, m, incx), incx, reach_vector(y, n, incy), incy,
        matrix.get(), lda);
  });
}

// ---- Real symmetric and complex Hermitian matrices: whole, banded and packed.

template <class T>
void hemv(cublasHandle_t handle, cublasFillMode_t fill, Count n, const T* alpha, const T* first, Count lda,
          const T* x, Count incx, const T* beta, T* y, Count incy) {
  require(incx != 0 && incy != 0);
  run(handle, [=, half = to_blas(fill), matrix = Matrix(first, {n, n}, lda), a = Scalar(handle, alpha),
               b = Scalar(handle, beta)] {
    BLAS_OF(symv, hemv)(CblasColMajor, half, n, pass(a.get()), matrix.get_for(a.get()), lda,
                        reach_vector(x, n, incx), incx, pass(b.get()), reach_vector(y, n, incy), incy);
  });
}

template <class T>
void hbmv(cublasHandle_t handle, cublasFillMode_t fill, Count n, Count k, const T* alpha, const T* first,
          Count lda, const T* x, Count incx, const T* beta, T* y, Count incy) {
  require(incx != 0 && incy != 0 && k >= 0);
  run(handle, [=, half = to_blas(fill), band = Matrix(first, {k + 1, n}, lda), a = Scalar(handle, alpha),
               b = Scalar(handle, beta)] {
    BLAS_OF(sbmv, hbmv)(CblasColMajor, half, n, k, pass(a.get()), band.get(), lda, reach_vector(x, n, incx),
                        incx, pass(b.get()), reach_vector(y, n, incy), incy);
  });
}

template <class T>
void hpmv(cublasHandle_t handle, cublasFillMode_t fill, Count n, const T* alpha, const T* packed, const T* x,
          Count incx, const T* beta, T* y, Count incy) {
  require(incx != 0 && incy != 0 && n >= 0);
  run(handle, [=, half = to_blas(fill), a = Scalar(handle, alpha), b = Scalar(handle, beta)] {
    BLAS_OF(spmv, hpmv)(CblasColMajor, half, n, pass(a.get()), reach_packed(packed, n),
                        reach_vector(x, n, incx), incx, pass(b.get()), reach_vector(y, n, incy), incy);
  });
}

template <class T>
void her(cublasHandle_t handle, cublasFillMode_t fill, Count n, const RealOf<T>* alpha, const T* x,
         Count incx, T* first, Count lda) {
  require(incx != 0);
  run(handle, [=, half = to_blas(fill), matrix = Matrix(first, {n, n}, lda), a = Scalar(handle, alpha)] {
    BLAS_OF(syr, her)(CblasColMajor, half, n, a.get(), reach_vector(x, n, incx), incx, matrix.get(), lda);
  });
}

template <class T>
void hpr(cublasHandle_t handle, cublasFillMode_t fill, Count n, const RealOf<T>* alpha, const T* x,
         Count incx, T* packed) {
  require(incx != 0 && n >= 0);
  run(handle, [=, half = to_blas(fill), a = Scalar(handle, alpha)] {
    BLAS_OF(spr, hpr)(CblasColMajor, half, n, a.get(), reach_vector(x, n, incx), incx,
                      reach_packed(packed, n));
  });
}

template <class T>
void her2(cublasHandle_t handle, cublasFillMode_t fill, Count n, const T* alpha, const T* x, Count incx,
          const T* y, Count incy, T* first, Count lda) {
  require(incx != 0 && incy != 0);
  run(handle, [=, half = to_blas(fill), matrix = Matrix(first, {n, n}, lda), a = Scalar(handle, alpha)] {
    BLAS_OF(syr2, her2)(CblasColMajor, half, n, pass(a.get()), reach_vector(x, n, incx), incx,
                        reach_vector(y, n, incy), incy, matrix.get(), lda);
  });
}

template <class T>
void hpr2(cublasHandle_t handle, cublasFillMode_t fill, Count n, const T* alpha, const T* x, Count incx,
          const T* y, Count incy, T* packed) {
  require(incx != 0 && incy != 0 && n >= 0);
  run(handle, [=, half = to_blas(fill), a = Scalar(handle, alpha)] {
    BLAS_OF(spr2, hpr2)(CblasColMajor, half, n, pass(a.get()), reach_vector(x, n, incx), incx,
                        reach_vector(y, n, incy), incy, reach_packed(packed, n));
  });
}

// ---- Complex symmetric matrices, which BLAS has only at level 3. There a vector is a matrix of one column.

template <class T>
std::vector<std::remove_const_t<T>> gathered(T* first, int count, int step) {
  std::vector<std::remove_const_t<T>> values(count);
  BLAS(copy)(count, reach_vector(first, count, step), step, values.data(), 1);
  return values;
}

template <class T>
void symv(cublasHandle_t handle, cublasFillMode_t fill, Count n, const T* alpha, const T* first, Count lda,
          const T* x, Count incx, const T* beta, T* y, Count incy) {
  require(incx != 0 && incy != 0);
  run(handle, [=, half = to_blas(fill), matrix = Matrix(first, {n, n}, lda), a = Scalar(handle, alpha),
               b = Scalar(handle, beta)] {
    if (n == 0) return;
    std::vector<T> sums = gathered(y, n, incy);
    BLAS(symm)(CblasColMajor, CblasLeft, half, n, 1, pass(a.get()), matrix.get_for(a.get()), lda,
               gathered(x, n, incx).data(), n, pass(b.get()), sums.data(), n);
    BLAS(copy)(n, sums.data(), 1, reach_vector(y, n, incy), incy);
  });
}

template <class T>
void syr(cublasHandle_t handle, cublasFillMode_t fill, Count n, const T* alpha, const T* x, Count incx,
         T* first, Count lda) {
  require(incx != 0);
  run(handle, [=, half = to_blas(fill), matrix = Matrix(first, {n, n}, lda), a = Scalar(handle, alpha)] {
    if (n > 0)
      BLAS(syrk)(CblasColMajor, half, CblasNoTrans, n, 1, pass(a.get()), gathered(x, n, incx).data(), n,
                 pass(T(1)), matrix.get(), lda);
  });
}

template <class T>
void syr2(cublasHandle_t handle, cublasFillMode_t fill, Count n, const T* alpha, const T* x, Count incx,
          const T* y, Count incy, T* first, Count lda) {
  require(incx != 0 && incy != 0);
  run(handle, [=, half = to_blas(fill), matrix = Matrix(first, {n, n}, lda), a = Scalar(handle, alpha)] {
    if (n > 0)
      BLAS(syr2k)(CblasColMajor, half, CblasNoTrans, n, 1, pass(a.get()), gathered(x, n, incx).data(), n,
                  gathered(y, n, incy).data(), n, pass(T(1)), matrix.get(), lda);
  });
}

// ---- Triangular matrices: whole, banded and packed.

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

template <bool kSolves, class T>
void triangular_vector(cublasHandle_t handle, cublasFillMode_t fill, cublasOperation_t operation,
                       cublasDiagType_t diagonal, Count n, Count k, const T* first, Count lda, T* x,
                       Count incx) {
  require(incx != 0 && k >= 0);
  run(handle, [=, half = to_blas(fill), how = to_blas(operation), unit = to_blas(diagonal),
               band = Matrix(first, {k + 1, n}, lda)] {
    (kSolves ? BLAS(tbsv) : BLAS(tbmv))(CblasColMajor, half, how, unit, n, k, band.get(), lda,
                                        reach_vector(x, n, incx), incx);
  });
}

template <bool kSolves, class T>
void triangular_vector(cublasHandle_t handle, cublasFillMode_t fill, cublasOperation_t operation,
                       cublasDiagType_t diagonal, Count n, const T* packed, T* x, Count incx) {
  require(incx != 0 && n >= 0);
  run(handle, [=, half = to_blas(fill), how = to_blas(operation), unit = to_blas(diagonal)] {
    (kSolves ? BLAS(tpsv) : BLAS(tpmv))(CblasColMajor, half, how, unit, n, reach_packed(packed, n),
                                        reach_vector(x, n, incx), incx);
  });
}

}  // namespace softwarp::libs::cublas
