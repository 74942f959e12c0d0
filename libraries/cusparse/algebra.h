// Products and triangular solves of the generic API. Each has one algorithm, and ignores its last arguments:
// the choice of one, and a buffer.
#pragma once

#include <optional>

#include "libraries/cusparse/entries.h"

// NOLINTBEGIN(readability-identifier-naming): the header's names
struct cusparseSpSVDescr {
  bool is_analyzed = false;
};
struct cusparseSpSMDescr : cusparseSpSVDescr {};

struct cusparseSpGEMMDescr {
  int64_t terms = 0;
  std::shared_ptr<softwarp::libs::cusparse::Entries> product;
};
// NOLINTEND(readability-identifier-naming)

namespace softwarp::libs::cusparse {

using Operation = cusparseOperation_t;
constexpr Operation kAsItIs = CUSPARSE_OPERATION_NON_TRANSPOSE;

void multiply(Handle handle, Operation a_operation, Operation b_operation, const void* alpha, const Sparse* a,
              const Dense* b, const void* beta, const Dense* c, cudaDataType compute, int = 0,
              void* = nullptr);
void multiply_vector(Handle handle, Operation operation, auto... rest) {
  multiply(handle, operation, kAsItIs, rest...);
}
// Only where C has entries.
void multiply_sampled(Handle handle, Operation a_operation, Operation b_operation, const void* alpha,
                      const Dense* a, const Dense* b, const void* beta, const Sparse* c, cudaDataType compute,
                      int, void*);

// A call without a buffer asks for its size.
void estimate_product(Handle handle, Operation a_operation, Operation b_operation, const void* alpha,
                      const Sparse* a, const Sparse* b, const void* beta, Sparse* c, cudaDataType compute,
                      int, cusparseSpGEMMDescr* state, size_t* size, void* buffer);
void estimate_memory(Handle handle, Operation, Operation, const void*, const Sparse*, const Sparse*,
                     const void*, Sparse*, cudaDataType, int, cusparseSpGEMMDescr* state, float, size_t* size,
                     void* buffer, size_t* next_size);
void compute_product(Handle handle, Operation a_operation, Operation b_operation, const void* alpha,
                     const Sparse* a, const Sparse* b, const void* beta, Sparse* c, cudaDataType compute, int,
                     cusparseSpGEMMDescr* state, size_t* size, void* buffer);
void copy_product(Handle handle, Operation, Operation, const void* alpha, const Sparse*, const Sparse*,
                  const void* beta, Sparse* c, cudaDataType compute, int, cusparseSpGEMMDescr* state);

// Its state stands before its buffer.
void analyze(Handle handle, auto... arguments) {
  context_of(handle);
  out(std::get<sizeof...(arguments) - 2>(std::tuple(arguments...))).is_analyzed = true;
}
void solve(Handle handle, Operation a_operation, Operation b_operation, const void* alpha, const Sparse* a,
           const Dense* b, const Dense* c, cudaDataType compute, int, const cusparseSpSVDescr* state);
void solve_vector(Handle handle, Operation operation, auto... rest) {
  solve(handle, operation, kAsItIs, rest...);
}

// The first row whose diagonal is missing or 0. For work that is running.
std::optional<int64_t> first_zero_pivot(const Sparse& matrix);

}  // namespace softwarp::libs::cusparse
