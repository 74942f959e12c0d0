// Convolutions. Every algorithm runs as our one, so the searches offer only the first ones.
#pragma once

#include "libraries/cudnn/legacy/layers.h"

// NOLINTBEGIN(readability-identifier-naming): the header's names
struct cudnnConvolutionStruct {
  softwarp::libs::cudnn::Window window;
  cudnnDataType_t compute = CUDNN_DATA_FLOAT;
  cudnnMathType_t math = CUDNN_DEFAULT_MATH;  // it only allows what we never do
  int groups = 1;
};
// NOLINTEND(readability-identifier-naming)

namespace softwarp::libs::cudnn {

using Convolution = const cudnnConvolutionStruct*;

void set_convolution(cudnnConvolutionStruct* convolution, int rank, const int* padding, const int* strides,
                     const int* dilations, cudnnConvolutionMode_t mode, cudnnDataType_t compute);
void set_convolution(cudnnConvolutionStruct* convolution, int padding_h, int padding_w, int stride_h,
                     int stride_w, int dilation_h, int dilation_w, cudnnConvolutionMode_t mode,
                     cudnnDataType_t compute);
void get_convolution(Convolution convolution, int room, int* rank, int* padding, int* strides, int* dilations,
                     cudnnConvolutionMode_t* mode, cudnnDataType_t* compute);
void get_convolved_sizes(Convolution convolution, Descriptor x, Descriptor w, int rank, int* sizes);
void get_convolved_sizes(Convolution convolution, Descriptor x, Descriptor w, int* n, int* c, int* h,
                         int* width);

// The first is the general one, and the second is what PyTorch takes by default.
constexpr int kAlgorithms = 2;

inline void count_algorithms(Handle handle, int* count) {
  context_of(handle);
  out(count) = kAlgorithms;
}

template <class Result>
void find_algorithms(Handle handle, Descriptor /*first*/, Descriptor /*second*/, Convolution convolution,
                     Descriptor /*result*/, int wanted, int* count, Result* results) {
  context_of(handle);
  require(wanted >= 1 && results);
  out(count) = std::min(wanted, kAlgorithms);
  for (int i = 0; i < *count; ++i)
    results[i] = {static_cast<decltype(results->algo)>(kAlgorithms - 1 - i),
                  CUDNN_STATUS_SUCCESS,
                  0,
                  0,
                  CUDNN_DETERMINISTIC,
                  out(convolution).math,
                  {}};
}

void find_algorithms(Handle handle, Descriptor first, const void* /*data*/, Descriptor second,
                     const void* /*data*/, Convolution convolution, Descriptor result, void* /*data*/,
                     int wanted, int* count, auto* results, void* /*workspace*/, size_t /*size*/) {
  find_algorithms(handle, first, second, convolution, result, wanted, count, results);
}

void convolve_forward(Handle handle, const void* alpha, Descriptor x_layout, const void* x,
                      Descriptor w_layout, const void* w, Convolution convolution, int algorithm,
                      void* workspace, size_t size, const void* beta, Descriptor y_layout, void* y);
void convolve_and_activate(Handle handle, const void* alpha1, Descriptor x_layout, const void* x,
                           Descriptor w_layout, const void* w, Convolution convolution, int algorithm,
                           void* workspace, size_t size, const void* alpha2, Descriptor z_layout,
                           const void* z, Descriptor bias_layout, const void* bias,
                           const cudnnActivationStruct* activation, Descriptor y_layout, void* y);
void backward_data(Handle handle, const void* alpha, Descriptor w_layout, const void* w, Descriptor dy_layout,
                   const void* dy, Convolution convolution, int algorithm, void* workspace, size_t size,
                   const void* beta, Descriptor dx_layout, void* dx);
void backward_filter(Handle handle, const void* alpha, Descriptor x_layout, const void* x,
                     Descriptor dy_layout, const void* dy, Convolution convolution, int algorithm,
                     void* workspace, size_t size, const void* beta, Descriptor dw_layout, void* dw);
void backward_bias(Handle handle, const void* alpha, Descriptor dy_layout, const void* dy, const void* beta,
                   Descriptor db_layout, void* db);

}  // namespace softwarp::libs::cudnn
