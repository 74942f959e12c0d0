// cuBLAS's factorisations of many small matrices. An `info` without a list is on the host, and tells only
// of bad arguments.
#pragma once

#include "libraries/common/blas/lapack.h"
#include "libraries/cublas/handle.h"

namespace softwarp::libs::cublas {

void run_each(cublasHandle_t handle, Count batch, auto action) {
  require(batch >= 0);
  run(handle, [=] { parallel_for(batch, action); });
}

template <class T>
void getrf(cublasHandle_t handle, Count n, T* const* matrices, Count lda, int* pivots, int* infos,
           Count batch) {
  run_each(handle, batch, [=, a = Batch(matrices, {n, n}, lda)](int64_t i) {
    *reach(infos + i, 1) = factor_lu(n, n, a.get(i), lda, pivots ? reach(pivots + (i * n), n) : nullptr);
  });
}

template <class T>
void getrs(cublasHandle_t handle, cublasOperation_t operation, Count n, Count columns,
           const T* const* matrices, Count lda, const int* pivots, T* const* sides, Count ldb, int* info,
           Count batch) {
  out(info) = 0;
  run_each(handle, batch,
           [=, how = letter(operation), a = Batch(matrices, {n, n}, lda),
            b = Batch(sides, {n, columns}, ldb)](int64_t i) {
             LAPACK(getrs)(how, n, columns, a.get(i), lda,
                           read_pivots(pivots ? pivots + (i * n) : nullptr, n).data(), b.get(i), ldb);
           });
}

template <class T>
void getri(cublasHandle_t handle, Count n, const T* const* factors, Count lda, const int* pivots,
           T* const* inverses, Count ldc, int* infos, Count batch) {
  run_each(handle, batch, [=, a = Batch(factors, {n, n}, lda), c = Batch(inverses, {n, n}, ldc)](int64_t i) {
    LAPACK(lacpy)('A', n, n, a.get(i), lda, c.get(i), ldc);
    *reach(infos + i, 1) =
        LAPACK(getri)(n, c.get(i), ldc, read_pivots(pivots ? pivots + (i * n) : nullptr, n).data());
  });
}

template <class T>
void matinv(cublasHandle_t handle, Count n, const T* const* matrices, Count lda, T* const* inverses,
            Count ldc, int* infos, Count batch) {
  demand(n <= 32, "the matrices may have at most 32 rows", kInvalid);
  run_each(handle, batch, [=, a = Batch(matrices, {n, n}, lda), c = Batch(inverses, {n, n}, ldc)](int64_t i) {
    std::vector<int> pivots(n + 1);
    LAPACK(lacpy)('A', n, n, a.get(i), lda, c.get(i), ldc);
    const int singular = LAPACK(getrf)(n, n, c.get(i), ldc, pivots.data());
    *reach(infos + i, 1) = singular != 0 ? singular : LAPACK(getri)(n, c.get(i), ldc, pivots.data());
  });
}

template <class T>
void geqrf(cublasHandle_t handle, Count m, Count n, T* const* matrices, Count lda, T* const* taus, int* info,
           Count batch) {
  out(info) = 0;
  run_each(handle, batch, [=, a = Batch(matrices, {m, n}, lda)](int64_t i) {
    if (m > 0 && n > 0) LAPACK(geqrf)(m, n, a.get(i), lda, reach(*reach(taus + i, 1), std::min<int>(m, n)));
  });
}

template <class T>
void gels(cublasHandle_t handle, cublasOperation_t operation, Count m, Count n, Count columns,
          T* const* matrices, Count lda, T* const* sides, Count ldc, int* info, int* infos, Count batch) {
  demand(operation == CUBLAS_OP_N && m >= n,
         "the systems must be untransposed, with no more columns than rows");
  out(info) = 0;
  run_each(handle, batch,
           [=, a = Batch(matrices, {m, n}, lda), c = Batch(sides, {m, columns}, ldc)](int64_t i) {
             const int singular = LAPACK(gels)('N', m, n, columns, a.get(i), lda, c.get(i), ldc);
             if (infos) *reach(infos + i, 1) = singular;
           });
}

}  // namespace softwarp::libs::cublas
