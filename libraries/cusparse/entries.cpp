#include "libraries/cusparse/entries.h"

#include <numeric>

namespace softwarp::libs::cusparse {
namespace {

Elements indices_at(const void* address, cusparseIndexType_t type, int64_t count) {
  return {address, type == CUSPARSE_INDEX_64I ? CUDA_R_64I : CUDA_R_32I, count};
}

std::vector<int64_t> read_indices(const Elements& elements, int64_t base, int64_t limit) {
  std::vector<int64_t> indices(elements.rows);
  widen<int64_t>(elements.to_read(), elements.type, 1, indices);
  for (int64_t& index : indices) {
    index -= base;
    demand(index >= 0 && index < limit, "an index of the sparse matrix is out of range");
  }
  return indices;
}

void write_indices(const Elements& elements, std::vector<int64_t> indices, int64_t base) {
  for (int64_t& index : indices) index += base;
  narrow<int64_t>(indices, elements.to_write(), elements.type, 1);
}

int64_t lines_of(const Sparse& matrix) {
  return matrix.format == CUSPARSE_FORMAT_CSC ? matrix.columns : matrix.rows / matrix.block_rows;
}

Pattern spread_blocks(const Sparse& matrix, const Pattern& blocks) {
  Pattern pattern;
  const int64_t height = matrix.block_rows, width = matrix.block_columns;
  const bool is_by_rows = matrix.block_order == CUSPARSE_ORDER_ROW;
  for (size_t block = 0; block < blocks.size(); ++block) {
    for (int64_t i = 0; i < height * width; ++i) {
      pattern.add((blocks.rows[block] * height) + (is_by_rows ? i / width : i % height),
                  (blocks.columns[block] * width) + (is_by_rows ? i % width : i / height));
    }
  }
  return pattern;
}

}  // namespace

std::vector<int64_t> Pattern::order() const {
  std::vector<int64_t> numbers(size());
  std::iota(numbers.begin(), numbers.end(), 0);
  const auto position = [&](int64_t i) { return std::pair(rows[i], columns[i]); };
  if (!std::ranges::is_sorted(numbers, {}, position)) std::ranges::stable_sort(numbers, {}, position);
  return numbers;
}

Pattern read_pattern(const Sparse& matrix, cusparseOperation_t operation, int index) {
  const Sparse& m = matrix;
  const int64_t own = m.batch == 1 ? 0 : index;
  const bool is_by_columns = m.format == CUSPARSE_FORMAT_CSC;
  const auto first = [&](int64_t count, int64_t limit) {
    return read_indices(indices_at(m.first_indices, m.first_type, count).moved_by(own * m.batch_strides[0]),
                        m.base, limit);
  };
  Pattern pattern;
  if (m.count == 0) return pattern;
  if (m.format == CUSPARSE_FORMAT_COO) {
    pattern.rows = first(m.count, m.rows);
  } else {
    const std::vector<int64_t> offsets = first(lines_of(m) + 1, m.count + 1);
    demand(offsets.front() == 0 && std::ranges::is_sorted(offsets),
           "the offsets of the sparse matrix do not ascend from its base");
    for (int64_t line = 0; line < lines_of(m); ++line) pattern.rows.resize(offsets[line + 1], line);
  }
  pattern.columns.resize(pattern.size());
  if (m.second_indices || m.columns != 1) {
    pattern.columns = read_indices(indices_at(m.second_indices, m.second_type, std::ssize(pattern.rows))
                                       .moved_by(own * m.batch_strides[1]),
                                   m.base, is_by_columns ? m.rows : m.columns / m.block_columns);
  }
  if (m.format == CUSPARSE_FORMAT_BSR) pattern = spread_blocks(m, pattern);
  if (is_by_columns != is_transposed(operation)) pattern.rows.swap(pattern.columns);
  return pattern;
}

Elements values_of(const Sparse& matrix, int index) {
  return Elements{matrix.values, matrix.type, matrix.count * matrix.block_rows * matrix.block_columns}
      .moved_by(matrix.batch == 1 ? 0 : index * matrix.batch_strides[2]);
}

Elements values_of(const Dense& matrix, int index) {
  const bool is_by_rows = matrix.order == CUSPARSE_ORDER_ROW;
  return Elements{matrix.values, matrix.type, is_by_rows ? matrix.columns : matrix.rows,
                  is_by_rows ? matrix.rows : matrix.columns, matrix.ld}
      .moved_by(matrix.batch == 1 ? 0 : index * matrix.batch_stride);
}

std::vector<Number> read_values(const Sparse& matrix) {
  std::vector<Number> values(values_of(matrix).rows);
  widen<Number>(values_of(matrix).to_read(), matrix.type, 1, values);
  return values;
}

std::pair<int64_t, int64_t> steps_of(const Dense& matrix, cusparseOperation_t operation) {
  if ((matrix.order == CUSPARSE_ORDER_ROW) != is_transposed(operation)) return {matrix.ld, 1};
  return {1, matrix.ld};
}

void write_offsets(const Sparse& matrix, const Pattern& pattern) {
  std::vector<int64_t> offsets(lines_of(matrix) + 1);
  for (const int64_t line : matrix.format == CUSPARSE_FORMAT_CSC ? pattern.columns : pattern.rows)
    ++offsets[line + 1];
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  write_indices(indices_at(matrix.first_indices, matrix.first_type, std::ssize(offsets)), offsets,
                matrix.base);
}

void write_entries(const Sparse& matrix, const Entries& entries) {
  const Pattern& pattern = entries.pattern;
  const int64_t count = std::ssize(pattern.rows);
  if (matrix.format == CUSPARSE_FORMAT_COO) {
    write_indices(indices_at(matrix.first_indices, matrix.first_type, count), pattern.rows, matrix.base);
  } else {
    write_offsets(matrix, pattern);
  }
  write_indices(indices_at(matrix.second_indices, matrix.second_type, count),
                matrix.format == CUSPARSE_FORMAT_CSC ? pattern.rows : pattern.columns, matrix.base);
  narrow<Number>(entries.values, Elements{matrix.values, matrix.type, std::ssize(entries.values)}.to_write(),
                 matrix.type, 1);
}

Entries merged(const Entries& entries) {
  const Pattern& given = entries.pattern;
  Entries result;
  for (const int64_t i : given.order()) {
    if (result.values.empty() || result.pattern.rows.back() != given.rows[i] ||
        result.pattern.columns.back() != given.columns[i]) {
      result.pattern.add(given.rows[i], given.columns[i]);
      result.values.emplace_back();
    }
    result.values.back() += entries.values[i];
  }
  return result;
}

}  // namespace softwarp::libs::cusparse
