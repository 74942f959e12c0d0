#include "libraries/cudnn/legacy/convolution.h"

namespace softwarp::libs::cudnn {
namespace {

Window checked_window(Convolution convolution, Descriptor x, Descriptor w, Descriptor y) {
  check_convolution(out(convolution).window, out(x), out(w), out(y));
  demand(x->sizes[1] == w->sizes[1] * convolution->groups,
         "the input's channels are not the filter's times the group count", kInvalid);
  demand(x->type == w->type && (x->type == y->type || x->type == CUDNN_DATA_INT8),
         "the tensors differ in their types", kInvalid);
  return convolution->window;
}

}  // namespace

void set_convolution(cudnnConvolutionStruct* convolution, int rank, const int* padding, const int* strides,
                     const int* dilations, cudnnConvolutionMode_t mode, cudnnDataType_t compute) {
  const Window window{shape_of(padding, rank), shape_of(padding, rank), shape_of(strides, rank),
                      shape_of(dilations, rank), at_most(mode, CUDNN_CROSS_CORRELATION) == CUDNN_CONVOLUTION};
  require(std::ranges::min(window.padding_before) >= 0 && std::ranges::min(window.strides) >= 1 &&
          std::ranges::min(window.dilations) >= 1);
  out(convolution).window = window;
  convolution->compute = compute;
}

void set_convolution(cudnnConvolutionStruct* convolution, int padding_h, int padding_w, int stride_h,
                     int stride_w, int dilation_h, int dilation_w, cudnnConvolutionMode_t mode,
                     cudnnDataType_t compute) {
  set_convolution(convolution, 2, std::array{padding_h, padding_w}.data(),
                  std::array{stride_h, stride_w}.data(), std::array{dilation_h, dilation_w}.data(), mode,
                  compute);
}

void get_convolution(Convolution convolution, int room, int* rank, int* padding, int* strides, int* dilations,
                     cudnnConvolutionMode_t* mode, cudnnDataType_t* compute) {
  const Window& window = out(convolution).window;
  out(rank) = static_cast<int>(window.strides.size());
  std::copy_n(window.padding_before.begin(), std::min(room, *rank), &out(padding));
  std::copy_n(window.strides.begin(), std::min(room, *rank), &out(strides));
  std::copy_n(window.dilations.begin(), std::min(room, *rank), &out(dilations));
  out(mode) = window.is_flipped ? CUDNN_CONVOLUTION : CUDNN_CROSS_CORRELATION;
  out(compute) = convolution->compute;
}

void get_convolved_sizes(Convolution convolution, Descriptor x, Descriptor w, int rank, int* sizes) {
  require(rank == std::ssize(out(x).sizes));
  std::ranges::copy(out(convolution).window.output_sizes(x->sizes, out(w).sizes), &out(sizes));
}

void get_convolved_sizes(Convolution convolution, Descriptor x, Descriptor w, int* n, int* c, int* h,
                         int* width) {
  give_sizes(out(convolution).window.output_sizes(out(x).sizes, out(w).sizes), {n, c, h, width});
}

void convolve_forward(Handle handle, const void* alpha, Descriptor x_layout, const void* x,
                      Descriptor w_layout, const void* w, Convolution convolution, int algorithm,
                      void* /*workspace*/, size_t /*size*/, const void* beta, Descriptor y_layout, void* y) {
  demand(algorithm != CUDNN_CONVOLUTION_FWD_ALGO_DIRECT, "cuDNN does not have the direct algorithm");
  blend(handle, alpha, beta, {y_layout, y},
        [window = checked_window(convolution, x_layout, w_layout, y_layout), in = Tensor(x_layout, x),
         filter = Tensor(w_layout, w)] { return convolve(window, in.load(), filter.load()); });
}

void convolve_and_activate(Handle handle, const void* alpha1, Descriptor x_layout, const void* x,
                           Descriptor w_layout, const void* w, Convolution convolution, int /*algorithm*/,
                           void* /*workspace*/, size_t /*size*/, const void* alpha2, Descriptor z_layout,
                           const void* z, Descriptor bias_layout, const void* bias,
                           const cudnnActivationStruct* activation, Descriptor y_layout, void* y) {
  const Window window = checked_window(convolution, x_layout, w_layout, y_layout);
  const Tensor in(x_layout, x), filter(w_layout, w), side(z_layout, z), offsets(bias_layout, bias),
      result(y_layout, y);
  check_alike({z_layout, y_layout});
  broadcast_strides(offsets.layout.sizes, result.layout.sizes);
  demand(out(activation).mode == CUDNN_ACTIVATION_RELU || activation->mode == CUDNN_ACTIVATION_IDENTITY,
         "the activation must be ReLU or the identity");
  enqueue(context_of(handle).stream, [=, own = result.factor(alpha1), other = result.factor(alpha2),
                                      function = function_of(*activation)] {
    const Array sums = (convolve(window, in.load(), filter.load()) * own) +
                       Array::load(offsets.layout, offsets.address, in.layout.is_double());
    result.store(function(other == 0 ? sums : sums + (side.load() * other)));
  });
}

void backward_data(Handle handle, const void* alpha, Descriptor w_layout, const void* w, Descriptor dy_layout,
                   const void* dy, Convolution convolution, int /*algorithm*/, void* /*workspace*/,
                   size_t /*size*/, const void* beta, Descriptor dx_layout, void* dx) {
  const Window window = checked_window(convolution, dx_layout, w_layout, dy_layout);
  blend(handle, alpha, beta, {dx_layout, dx},
        [window, sizes = dx_layout->sizes, filter = Tensor(w_layout, w), gradient = Tensor(dy_layout, dy)] {
          return gradient_of_data(window, sizes, filter.load(), gradient.load());
        });
}

void backward_filter(Handle handle, const void* alpha, Descriptor x_layout, const void* x,
                     Descriptor dy_layout, const void* dy, Convolution convolution, int /*algorithm*/,
                     void* /*workspace*/, size_t /*size*/, const void* beta, Descriptor dw_layout, void* dw) {
  const Window window = checked_window(convolution, x_layout, dw_layout, dy_layout);
  blend(handle, alpha, beta, {dw_layout, dw},
        [window, sizes = dw_layout->sizes, in = Tensor(x_layout, x), gradient = Tensor(dy_layout, dy)] {
          return gradient_of_filter(window, in.load(), sizes, gradient.load());
        });
}

void backward_bias(Handle handle, const void* alpha, Descriptor dy_layout, const void* dy, const void* beta,
                   Descriptor db_layout, void* db) {
  const cudnnReduceTensorStruct sum;
  reduce_tensor(handle, &sum, nullptr, 0, nullptr, 0, alpha, dy_layout, dy, beta, db_layout, db);
}

}  // namespace softwarp::libs::cudnn
