// The routines of level 1 whose names end in Ex. They take their types as arguments.
#pragma once

#include "libraries/cublas/handle.h"

namespace softwarp::libs::cublas {

void mixed_dot(bool conjugates, cublasHandle_t handle, Count n, const void* x, cudaDataType x_type,
               Count incx, const void* y, cudaDataType y_type, Count incy, void* result,
               cudaDataType result_type, cudaDataType execution);
template <bool kConjugates>
void dot_ex(auto... arguments) {
  mixed_dot(kConjugates, arguments...);
}
void nrm2_ex(cublasHandle_t handle, Count n, const void* x, cudaDataType type, Count incx, void* result,
             cudaDataType result_type, cudaDataType execution);
void axpy_ex(cublasHandle_t handle, Count n, const void* alpha, cudaDataType alpha_type, const void* x,
             cudaDataType x_type, Count incx, void* y, cudaDataType y_type, Count incy,
             cudaDataType execution);
void scal_ex(cublasHandle_t handle, Count n, const void* alpha, cudaDataType alpha_type, void* x,
             cudaDataType type, Count incx, cudaDataType execution);

}  // namespace softwarp::libs::cublas
