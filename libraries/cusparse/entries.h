// Every sparse format as one list of entries, for work that is running.
#pragma once

#include "libraries/cusparse/descriptors.h"

namespace softwarp::libs::cusparse {

// Positions from 0. Those that are read are in the order of the matrix's values.
struct Pattern {
  std::vector<int64_t> rows, columns;

  size_t size() const { return rows.size(); }
  void add(int64_t row, int64_t column) {
    rows.push_back(row);
    columns.push_back(column);
  }
  // The entries' numbers, by rows and then columns. Equal ones keep their order.
  std::vector<int64_t> order() const;
};

// A matrix that has been computed, by rows and then columns.
struct Entries {
  Pattern pattern;
  std::vector<Number> values;
};

inline bool is_transposed(cusparseOperation_t operation) {
  return at_most(operation, CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE) != CUSPARSE_OPERATION_NON_TRANSPOSE;
}

// Rows and columns after the operation.
std::pair<int64_t, int64_t> size_after(cusparseOperation_t operation, const auto& matrix) {
  return is_transposed(operation) ? std::pair(matrix.columns, matrix.rows)
                                  : std::pair(matrix.rows, matrix.columns);
}

// These take the number of a matrix in its batch. A batch of one serves for all.
Pattern read_pattern(const Sparse& matrix, cusparseOperation_t operation = CUSPARSE_OPERATION_NON_TRANSPOSE,
                     int index = 0);
Elements values_of(const Sparse& matrix, int index = 0);
Elements values_of(const Dense& matrix, int index = 0);
std::vector<Number> read_values(const Sparse& matrix);

// The elements between the rows of a dense matrix, and between its columns.
std::pair<int64_t, int64_t> steps_of(const Dense& matrix,
                                     cusparseOperation_t operation = CUSPARSE_OPERATION_NON_TRANSPOSE);

// The pattern must be in the order of the matrix's format.
void write_offsets(const Sparse& matrix, const Pattern& pattern);
void write_entries(const Sparse& matrix, const Entries& entries);

// Sorted, with equal positions added up.
Entries merged(const Entries& entries);

}  // namespace softwarp::libs::cusparse
