// cuBLAS's routines of level 3 and its extensions, but for GEMM.
#pragma once

#include "libraries/cublas/handle.h"

namespace softwarp::libs::cublas {

template <class T>
void syrk(cublasHandle_t handle, cublasFillMode_t fill, cublasOperation_t operation, Count n, Count k,
          const T* alpha, const T* first, Count lda, const T* beta, T* result, Count ldc) {
  require(!kIsComplex<T> || operation != CUBLAS_OP_C);
  run(handle, [=, half = to_blas(fill), how = to_blas(operation),
               in = Matrix(first, stored_size(operation, n, k), lda), out = Matrix(result, {n, n}, ldc),
               a = Scalar(handle, alpha), b = Scalar(handle, beta)] {
    BLAS(syrk)(CblasColMajor, half, how, n, k, pass(a.get()), in.get_for(a.get()), lda, pass(b.get()),
               out.get(), ldc);
  });
}

template <class T>
void symm(cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t fill, Count m, Count n,
          const T* alpha, const T* first, Count lda, const T* second, Count ldb, const T* beta, T* result,
          Count ldc) {
  const int order = side == CUBLAS_SIDE_LEFT ? m : n;
  run(handle, [=, where = to_blas(side), half = to_blas(fill), square = Matrix(first, {order, order}, lda),
               other = Matrix(second, {m, n}, ldb), out = Matrix(result, {m, n}, ldc),
               a = Scalar(handle, alpha), b = Scalar(handle, beta)] {
    BLAS(symm)(CblasColMajor, where, half, m, n, pass(a.get()), square.get_for(a.get()), lda,
               other.get_for(a.get()), ldb, pass(b.get()), out.get(), ldc);
  });
}

template <class T>
void trsm(cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t fill, cublasOperation_t operation,
          cublasDiagType_t diagonal, Count m, Count n, const T* alpha, const T* first, Count lda, T* result,
          Count ldb) {
  const int order = side == CUBLAS_SIDE_LEFT ? m : n;
  run(handle, [=, where = to_blas(side), half = to_blas(fill), how = to_blas(operation),
               unit = to_blas(diagonal), square = Matrix(first, {order, order}, lda),
               out = Matrix(result, {m, n}, ldb), a = Scalar(handle, alpha)] {
    BLAS(trsm)(CblasColMajor, where, half, how, unit, m, n, pass(a.get()), square.get_for(a.get()), lda,
               out.get(), ldb);
  });
}

template <class T>
void geam(cublasHandle_t handle, cublasOperation_t first_operation, cublasOperation_t second_operation,
          Count m, Count n, const T* alpha, const T* first, Count lda, const T* beta, const T* second,
          Count ldb, T* result, Count ldc) {
  struct Term {
    Scalar<T> factor;
    Matrix<const T> matrix;
    bool is_transposed;

    auto reader() const {
      const T by = factor.get();
      return [this, by, values = matrix.get_for(by)](int64_t row, int64_t column) {
        return values ? by * values[is_transposed ? (row * matrix.ld) + column : (column * matrix.ld) + row]
                      : 0;
      };
    }
  };
  const Term a{{handle, alpha},
               {first, stored_size(first_operation, m, n), lda},
               to_blas(first_operation) != CblasNoTrans};
  const Term b{{handle, beta},
               {second, stored_size(second_operation, m, n), ldb},
               to_blas(second_operation) != CblasNoTrans};
  require((first != result || (!a.is_transposed && lda == ldc)) &&
          (second != result || (!b.is_transposed && ldb == ldc)));
  run(handle, [=, out = Matrix(result, {m, n}, ldc)] {
    const auto left = a.reader();
    const auto right = b.reader();
    T* sums = out.get();
    for (int64_t column = 0; column < n; ++column) {
      for (int64_t row = 0; row < m; ++row)
        sums[(column * ldc) + row] = left(row, column) + right(row, column);
    }
  });
}

// LAPACK has no form without pivoting. Gives the number of the first zero pivot, or 0.
template <class T>
int factor(int n, T* values, int64_t ld, int* pivots) {
  int singular = 0;
  for (int step = 0; step < n; ++step) {
    T* corner = values + (step * ld) + step;
    const int rest = n - step - 1;
    if (pivots) {
      const int row = step + static_cast<int>(by_type<T>(cblas_isamax, cblas_idamax, nullptr, nullptr)(
                                 rest + 1, corner, 1));
      pivots[step] = row + 1;
      REAL_BLAS(swap)(n, values + step, ld, values + row, ld);
    }
    if (*corner == 0 && singular == 0) singular = step + 1;
    if (*corner == 0 || rest == 0) continue;
    REAL_BLAS(scal)(rest, 1 / *corner, corner + 1, 1);
    REAL_BLAS(ger)(CblasColMajor, rest, rest, -1, corner + 1, 1, corner + ld, ld, corner + ld + 1, ld);
  }
  return singular;
}

template <class T>
void getrf(cublasHandle_t handle, Count n, T* const* matrices, Count lda, int* pivots, int* infos,
           Count batch) {
  require(n >= 0 && lda >= std::max<int>(n, 1) && batch >= 0);
  run(handle, [=] {
    for (int64_t i = 0; i < batch; ++i)
      *reach(infos + i, 1) = factor(n, reach(*reach(matrices + i, 1), n, n, lda), lda,
                                    pivots ? reach(pivots + (i * n), n) : nullptr);
  });
}

}  // namespace softwarp::libs::cublas
