// The older routines that PyTorch still uses, in terms of the generic ones.
#pragma once

#include "libraries/cusparse/algebra.h"

// NOLINTBEGIN(readability-identifier-naming): the header's names
struct cusparseMatDescr {
  cusparseMatrixType_t kind = CUSPARSE_MATRIX_TYPE_GENERAL;
  cusparseFillMode_t fill = CUSPARSE_FILL_MODE_LOWER;
  cusparseDiagType_t diagonal = CUSPARSE_DIAG_TYPE_NON_UNIT;
  cusparseIndexBase_t base = CUSPARSE_INDEX_BASE_ZERO;
};

struct bsrsv2Info : cusparseSpSVDescr {
  std::shared_ptr<int> zero_pivot = std::make_shared<int>(-1);  // queued work sets it
};
struct bsrsm2Info : bsrsv2Info {};
// NOLINTEND(readability-identifier-naming)

namespace softwarp::libs::cusparse {

// The sizes count square blocks.
Sparse block_matrix(cusparseMatDescr_t descriptor, cusparseDirection_t direction,
                    std::array<int64_t, 3> sizes, int block, const int* offsets, const int* columns,
                    const void* values, cudaDataType type);
// By columns, with that size after the operation.
Dense dense_matrix(Operation operation, int64_t rows, int64_t columns, int64_t ld, const void* values,
                   cudaDataType type);

template <class T>
void bsrmm(Handle handle, cusparseDirection_t direction, Operation a_operation, Operation b_operation, int m,
           int n, int k, int count, const T* alpha, cusparseMatDescr_t descriptor, const T* values,
           const int* offsets, const int* columns, int block, const T* second, int ldb, const T* beta,
           T* result, int ldc) {
  demand(a_operation == kAsItIs, "the block matrix may not be transposed");
  const Sparse a =
      block_matrix(descriptor, direction, {m, k, count}, block, offsets, columns, values, type_of<T>());
  const Dense b = dense_matrix(b_operation, a.columns, n, ldb, second, a.type);
  const Dense c = dense_matrix(kAsItIs, a.rows, n, ldc, result, a.type);
  multiply(handle, a_operation, b_operation, alpha, &a, &b, beta, &c, a.type);
}

template <class T>
void bsrmv(Handle handle, cusparseDirection_t direction, Operation operation, int m, int n, int count,
           const T* alpha, cusparseMatDescr_t descriptor, const T* values, const int* offsets,
           const int* columns, int block, const T* x, const T* beta, T* y) {
  bsrmm(handle, direction, operation, kAsItIs, m, 1, n, count, alpha, descriptor, values, offsets, columns,
        block, x, n * block, beta, y, m * block);
}

void note_zero_pivot(Handle handle, const Sparse& matrix, bsrsv2Info* info);
void find_zero_pivot(Handle handle, bsrsv2Info* info, int* position);

template <class T>
void bsr_analyze(Handle handle, cusparseDirection_t direction, Operation /*operation*/, int m, int count,
                 cusparseMatDescr_t descriptor, const T* values, const int* offsets, const int* columns,
                 int block, bsrsv2Info* info, int /*policy*/, void* /*buffer*/) {
  note_zero_pivot(
      handle,
      block_matrix(descriptor, direction, {m, m, count}, block, offsets, columns, values, type_of<T>()),
      info);
  info->is_analyzed = true;
}

void bsr_analyze(Handle handle, cusparseDirection_t direction, Operation operation, Operation /*of_sides*/,
                 int m, int /*n*/, auto... rest) {
  bsr_analyze(handle, direction, operation, m, rest...);
}

// The operation on the right-hand sides applies to the results too.
template <class T>
void bsr_solve(Handle handle, cusparseDirection_t direction, Operation operation, Operation of_sides, int m,
               int n, int count, const T* alpha, cusparseMatDescr_t descriptor, const T* values,
               const int* offsets, const int* columns, int block, bsrsv2Info* info, const T* sides, int ldb,
               T* results, int ldx, int /*policy*/, void* /*buffer*/) {
  const Sparse a =
      block_matrix(descriptor, direction, {m, m, count}, block, offsets, columns, values, type_of<T>());
  const cusparseOrder_t order = is_transposed(of_sides) ? CUSPARSE_ORDER_ROW : CUSPARSE_ORDER_COL;
  const Dense b = checked(Dense{a.rows, n, ldb, sides, a.type, order});
  const Dense x = checked(Dense{a.rows, n, ldx, results, a.type, order});
  solve(handle, operation, kAsItIs, alpha, &a, &b, &x, a.type, 0, info);
  note_zero_pivot(handle, a, info);
}

template <class T>
void bsr_solve(Handle handle, cusparseDirection_t direction, Operation operation, int m, int count,
               const T* alpha, cusparseMatDescr_t descriptor, const T* values, const int* offsets,
               const int* columns, int block, bsrsv2Info* info, const T* side, T* result, int policy,
               void* buffer) {
  bsr_solve(handle, direction, operation, kAsItIs, m, 1, count, alpha, descriptor, values, offsets, columns,
            block, info, side, m * block, result, m * block, policy, buffer);
}

Sparse row_matrix(cusparseMatDescr_t descriptor, std::array<int64_t, 3> sizes, const int* offsets,
                  const int* columns, const void* values = nullptr, cudaDataType type = CUDA_R_32F);
void count_sum(Handle handle, int m, int n, cusparseMatDescr_t a, int a_count, const int* a_offsets,
               const int* a_columns, cusparseMatDescr_t b, int b_count, const int* b_offsets,
               const int* b_columns, cusparseMatDescr_t c, int* c_offsets, int* count, void* buffer);
void add_matrices(Handle handle, const void* alpha, const Sparse& a, const void* beta, const Sparse& b,
                  const Sparse& c);

template <class T>
void add(Handle handle, int m, int n, const T* alpha, cusparseMatDescr_t a, int a_count, const T* a_values,
         const int* a_offsets, const int* a_columns, const T* beta, cusparseMatDescr_t b, int b_count,
         const T* b_values, const int* b_offsets, const int* b_columns, cusparseMatDescr_t c, T* c_values,
         int* c_offsets, int* c_columns, void* /*buffer*/) {
  add_matrices(handle, alpha, row_matrix(a, {m, n, a_count}, a_offsets, a_columns, a_values, type_of<T>()),
               beta, row_matrix(b, {m, n, b_count}, b_offsets, b_columns, b_values, type_of<T>()),
               row_matrix(c, {m, n, 0}, c_offsets, c_columns, c_values, type_of<T>()));
}

}  // namespace softwarp::libs::cusparse
