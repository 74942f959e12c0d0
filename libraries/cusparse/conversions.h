// From one format to another, and between sparse and dense vectors.
#pragma once

#include "libraries/cusparse/entries.h"

namespace softwarp::libs::cusparse {

void to_dense(Handle handle, const Sparse* from, const Dense* to, int, void*);
void count_nonzeros(Handle handle, const Dense* from, Sparse* to, int, void*);
void to_sparse(Handle handle, const Dense* from, const Sparse* to, int, void*);

void gather(Handle handle, const Dense* from, const Sparse* to);
void scatter(Handle handle, const Sparse* from, const Dense* to);
void axpby(Handle handle, const void* alpha, const Sparse* x, const void* beta, const Dense* y);
void dot(Handle handle, cusparseOperation_t operation, const Sparse* x, const Dense* y, void* result,
         cudaDataType compute, void*);

void compress_rows(Handle handle, const int* rows, int count, int m, int* offsets, cusparseIndexBase_t base);
void expand_rows(Handle handle, const int* offsets, int count, int m, int* rows, cusparseIndexBase_t base);
void transpose(Handle handle, int m, int n, int count, const void* values, const int* offsets,
               const int* columns, void* new_values, int* new_offsets, int* new_rows, cudaDataType type,
               cusparseAction_t action, cusparseIndexBase_t base, int, void*);
void count_up(Handle handle, int count, int* numbers);

// These reorder `permutation` as they do the indices.
void sort_pairs(Handle handle, int count, int* first, int* second, int* permutation);
void sort_lines(Handle handle, int lines, int count, const int* offsets, int* indices, int* permutation);

template <bool kByRows>
void sort_coordinates(Handle handle, int m, int n, int count, int* rows, int* columns, int* permutation,
                      void* /*buffer*/) {
  require(m >= 0 && n >= 0);
  sort_pairs(handle, count, kByRows ? rows : columns, kByRows ? columns : rows, permutation);
}

template <cusparseFormat_t kFormat>
void sort_compressed(Handle handle, int m, int n, int count, cusparseMatDescr_t /*descriptor*/,
                     const int* offsets, int* indices, int* permutation, void* /*buffer*/) {
  sort_lines(handle, kFormat == CUSPARSE_FORMAT_CSR ? m : n, count, offsets, indices, permutation);
}

}  // namespace softwarp::libs::cusparse
