#include "libraries/cusparse/descriptors.h"

#include <cstring>

namespace softwarp::libs::cusparse {
namespace {

auto* attribute_in(auto* matrix, cusparseSpMatAttribute_t attribute, const void* value, size_t size) {
  using Bytes =
      std::conditional_t<std::is_const_v<std::remove_pointer_t<decltype(matrix)>>, const void*, void*>;
  require(matrix && value && size == sizeof(int));
  return at_most(attribute, CUSPARSE_SPMAT_DIAG_TYPE) == CUSPARSE_SPMAT_FILL_MODE ? Bytes{&matrix->fill}
                                                                                  : Bytes{&matrix->diagonal};
}

}  // namespace

void get_version(Handle handle, int* version) {
  context_of(handle);
  out(version) = CUSPARSE_VERSION;
}

Factor factor_of(Handle handle, const void* address, cudaDataType type) {
  return {address, type, context_of(handle).pointer_mode == CUSPARSE_POINTER_MODE_HOST};
}

Sparse checked(const Sparse& matrix) {
  require(matrix.rows >= 0 && matrix.columns >= 0 && matrix.count >= 0 && matrix.block_rows >= 1 &&
          matrix.block_columns >= 1);
  at_most(matrix.base, CUSPARSE_INDEX_BASE_ONE);
  for (const cusparseIndexType_t type : {matrix.first_type, matrix.second_type})
    require(type == CUSPARSE_INDEX_32I || type == CUSPARSE_INDEX_64I, kUnsupported);
  size_of(matrix.type);
  return matrix;
}

Dense checked(const Dense& matrix) {
  require(matrix.rows >= 0 && matrix.columns >= 0 &&
          (matrix.order == CUSPARSE_ORDER_COL || matrix.order == CUSPARSE_ORDER_ROW));
  demand(matrix.ld >= (matrix.order == CUSPARSE_ORDER_COL ? matrix.rows : matrix.columns),
         "the leading dimension is too small", kInvalid);
  size_of(matrix.type);
  return matrix;
}

void set_pointers(Sparse* matrix, void* first_indices, void* second_indices, void* values) {
  out(matrix).first_indices = first_indices;
  matrix->second_indices = second_indices;
  matrix->values = values;
}

void get_size(const Sparse* matrix, int64_t* rows, int64_t* columns, int64_t* count) {
  const Sparse& m = out(matrix);
  give(std::tuple(m.rows / m.block_rows, m.columns / m.block_columns, m.count), rows, columns, count);
}

void set_batch(Sparse* matrix, int batch, int64_t first, int64_t second, int64_t of_values) {
  require(batch >= 1 && first >= 0);
  out(matrix).batch = batch;
  if (second < 0) second = first;
  matrix->batch_strides = {first, second, of_values < 0 ? second : of_values};
}

void set_batch(Dense* matrix, int batch, int64_t stride) {
  require(batch >= 1 && stride >= 0);
  out(matrix).batch = batch;
  matrix->batch_stride = stride;
}

void get_batch(const Sparse* matrix, int* batch) { out(batch) = out(matrix).batch; }

void get_batch(const Dense* matrix, int* batch, int64_t* stride) {
  give(std::tuple(out(matrix).batch, out(matrix).batch_stride), batch, stride);
}

void set_attribute(Sparse* matrix, cusparseSpMatAttribute_t attribute, const void* value, size_t size) {
  std::memcpy(attribute_in(matrix, attribute, value, size), value, size);
}

void get_attribute(const Sparse* matrix, cusparseSpMatAttribute_t attribute, void* value, size_t size) {
  std::memcpy(value, attribute_in(matrix, attribute, value, size), size);
}

}  // namespace softwarp::libs::cusparse

extern "C" {

const char* cusparseGetErrorName(cusparseStatus_t status) {
  constexpr std::array kNames = {"CUSPARSE_STATUS_SUCCESS",
                                 "CUSPARSE_STATUS_NOT_INITIALIZED",
                                 "CUSPARSE_STATUS_ALLOC_FAILED",
                                 "CUSPARSE_STATUS_INVALID_VALUE",
                                 "CUSPARSE_STATUS_ARCH_MISMATCH",
                                 "CUSPARSE_STATUS_MAPPING_ERROR",
                                 "CUSPARSE_STATUS_EXECUTION_FAILED",
                                 "CUSPARSE_STATUS_INTERNAL_ERROR",
                                 "CUSPARSE_STATUS_MATRIX_TYPE_NOT_SUPPORTED",
                                 "CUSPARSE_STATUS_ZERO_PIVOT",
                                 "CUSPARSE_STATUS_NOT_SUPPORTED",
                                 "CUSPARSE_STATUS_INSUFFICIENT_RESOURCES"};
  return static_cast<size_t>(status) < kNames.size() ? kNames[status] : "an unknown status";
}
const char* cusparseGetErrorString(cusparseStatus_t status) { return cusparseGetErrorName(status); }

}  // extern "C"
