// Recurrent networks. The reserve space keeps the forward call's input, from which the backward call runs it
// again, and then the gradients of the weights.
#pragma once

#include "libraries/cudnn/legacy/layers.h"

// NOLINTBEGIN(readability-identifier-naming): the header's names
struct cudnnRNNStruct : softwarp::libs::cudnn::Network {
  cudnnDataType_t type = CUDNN_DATA_FLOAT;
  cudnnDropoutStruct generator = {};
};
struct cudnnRNNDataStruct {
  cudnnDataType_t type;
  cudnnRNNDataLayout_t order;
  int64_t steps, features;
  std::vector<int> lengths;
  double padding;
};
// NOLINTEND(readability-identifier-naming)

namespace softwarp::libs::cudnn {

using Rnn = const cudnnRNNStruct*;
using Sequences = const cudnnRNNDataStruct*;

void set_network(cudnnRNNStruct* rnn, cudnnRNNAlgo_t algorithm, cudnnRNNMode_t cell,
                 cudnnRNNBiasMode_t biases, cudnnDirectionMode_t directions, cudnnRNNInputMode_t input,
                 cudnnDataType_t type, cudnnDataType_t compute, cudnnMathType_t math, int inputs, int hidden,
                 int projected, int layers, const cudnnDropoutStruct* dropout, uint32_t flags);
void set_sequences(cudnnRNNDataStruct* data, cudnnDataType_t type, cudnnRNNDataLayout_t order, int steps,
                   int batch, int features, const int* lengths, void* padding);
void get_space_sizes(Handle handle, Rnn rnn, cudnnForwardMode_t mode, Sequences x, size_t* workspace,
                     size_t* reserve);
void get_weight_bytes(Handle handle, Rnn rnn, size_t* bytes);
void find_weights(Handle handle, Rnn rnn, int pass, size_t bytes, const void* weights, int id,
                  Layout* matrix_layout, void** matrix, Layout* bias_layout, void** bias);

void rnn_forward(Handle handle, Rnn rnn, cudnnForwardMode_t mode, const int* lengths, Sequences x_layout,
                 const void* x, Sequences y_layout, void* y, Descriptor h_layout, const void* hx, void* hy,
                 Descriptor c_layout, const void* cx, void* cy, size_t weight_bytes, const void* weights,
                 size_t workspace_size, void* workspace, size_t reserve_size, void* reserve);
void rnn_backward_data(Handle handle, Rnn rnn, const int* lengths, Sequences y_layout, const void* y,
                       const void* dy, Sequences x_layout, void* dx, Descriptor h_layout, const void* hx,
                       const void* dhy, void* dhx, Descriptor c_layout, const void* cx, const void* dcy,
                       void* dcx, size_t weight_bytes, const void* weights, size_t workspace_size,
                       void* workspace, size_t reserve_size, void* reserve);
void rnn_backward_weights(Handle handle, Rnn rnn, cudnnWgradMode_t mode, const int* lengths,
                          Sequences x_layout, const void* x, Descriptor h_layout, const void* hx,
                          Sequences y_layout, const void* y, size_t weight_bytes, void* gradients,
                          size_t workspace_size, void* workspace, size_t reserve_size, void* reserve);

}  // namespace softwarp::libs::cudnn
