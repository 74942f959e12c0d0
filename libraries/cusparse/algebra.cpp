#include "libraries/cusparse/algebra.h"

#include <utility>

namespace softwarp::libs::cusparse {
namespace {

// Halves are summed in floats, and integers in doubles, which hold their sums exactly.
void with_sum_type(cudaDataType compute, auto visit) {
  if (compute == CUDA_R_16F || compute == CUDA_R_16BF) return visit(float{});
  if (compute == CUDA_R_32I) return visit(double{});
  with_blas_type(compute, visit);
}

// The manual's tables: all have the compute type, or are narrower kinds of it.
void check_types(cudaDataType compute, cudaDataType a, cudaDataType b, cudaDataType result) {
  const auto fits = [&](cudaDataType type) {
    return type == compute ||
           (size_of(type) < size_of(compute) && (is_complex(compute) || !is_complex(type)));
  };
  demand(fits(a) && fits(b) && fits(result) && is_complex(result) == is_complex(compute),
         "the manual lists no such combination of types");
  with_sum_type(compute, [](auto /*type*/) {});
}

void check_sizes(std::pair<int64_t, int64_t> a, std::pair<int64_t, int64_t> b, const auto& c) {
  demand(a.second == b.first && a.first == c.rows && b.second == c.columns,
         "the sizes of the matrices do not match", kInvalid);
}

void check_batches(int a, int b, int c) {
  demand((a == 1 || a == c) && (b == 1 || b == c), "the batch counts do not match", kInvalid);
}

template <class T>
T after(Operation operation, T value) {
  return operation == CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE ? conjugate(value) : value;
}

// A dense matrix after its operation. For work that is running.
template <class T>
struct DenseView {
  DenseView(const Dense& matrix, Operation how, int index)
      : view(values_of(matrix, index)), first(view.data()), operation(how) {
    std::tie(row_step, column_step) = steps_of(matrix, how);
  }
  T& at(int64_t row, int64_t column) const { return first[(row * row_step) + (column * column_step)]; }
  auto get(int64_t row, int64_t column) const { return after(operation, at(row, column)); }

  View<T> view;
  T* first;
  Operation operation;
  int64_t row_step = 0, column_step = 0;
};

// A sum that is to be overwritten may hold anything.
template <class T>
T scaled(T factor, T value) {
  return factor == T{} ? T{} : factor * value;
}

// Where each row starts, among entries that are sorted.
std::vector<int64_t> row_starts(const Pattern& pattern, int64_t rows) {
  std::vector<int64_t> starts(rows + 1);
  for (const int64_t row : pattern.rows) ++starts[row + 1];
  for (int64_t row = 0; row < rows; ++row) starts[row + 1] += starts[row];
  return starts;
}

Entries sorted_entries(const Sparse& matrix, Operation operation = kAsItIs) {
  Entries entries = merged({read_pattern(matrix, operation), read_values(matrix)});
  for (Number& value : entries.values) value = after(operation, value);
  return entries;
}

void check_product(Operation a_operation, Operation b_operation, const Sparse& a, const Sparse& b,
                   const Sparse& c, cudaDataType compute) {
  demand(a_operation == kAsItIs && b_operation == kAsItIs, "neither matrix may be transposed");
  for (const Sparse& each : {a, b, c})
    demand(each.format == CUSPARSE_FORMAT_CSR && each.type == compute,
           "all matrices must be CSR, and have the compute type");
  check_sizes(size_after(kAsItIs, a), size_after(kAsItIs, b), c);
}

// Gustavson's algorithm: one row at a time.
Entries product_of(const Sparse& a, const Sparse& b) {
  const Entries left = sorted_entries(a);
  const Entries right = sorted_entries(b);
  const std::vector<int64_t> left_starts = row_starts(left.pattern, a.rows);
  const std::vector<int64_t> right_starts = row_starts(right.pattern, b.rows);
  std::vector<std::optional<Number>> sums(b.columns);
  std::vector<int64_t> columns;
  Entries product;
  for (int64_t row = 0; row < a.rows; ++row) {
    for (int64_t i = left_starts[row]; i < left_starts[row + 1]; ++i) {
      const int64_t middle = left.pattern.columns[i];
      for (int64_t j = right_starts[middle]; j < right_starts[middle + 1]; ++j) {
        std::optional<Number>& sum = sums[right.pattern.columns[j]];
        if (!sum) columns.push_back(right.pattern.columns[j]);
        sum = sum.value_or(0) + (left.values[i] * right.values[j]);
      }
    }
    std::ranges::sort(columns);
    for (const int64_t column : std::exchange(columns, {})) {
      product.pattern.add(row, column);
      product.values.push_back(std::exchange(sums[column], std::nullopt).value_or(0));
    }
  }
  return product;
}

}  // namespace

void multiply(Handle handle, Operation a_operation, Operation b_operation, const void* alpha, const Sparse* a,
              const Dense* b, const void* beta, const Dense* c, cudaDataType compute, int, void*) {
  check_types(compute, out(a).type, out(b).type, out(c).type);
  check_sizes(size_after(a_operation, *a), size_after(b_operation, *b), *c);
  check_batches(a->batch, b->batch, c->batch);
  enqueue(context_of(handle).stream, [=, a = *a, b = *b, c = *c, alpha = factor_of(handle, alpha, compute),
                                      beta = factor_of(handle, beta, compute)] {
    with_sum_type(compute, [&]<class T>(T) {
      parallel_for(c.batch, [&](int index) {
        const Pattern pattern = read_pattern(a, a_operation, index);
        const View<const T> values(values_of(a, index));
        const DenseView<const T> in(b, b_operation, index);
        DenseView<T> sums(c, kAsItIs, index);
        const T own = from_number<T>(alpha.get()), old = from_number<T>(beta.get());
        for (int64_t column = 0; column < c.columns; ++column) {
          for (int64_t row = 0; row < c.rows; ++row) sums.at(row, column) = scaled(old, sums.at(row, column));
        }
        for (size_t i = 0; i < pattern.size(); ++i) {
          const T factor = own * after(a_operation, values.data()[i]);
          for (int64_t column = 0; column < c.columns; ++column)
            sums.at(pattern.rows[i], column) += factor * in.get(pattern.columns[i], column);
        }
        sums.view.store();
      });
    });
  });
}

void multiply_sampled(Handle handle, Operation a_operation, Operation b_operation, const void* alpha,
                      const Dense* a, const Dense* b, const void* beta, const Sparse* c, cudaDataType compute,
                      int, void*) {
  check_types(compute, out(a).type, out(b).type, out(c).type);
  check_sizes(size_after(a_operation, *a), size_after(b_operation, *b), *c);
  check_batches(a->batch, b->batch, c->batch);
  demand(c->format == CUSPARSE_FORMAT_CSR || c->format == CUSPARSE_FORMAT_BSR, "C must be CSR or BSR");
  enqueue(context_of(handle).stream, [=, a = *a, b = *b, c = *c, alpha = factor_of(handle, alpha, compute),
                                      beta = factor_of(handle, beta, compute)] {
    with_sum_type(compute, [&]<class T>(T) {
      parallel_for(c.batch, [&](int index) {
        const Pattern pattern = read_pattern(c, kAsItIs, index);
        const DenseView<const T> left(a, a_operation, index);
        const DenseView<const T> right(b, b_operation, index);
        View<T> results(values_of(c, index));
        const T own = from_number<T>(alpha.get()), old = from_number<T>(beta.get());
        const int64_t terms = size_after(a_operation, a).second;
        for (size_t i = 0; i < pattern.size(); ++i) {
          T sum{};
          for (int64_t k = 0; k < terms; ++k)
            sum += left.get(pattern.rows[i], k) * right.get(k, pattern.columns[i]);
          results.data()[i] = (own * sum) + scaled(old, results.data()[i]);
        }
        results.store();
      });
    });
  });
}

void estimate_product(Handle handle, Operation a_operation, Operation b_operation, const void* /*alpha*/,
                      const Sparse* a, const Sparse* b, const void* /*beta*/, Sparse* c, cudaDataType compute,
                      int, cusparseSpGEMMDescr* state, size_t* size, void* buffer) {
  check_product(a_operation, b_operation, out(a), out(b), out(c), compute);
  out(state).terms = 0;
  out(size) = kBuffer;
  if (!buffer) return;
  enqueue_and_wait(context_of(handle).stream, [=] {
    const std::vector<int64_t> starts = row_starts(read_pattern(*b), b->rows);
    for (const int64_t middle : read_pattern(*a).columns) state->terms += starts[middle + 1] - starts[middle];
  });
}

void estimate_memory(Handle handle, Operation, Operation, const void*, const Sparse*, const Sparse*,
                     const void*, Sparse*, cudaDataType, int, cusparseSpGEMMDescr* state, float, size_t* size,
                     void* buffer, size_t* next_size) {
  context_of(handle);
  out(state);
  out(buffer ? next_size : size) = kBuffer;
}

void compute_product(Handle handle, Operation a_operation, Operation b_operation, const void* /*alpha*/,
                     const Sparse* a, const Sparse* b, const void* /*beta*/, Sparse* c, cudaDataType compute,
                     int, cusparseSpGEMMDescr* state, size_t* size, void* buffer) {
  check_product(a_operation, b_operation, out(a), out(b), out(c), compute);
  out(size) = kBuffer;
  if (!buffer) return;
  const auto product = out(state).product = std::make_shared<Entries>();
  enqueue_and_wait(context_of(handle).stream, [=] { *product = product_of(*a, *b); });
  c->count = std::ssize(product->values);
}

// The manual asks that C has the product's pattern already if beta is not 0.
void copy_product(Handle handle, Operation, Operation, const void* alpha, const Sparse*, const Sparse*,
                  const void* beta, Sparse* c, cudaDataType compute, int, cusparseSpGEMMDescr* state) {
  demand(out(state).product != nullptr, "cusparseSpGEMM_compute must come first", kInvalid);
  enqueue(context_of(handle).stream,
          [c = out(c), product = state->product, alpha = factor_of(handle, alpha, compute),
           beta = factor_of(handle, beta, compute)] {
            Entries result = *product;
            const Number own = alpha.get(), old = beta.get();
            const std::vector<Number> before = old == 0.0 ? std::vector<Number>(c.count) : read_values(c);
            for (size_t i = 0; i < before.size(); ++i)
              result.values[i] = (own * result.values[i]) + (old * before[i]);
            write_entries(c, result);
          });
}

// Entries outside the triangle are ignored. A diagonal that is missing is 0.
void solve(Handle handle, Operation a_operation, Operation b_operation, const void* alpha, const Sparse* a,
           const Dense* b, const Dense* c, cudaDataType compute, int, const cusparseSpSVDescr* state) {
  demand(out(state).is_analyzed, "the analysis must come first", kInvalid);
  demand(out(a).type == compute && out(b).type == compute && out(c).type == compute,
         "all operands must have the compute type");
  check_sizes(size_after(a_operation, *a), size_after(b_operation, *b), *c);
  require(a->rows == a->columns);
  with_blas_type(compute, [&]<class T>(T) {
    enqueue(context_of(handle).stream,
            [=, a = *a, b = *b, c = *c, alpha = factor_of(handle, alpha, compute)] {
              const Entries entries = sorted_entries(a, a_operation);
              const std::vector<int64_t> starts = row_starts(entries.pattern, a.rows);
              const bool is_lower = (a.fill == CUSPARSE_FILL_MODE_LOWER) != is_transposed(a_operation);
              const DenseView<const T> sides(b, b_operation, 0);
              const T own = from_number<T>(alpha.get());
              std::vector<T> all(c.rows * c.columns);  // B and C may be one matrix
              parallel_for(c.columns, [&](int64_t column) {
                T* x = &all[column * c.rows];
                for (int64_t step = 0; step < a.rows; ++step) {
                  const int64_t row = is_lower ? step : a.rows - 1 - step;
                  T sum = own * sides.get(row, column);
                  T diagonal{};
                  for (int64_t i = starts[row]; i < starts[row + 1]; ++i) {
                    const int64_t other = entries.pattern.columns[i];
                    if (other == row) diagonal = from_number<T>(entries.values[i]);
                    if (is_lower ? other < row : other > row)
                      sum -= from_number<T>(entries.values[i]) * x[other];
                  }
                  x[row] = a.diagonal == CUSPARSE_DIAG_TYPE_UNIT ? sum : sum / diagonal;
                }
              });
              const DenseView<T> results(c, kAsItIs, 0);
              for (size_t i = 0; i < all.size(); ++i) results.at(i % c.rows, i / c.rows) = all[i];
            });
  });
}

std::optional<int64_t> first_zero_pivot(const Sparse& matrix) {
  if (matrix.diagonal == CUSPARSE_DIAG_TYPE_UNIT) return std::nullopt;
  const Entries entries = sorted_entries(matrix);
  int64_t row = 0;
  for (size_t i = 0; i < entries.values.size(); ++i)
    row += entries.pattern.rows[i] == row && entries.pattern.columns[i] == row && entries.values[i] != 0.0
               ? 1
               : 0;
  return row < matrix.rows ? std::optional(row) : std::nullopt;
}

}  // namespace softwarp::libs::cusparse
