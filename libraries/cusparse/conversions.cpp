#include "libraries/cusparse/conversions.h"

#include <cstring>
#include <numeric>

namespace softwarp::libs::cusparse {
namespace {

void check_alike(const Sparse* sparse, const Dense* dense) {
  demand(out(sparse).rows == out(dense).rows && sparse->columns == dense->columns, "the sizes do not match",
         kInvalid);
  demand(sparse->type == dense->type, "the types do not match");
}

// Calls copy(offset among the sparse values, offset among the dense ones, size), all in bytes.
void for_each_entry(const Sparse& sparse, const Dense& dense, auto copy) {
  const Pattern pattern = read_pattern(sparse);
  const auto [row_step, column_step] = steps_of(dense);
  const size_t size = size_of(sparse.type);
  for (size_t i = 0; i < pattern.size(); ++i)
    copy(i * size, ((pattern.rows[i] * row_step) + (pattern.columns[i] * column_step)) * size, size);
}

void spread(const Sparse& from, const Dense& to) {
  const std::byte* source = values_of(from).to_read();
  std::byte* target = values_of(to).to_write();
  for_each_entry(from, to, [&](size_t sparse, size_t dense, size_t size) {
    std::memcpy(target + dense, source + sparse, size);
  });
}

// In the order of the format.
Entries nonzeros_of(const Dense& matrix, cusparseFormat_t format) {
  const View<const Number> values(values_of(matrix));
  const auto [row_step, column_step] = steps_of(matrix);
  Entries entries;
  for (int64_t i = 0; i < matrix.rows * matrix.columns; ++i) {
    const auto [row, column] = format == CUSPARSE_FORMAT_CSC
                                   ? std::pair(i % matrix.rows, i / matrix.rows)
                                   : std::pair(i / matrix.columns, i % matrix.columns);
    const Number value = values[(row * row_step) + (column * column_step)];
    if (value == 0.0) continue;
    entries.pattern.add(row, column);
    entries.values.push_back(value);
  }
  return entries;
}

void reorder(const std::vector<int64_t>& order, int* on_device) {
  if (!on_device) return;
  const std::span values(reach(on_device, order.size()), order.size());
  const std::vector<int> old(values.begin(), values.end());
  std::ranges::transform(order, values.begin(), [&](int64_t i) { return old[i]; });
}

// A matrix of one column, so that it needs no second indices.
Sparse rows_only(cusparseFormat_t format, int m, int count, const int* indices, cusparseIndexBase_t base) {
  return checked(Sparse{format, m, 1, count, indices, nullptr, nullptr, CUSPARSE_INDEX_32I,
                        CUSPARSE_INDEX_32I, base, CUDA_R_32F});
}

}  // namespace

void to_dense(Handle handle, const Sparse* from, const Dense* to, int, void*) {
  check_alike(from, to);
  enqueue(context_of(handle).stream, [from = *from, to = *to] {
    const Elements all = values_of(to);
    std::byte* target = all.to_write();
    for (int64_t line = 0; line < all.columns; ++line)
      std::fill_n(target + (line * all.pitch * size_of(to.type)), all.rows * size_of(to.type), std::byte{});
    spread(from, to);
  });
}

void count_nonzeros(Handle handle, const Dense* from, Sparse* to, int, void*) {
  check_alike(to, from);
  if (to->format == CUSPARSE_FORMAT_BSR) lack("converting to blocks");
  enqueue_and_wait(context_of(handle).stream, [=] {
    const Pattern pattern = nonzeros_of(*from, to->format).pattern;
    to->count = std::ssize(pattern.rows);
    if (to->format != CUSPARSE_FORMAT_COO) write_offsets(*to, pattern);
  });
}

void to_sparse(Handle handle, const Dense* from, const Sparse* to, int, void*) {
  check_alike(to, from);
  enqueue(context_of(handle).stream,
          [from = *from, to = *to] { write_entries(to, nonzeros_of(from, to.format)); });
}

void gather(Handle handle, const Dense* from, const Sparse* to) {
  check_alike(to, from);
  enqueue(context_of(handle).stream, [from = *from, to = *to] {
    const std::byte* source = values_of(from).to_read();
    std::byte* target = values_of(to).to_write();
    for_each_entry(to, from, [&](size_t sparse, size_t dense, size_t size) {
      std::memcpy(target + sparse, source + dense, size);
    });
  });
}

void scatter(Handle handle, const Sparse* from, const Dense* to) {
  check_alike(from, to);
  enqueue(context_of(handle).stream, [from = *from, to = *to] { spread(from, to); });
}

void axpby(Handle handle, const void* alpha, const Sparse* x, const void* beta, const Dense* y) {
  check_alike(x, y);
  const cudaDataType narrowest = is_complex(y->type) ? CUDA_C_32F : CUDA_R_32F;
  const cudaDataType type = size_of(y->type) < size_of(narrowest) ? narrowest : y->type;
  enqueue(context_of(handle).stream,
          [x = *x, y = *y, alpha = factor_of(handle, alpha, type), beta = factor_of(handle, beta, type)] {
            const Entries terms{read_pattern(x), read_values(x)};
            const Number own = alpha.get(), old = beta.get();
            View<Number> sums(values_of(y));
            for (int64_t i = 0; i < y.rows; ++i) sums[i] = old == 0.0 ? 0 : old * sums[i];
            for (size_t i = 0; i < terms.pattern.size(); ++i)
              sums[terms.pattern.rows[i]] += own * terms.values[i];
            sums.store();
          });
}

void dot(Handle handle, cusparseOperation_t operation, const Sparse* x, const Dense* y, void* result,
         cudaDataType compute, void*) {
  check_alike(x, y);
  require(result != nullptr);
  const bool is_on_host = context_of(handle).pointer_mode == CUSPARSE_POINTER_MODE_HOST;
  (is_on_host ? enqueue_and_wait : enqueue)(handle->stream, [=, x = *x, y = *y] {
    const Entries left{read_pattern(x), read_values(x)};
    const View<const Number> right(values_of(y));
    Number sum;
    for (size_t i = 0; i < left.pattern.size(); ++i)
      sum +=
          (operation == CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE ? std::conj(left.values[i]) : left.values[i]) *
          right[left.pattern.rows[i]];
    put_number(sum, is_on_host ? result : Elements{result, compute, 1}.to_write(), compute);
  });
}

void compress_rows(Handle handle, const int* rows, int count, int m, int* offsets, cusparseIndexBase_t base) {
  enqueue(context_of(handle).stream, [from = rows_only(CUSPARSE_FORMAT_COO, m, count, rows, base),
                                      to = rows_only(CUSPARSE_FORMAT_CSR, m, count, offsets, base)] {
    write_offsets(to, read_pattern(from));
  });
}

void expand_rows(Handle handle, const int* offsets, int count, int m, int* rows, cusparseIndexBase_t base) {
  enqueue(context_of(handle).stream, [=, from = rows_only(CUSPARSE_FORMAT_CSR, m, count, offsets, base)] {
    const Pattern pattern = read_pattern(from);
    std::ranges::transform(pattern.rows, reach(rows, pattern.size()),
                           [=](int64_t row) { return static_cast<int>(row) + base; });
  });
}

void transpose(Handle handle, int m, int n, int count, const void* values, const int* offsets,
               const int* columns, void* new_values, int* new_offsets, int* new_rows, cudaDataType type,
               cusparseAction_t action, cusparseIndexBase_t base, int, void*) {
  constexpr cusparseIndexType_t kInt = CUSPARSE_INDEX_32I;
  const Sparse from =
      checked(Sparse{CUSPARSE_FORMAT_CSR, m, n, count, offsets, columns, values, kInt, kInt, base, type});
  const Sparse to{CUSPARSE_FORMAT_CSR, n,    m,    count, new_offsets, new_rows,
                  new_values,          kInt, kInt, base,  type};
  enqueue(context_of(handle).stream, [=] {
    const Pattern turned = read_pattern(from, CUSPARSE_OPERATION_TRANSPOSE);
    const std::vector<Number> old =
        action == CUSPARSE_ACTION_NUMERIC ? read_values(from) : std::vector<Number>();
    Entries entries;
    for (const int64_t i : turned.order()) {
      entries.pattern.add(turned.rows[i], turned.columns[i]);
      if (!old.empty()) entries.values.push_back(old[i]);
    }
    write_entries(to, entries);
  });
}

void count_up(Handle handle, int count, int* numbers) {
  require(count >= 0);
  enqueue(context_of(handle).stream, [=] {
    int* first = reach(numbers, count);
    std::iota(first, first + count, 0);
  });
}

void sort_pairs(Handle handle, int count, int* first, int* second, int* permutation) {
  require(count >= 0);
  enqueue(context_of(handle).stream, [=] {
    const int* major = reach(first, count);
    const int* minor = reach(second, count);
    const std::vector<int64_t> order = Pattern{{major, major + count}, {minor, minor + count}}.order();
    for (int* array : {first, second, permutation}) reorder(order, array);
  });
}

void sort_lines(Handle handle, int lines, int count, const int* offsets, int* indices, int* permutation) {
  require(lines >= 0 && count >= 0);
  enqueue(context_of(handle).stream, [=] {
    if (count == 0) return;
    const auto base = static_cast<cusparseIndexBase_t>(*reach(offsets, 1) != 0);
    Pattern pattern = read_pattern(rows_only(CUSPARSE_FORMAT_CSR, lines, count, offsets, base));
    std::copy_n(reach(indices, pattern.size()), pattern.size(), pattern.columns.begin());
    const std::vector<int64_t> order = pattern.order();
    for (int* array : {indices, permutation}) reorder(order, array);
  });
}

}  // namespace softwarp::libs::cusparse
