// cuSPARSE's handle, and its descriptions of vectors and matrices. A vector is a matrix of one column.
#pragma once

#include <cusparse.h>

#include "libraries/common/elements.h"

// NOLINTBEGIN(readability-identifier-naming): the header's names
struct cusparseContext {
  cudaStream_t stream = nullptr;
  cusparsePointerMode_t pointer_mode = CUSPARSE_POINTER_MODE_HOST;
};

struct cusparseSpMatDescr {
  cusparseFormat_t format;
  int64_t rows, columns, count;  // the last is of blocks
  // For coordinates, the rows and the columns. Otherwise the offsets, and the other dimension's indices.
  const void* first_indices;
  const void* second_indices;
  const void* values;
  cusparseIndexType_t first_type, second_type;
  cusparseIndexBase_t base;
  cudaDataType type;
  int64_t block_rows = 1, block_columns = 1;
  cusparseOrder_t block_order = CUSPARSE_ORDER_ROW;
  int batch = 1;
  std::array<int64_t, 3> batch_strides = {};  // of the three arrays
  cusparseFillMode_t fill = CUSPARSE_FILL_MODE_LOWER;
  cusparseDiagType_t diagonal = CUSPARSE_DIAG_TYPE_NON_UNIT;
};
struct cusparseSpVecDescr : cusparseSpMatDescr {};

struct cusparseDnMatDescr {
  int64_t rows, columns, ld;
  const void* values;
  cudaDataType type;
  cusparseOrder_t order = CUSPARSE_ORDER_COL;
  int batch = 1;
  int64_t batch_stride = 0;
};
struct cusparseDnVecDescr : cusparseDnMatDescr {};
// NOLINTEND(readability-identifier-naming)

namespace softwarp::libs::cusparse {

constexpr Statuses kStatuses = {CUSPARSE_STATUS_INVALID_VALUE, CUSPARSE_STATUS_NOT_SUPPORTED,
                                CUSPARSE_STATUS_NOT_INITIALIZED, CUSPARSE_STATUS_EXECUTION_FAILED,
                                CUSPARSE_STATUS_ALLOC_FAILED};

using Handle = cusparseHandle_t;
using Sparse = cusparseSpMatDescr;
using Dense = cusparseDnMatDescr;

void get_version(Handle handle, int* version);
Factor factor_of(Handle handle, const void* address, cudaDataType type);

// We need none, but some programs take a size of 0 for an error.
constexpr int kBuffer = 128;

// The size is the last argument.
void buffer_size(Handle handle, auto... arguments) {
  context_of(handle);
  out(std::get<sizeof...(arguments) - 1>(std::tuple(arguments...))) = kBuffer;
}

// It only makes a card's later calls faster.
void preprocess(Handle handle, auto... /*arguments*/) { context_of(handle); }

// These two throw for what no matrix can be.
Sparse checked(const Sparse& matrix);
Dense checked(const Dense& matrix);

template <cusparseFormat_t kFormat>
void create_compressed(auto** matrix, auto... fields) {
  out(matrix) = new Sparse(checked(Sparse{kFormat, fields...}));
}

void create_coordinates(auto** matrix, int64_t rows, int64_t columns, int64_t count, const void* row_indices,
                        const void* column_indices, const void* values, cusparseIndexType_t index_type,
                        auto... rest) {
  create_compressed<CUSPARSE_FORMAT_COO>(matrix, rows, columns, count, row_indices, column_indices, values,
                                         index_type, index_type, rest...);
}

void create_blocks(auto** matrix, int64_t rows, int64_t columns, int64_t count, int64_t height, int64_t width,
                   const void* offsets, const void* indices, const void* values,
                   cusparseIndexType_t offset_type, cusparseIndexType_t index_type, cusparseIndexBase_t base,
                   cudaDataType type, cusparseOrder_t order) {
  create_compressed<CUSPARSE_FORMAT_BSR>(matrix, rows * height, columns * width, count, offsets, indices,
                                         values, offset_type, index_type, base, type, height, width, order);
}

// It has no column indices.
void create_sparse_vector(auto** vector, int64_t size, int64_t count, const void* indices, const void* values,
                          cusparseIndexType_t index_type, cusparseIndexBase_t base, cudaDataType type) {
  require(count <= size);
  out(vector) = new cusparseSpVecDescr{checked(Sparse{CUSPARSE_FORMAT_COO, size, 1, count, indices, nullptr,
                                                      values, index_type, index_type, base, type})};
}

void create_dense(auto** matrix, auto... fields) { out(matrix) = new Dense(checked(Dense{fields...})); }

void create_dense_vector(auto** vector, int64_t size, const void* values, cudaDataType type) {
  out(vector) = new cusparseDnVecDescr{checked(Dense{size, 1, size, values, type})};
}

// Each of the program's pointers gets the field in its place.
void give(auto fields, auto*... results) {
  const auto assign = []<class T>(T* result, auto field) {
    if constexpr (std::is_pointer_v<T>) {
      out(result) = const_cast<void*>(field);
    } else {
      out(result) = field;
    }
  };
  std::apply([&](auto... each) { (assign(results, each), ...); }, fields);
}

template <class Descriptor>
void get_fields(Descriptor* descriptor, auto*... results) {
  const auto& m = out(descriptor);
  if constexpr (std::is_same_v<const Descriptor, const cusparseDnVecDescr>) {
    give(std::tuple(m.rows, m.values, m.type), results...);
  } else if constexpr (std::is_same_v<const Descriptor, const Dense>) {
    give(std::tuple(m.rows, m.columns, m.ld, m.values, m.type, m.order), results...);
  } else if constexpr (std::is_same_v<const Descriptor, const cusparseSpVecDescr>) {
    give(std::tuple(m.rows, m.count, m.first_indices, m.values, m.first_type, m.base, m.type), results...);
  } else {
    constexpr bool kHasOneIndexType = sizeof...(results) == 9;
    require(kHasOneIndexType == (m.format == CUSPARSE_FORMAT_COO));
    const std::tuple start(m.rows, m.columns, m.count, m.first_indices, m.second_indices, m.values,
                           m.first_type);
    give(std::tuple_cat(start, std::get<kHasOneIndexType>(std::pair(std::tuple(m.second_type), std::tuple())),
                        std::tuple(m.base, m.type)),
         results...);
  }
}

void get_values(auto* descriptor, auto** values) { give(std::tuple(out(descriptor).values), values); }
void set_values(auto* descriptor, void* values) { out(descriptor).values = values; }
void set_pointers(Sparse* matrix, void* first_indices, void* second_indices, void* values);
void get_size(const Sparse* matrix, int64_t* rows, int64_t* columns, int64_t* count);

// A stride that is left out is like the one before it.
void set_batch(Sparse* matrix, int batch, int64_t first, int64_t second = -1, int64_t of_values = -1);
void set_batch(Dense* matrix, int batch, int64_t stride);
void get_batch(const Sparse* matrix, int* batch);
void get_batch(const Dense* matrix, int* batch, int64_t* stride);

void set_attribute(Sparse* matrix, cusparseSpMatAttribute_t attribute, const void* value, size_t size);
void get_attribute(const Sparse* matrix, cusparseSpMatAttribute_t attribute, void* value, size_t size);

}  // namespace softwarp::libs::cusparse
