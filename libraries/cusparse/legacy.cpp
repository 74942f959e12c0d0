#include "libraries/cusparse/legacy.h"

namespace softwarp::libs::cusparse {
namespace {

// Without a factor, only its pattern is read.
void append(const Sparse& matrix, std::optional<Number> factor, Entries& entries) {
  const Pattern pattern = read_pattern(matrix);
  const std::vector<Number> values = factor ? read_values(matrix) : std::vector<Number>(pattern.size());
  for (size_t i = 0; i < pattern.size(); ++i) {
    entries.pattern.add(pattern.rows[i], pattern.columns[i]);
    entries.values.push_back(factor.value_or(0) * values[i]);
  }
}

// It is on the host or on the device, by the pointer mode.
void give_count(Handle handle, int* result, const std::function<int()>& compute) {
  require(result != nullptr);
  if (context_of(handle).pointer_mode == CUSPARSE_POINTER_MODE_HOST)
    return enqueue_and_wait(handle->stream, [=] { *result = compute(); });
  enqueue(handle->stream, [=] { *reach(result, 1) = compute(); });
}

}  // namespace

Sparse row_matrix(cusparseMatDescr_t descriptor, std::array<int64_t, 3> sizes, const int* offsets,
                  const int* columns, const void* values, cudaDataType type) {
  require(out(descriptor).kind == CUSPARSE_MATRIX_TYPE_GENERAL, CUSPARSE_STATUS_MATRIX_TYPE_NOT_SUPPORTED);
  Sparse matrix{CUSPARSE_FORMAT_CSR, sizes[0],           sizes[1],         sizes[2], offsets, columns, values,
                CUSPARSE_INDEX_32I,  CUSPARSE_INDEX_32I, descriptor->base, type};
  matrix.fill = descriptor->fill;
  matrix.diagonal = descriptor->diagonal;
  return checked(matrix);
}

Sparse block_matrix(cusparseMatDescr_t descriptor, cusparseDirection_t direction,
                    std::array<int64_t, 3> sizes, int block, const int* offsets, const int* columns,
                    const void* values, cudaDataType type) {
  Sparse matrix =
      row_matrix(descriptor, {sizes[0] * block, sizes[1] * block, sizes[2]}, offsets, columns, values, type);
  matrix.format = CUSPARSE_FORMAT_BSR;
  matrix.block_rows = matrix.block_columns = block;
  matrix.block_order = direction == CUSPARSE_DIRECTION_ROW ? CUSPARSE_ORDER_ROW : CUSPARSE_ORDER_COL;
  return checked(matrix);
}

Dense dense_matrix(Operation operation, int64_t rows, int64_t columns, int64_t ld, const void* values,
                   cudaDataType type) {
  if (is_transposed(operation)) std::swap(rows, columns);
  return checked(Dense{rows, columns, ld, values, type});
}

void note_zero_pivot(Handle handle, const Sparse& matrix, bsrsv2Info* info) {
  enqueue(context_of(handle).stream, [=, position = out(info).zero_pivot] {
    const std::optional<int64_t> row = first_zero_pivot(matrix);
    *position = row ? static_cast<int>(*row / matrix.block_rows) + matrix.base : -1;
  });
}

void find_zero_pivot(Handle handle, bsrsv2Info* info, int* position) {
  give_count(handle, position, [found = out(info).zero_pivot] { return *found; });
  enqueue_and_wait(handle->stream, [] {});
  require(*info->zero_pivot < 0, CUSPARSE_STATUS_ZERO_PIVOT);
}

void count_sum(Handle handle, int m, int n, cusparseMatDescr_t a, int a_count, const int* a_offsets,
               const int* a_columns, cusparseMatDescr_t b, int b_count, const int* b_offsets,
               const int* b_columns, cusparseMatDescr_t c, int* c_offsets, int* count, void* /*buffer*/) {
  const std::array terms = {row_matrix(a, {m, n, a_count}, a_offsets, a_columns),
                            row_matrix(b, {m, n, b_count}, b_offsets, b_columns)};
  give_count(handle, count, [terms, sum = row_matrix(c, {m, n, 0}, c_offsets, nullptr)] {
    Entries entries;
    for (const Sparse& term : terms) append(term, std::nullopt, entries);
    const Pattern pattern = merged(entries).pattern;
    write_offsets(sum, pattern);
    return static_cast<int>(pattern.size());
  });
}

void add_matrices(Handle handle, const void* alpha, const Sparse& a, const void* beta, const Sparse& b,
                  const Sparse& c) {
  enqueue(context_of(handle).stream,
          [=, alpha = factor_of(handle, alpha, a.type), beta = factor_of(handle, beta, a.type)] {
            Entries entries;
            append(a, alpha.get(), entries);
            append(b, beta.get(), entries);
            write_entries(c, merged(entries));
          });
}

}  // namespace softwarp::libs::cusparse

extern "C" {

cusparseMatrixType_t cusparseGetMatType(cusparseMatDescr_t descrA) { return descrA->kind; }
cusparseFillMode_t cusparseGetMatFillMode(cusparseMatDescr_t descrA) { return descrA->fill; }
cusparseDiagType_t cusparseGetMatDiagType(cusparseMatDescr_t descrA) { return descrA->diagonal; }
cusparseIndexBase_t cusparseGetMatIndexBase(cusparseMatDescr_t descrA) { return descrA->base; }

}  // extern "C"
