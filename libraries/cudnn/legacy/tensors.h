// cuDNN's handle and tensor descriptors, and the routines on whole tensors.
#pragma once

#include "libraries/cudnn/math/pointwise.h"

// NOLINTBEGIN(readability-identifier-naming): the header's names
struct cudnnContext {
  cudaStream_t stream = nullptr;
};
struct cudnnTensorStruct : softwarp::libs::cudnn::Layout {};
struct cudnnFilterStruct : softwarp::libs::cudnn::Layout {
  cudnnTensorFormat_t format = CUDNN_TENSOR_NCHW;
};
struct cudnnOpTensorStruct {
  cudnnOpTensorOp_t kind = CUDNN_OP_TENSOR_ADD;
};
struct cudnnReduceTensorStruct {
  cudnnReduceTensorOp_t operation = CUDNN_REDUCE_TENSOR_ADD;
};
// NOLINTEND(readability-identifier-naming)

namespace softwarp::libs::cudnn {

constexpr Statuses kStatuses = {CUDNN_STATUS_BAD_PARAM, CUDNN_STATUS_NOT_SUPPORTED,
                                CUDNN_STATUS_BAD_PARAM_NULL_POINTER, CUDNN_STATUS_EXECUTION_FAILED,
                                CUDNN_STATUS_INTERNAL_ERROR_HOST_ALLOCATION_FAILED};

using Handle = cudnnHandle_t;
using Descriptor = const Layout*;

// A tensor in a call. Its descriptor is copied, since the program may change that at once.
struct Tensor {
  Tensor(Descriptor descriptor, const void* first);
  // These two are for work that is running.
  Array load() const { return Array::load(layout, address, layout.is_double()); }
  void store(const Array& values, double alpha = 1, double beta = 0) const {
    values.store(layout, address, alpha, beta);
  }
  // Alpha and beta are on the host. They are doubles for a tensor of doubles, and otherwise floats.
  double factor(const void* value) const;

  Layout layout;
  void* address;
};

// Puts y = alpha * compute() + beta * y into the stream.
void blend(Handle handle, const void* alpha, const void* beta, const Tensor& y,
           std::function<Array()> compute);
// Throws Failure unless all have the same sizes and type.
void check_alike(std::initializer_list<Descriptor> tensors);

// We need no workspace. The size is the last argument.
void no_workspace(Handle handle, auto... arguments) {
  context_of(handle);
  out(std::get<sizeof...(arguments) - 1>(std::tuple(arguments...))) = 0;
}

// Gives a shape to the program's pointers, one for each size.
void give_sizes(const Shape& sizes, std::initializer_list<int*> results);
Shape shape_of(const int* sizes, int count);

void set_tensor(Layout* tensor, cudnnDataType_t type, int rank, const int* sizes, const int* strides);
void set_tensor(Layout* tensor, cudnnTensorFormat_t format, cudnnDataType_t type, int rank, const int* sizes);
void set_tensor(Layout* tensor, cudnnTensorFormat_t format, cudnnDataType_t type, int n, int c, int h, int w);
void set_tensor(Layout* tensor, cudnnDataType_t type, int n, int c, int h, int w, int n_stride, int c_stride,
                int h_stride, int w_stride);
void get_tensor(Descriptor tensor, int room, cudnnDataType_t* type, int* rank, int* sizes, int* strides);
void get_tensor(Descriptor tensor, cudnnDataType_t* type, int* n, int* c, int* h, int* w, int* n_stride,
                int* c_stride, int* h_stride, int* w_stride);
void get_bytes(Descriptor tensor, size_t* bytes);

void set_filter(cudnnFilterStruct* filter, cudnnDataType_t type, cudnnTensorFormat_t format, auto... sizes) {
  set_tensor(filter, format, type, sizes...);
  filter->format = format;
}
void get_filter(const cudnnFilterStruct* filter, int room, cudnnDataType_t* type, cudnnTensorFormat_t* format,
                int* rank, int* sizes);
void get_filter(const cudnnFilterStruct* filter, cudnnDataType_t* type, cudnnTensorFormat_t* format, int* k,
                int* c, int* h, int* w);

// The first is broadcast. That also makes it cudnnTransformTensor.
void add_tensor(Handle handle, const void* alpha, Descriptor a_layout, const void* a, const void* beta,
                Descriptor c_layout, void* c);
void fill_tensor(Handle handle, Descriptor layout, void* y, const void* value);
void scale_tensor(Handle handle, Descriptor layout, void* y, const void* alpha);

void set_operation(cudnnOpTensorStruct* operation, cudnnOpTensorOp_t kind, cudnnDataType_t compute,
                   cudnnNanPropagation_t nans);
void apply_operation(Handle handle, const cudnnOpTensorStruct* operation, const void* alpha1,
                     Descriptor a_layout, const void* a, const void* alpha2, Descriptor b_layout,
                     const void* b, const void* beta, Descriptor c_layout, void* c);

void set_reduction(cudnnReduceTensorStruct* reduction, cudnnReduceTensorOp_t operation,
                   cudnnDataType_t compute, cudnnNanPropagation_t nans, cudnnReduceTensorIndices_t indices,
                   cudnnIndicesType_t index_type);
void reduce_tensor(Handle handle, const cudnnReduceTensorStruct* reduction, void* indices,
                   size_t indices_size, void* workspace, size_t workspace_size, const void* alpha,
                   Descriptor a_layout, const void* a, const void* beta, Descriptor c_layout, void* c);

}  // namespace softwarp::libs::cudnn
