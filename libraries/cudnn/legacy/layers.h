// Activations, softmax, pooling, local response normalisation and dropout.
#pragma once

#include "libraries/cudnn/legacy/tensors.h"
#include "libraries/cudnn/math/recurrent.h"
#include "libraries/cudnn/math/windows.h"

// NOLINTBEGIN(readability-identifier-naming): the header's names
struct cudnnActivationStruct {
  cudnnActivationMode_t mode = CUDNN_ACTIVATION_RELU;
  cudnnNanPropagation_t nans = CUDNN_NOT_PROPAGATE_NAN;
  double coefficient = 0, swish_beta = 1;
};
struct cudnnPoolingStruct : softwarp::libs::cudnn::Pooling {};
struct cudnnLRNStruct {
  unsigned size = 5;
  double alpha = 1e-4, beta = 0.75, k = 2;
};
struct cudnnDropoutStruct {
  float probability = 0;
  void* state = nullptr;
  uint64_t seed = 0;
};
// NOLINTEND(readability-identifier-naming)

namespace softwarp::libs::cudnn {

void set_activation(cudnnActivationStruct* activation, cudnnActivationMode_t mode, cudnnNanPropagation_t nans,
                    double coefficient);
void get_activation(const cudnnActivationStruct* activation, cudnnActivationMode_t* mode,
                    cudnnNanPropagation_t* nans, double* coefficient);
Pointwise function_of(const cudnnActivationStruct& activation);
void activate(Handle handle, const cudnnActivationStruct* activation, const void* alpha, Descriptor x_layout,
              const void* x, const void* beta, Descriptor y_layout, void* y);
void activate(Handle handle, const cudnnActivationStruct* activation, const void* alpha, Descriptor y_layout,
              const void* y, Descriptor dy_layout, const void* dy, Descriptor x_layout, const void* x,
              const void* beta, Descriptor dx_layout, void* dx);

void apply_softmax(Handle handle, cudnnSoftmaxAlgorithm_t algorithm, cudnnSoftmaxMode_t mode,
                   const void* alpha, Descriptor x_layout, const void* x, const void* beta,
                   Descriptor y_layout, void* y);
void apply_softmax(Handle handle, cudnnSoftmaxAlgorithm_t algorithm, cudnnSoftmaxMode_t mode,
                   const void* alpha, Descriptor y_layout, const void* y, Descriptor dy_layout,
                   const void* dy, const void* beta, Descriptor dx_layout, void* dx);

void set_pooling(Pooling* pooling, cudnnPoolingMode_t mode, cudnnNanPropagation_t nans, int rank,
                 const int* sizes, const int* padding, const int* strides);
void set_pooling(Pooling* pooling, cudnnPoolingMode_t mode, cudnnNanPropagation_t nans, int height, int width,
                 int padding_h, int padding_w, int stride_h, int stride_w);
void get_pooled_sizes(const Pooling* pooling, Descriptor x, int rank, int* sizes);
void get_pooled_sizes(const Pooling* pooling, Descriptor x, int* n, int* c, int* h, int* w);
void pool(Handle handle, const Pooling* pooling, const void* alpha, Descriptor x_layout, const void* x,
          const void* beta, Descriptor y_layout, void* y);
void pool(Handle handle, const Pooling* pooling, const void* alpha, Descriptor y_layout, const void* y,
          Descriptor dy_layout, const void* dy, Descriptor x_layout, const void* x, const void* beta,
          Descriptor dx_layout, void* dx);

void set_response(cudnnLRNStruct* response, unsigned size, double alpha, double beta, double k);
void normalize_response(Handle handle, const cudnnLRNStruct* response, cudnnLRNMode_t mode, const void* alpha,
                        Descriptor x_layout, const void* x, const void* beta, Descriptor y_layout, void* y);
void normalize_response(Handle handle, const cudnnLRNStruct* response, cudnnLRNMode_t mode, const void* alpha,
                        Descriptor y_layout, const void* y, Descriptor dy_layout, const void* dy,
                        Descriptor x_layout, const void* x, const void* beta, Descriptor dx_layout, void* dx);

// The generator's state is its seed and the number of its uses, in the program's device memory.
void get_state_size(Handle handle, size_t* size);
void restore_dropout(cudnnDropoutStruct* dropout, Handle handle, float probability, void* state, size_t size,
                     uint64_t seed);
void set_dropout(cudnnDropoutStruct* dropout, Handle handle, float probability, void* state, size_t size,
                 uint64_t seed);
void get_dropout(const cudnnDropoutStruct* dropout, Handle handle, float* probability, void** state,
                 unsigned long long* seed);
// For work that is running.
Network::Noise next_noise(const cudnnDropoutStruct& dropout);
void get_mask_size(Descriptor x, size_t* size);
void drop(bool is_backward, Handle handle, const cudnnDropoutStruct* dropout, Descriptor x_layout,
          const void* x, Descriptor y_layout, void* y, void* reserve, size_t size);
template <bool kIsBackward>
void apply_dropout(auto... arguments) {
  drop(kIsBackward, arguments...);
}

}  // namespace softwarp::libs::cudnn
