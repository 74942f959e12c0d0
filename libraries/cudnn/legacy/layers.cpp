#include "libraries/cudnn/legacy/layers.h"

#include "libraries/cudnn/math/normalization.h"

namespace softwarp::libs::cudnn {
namespace {

Shape softmax_sizes(cudnnSoftmaxMode_t mode, Shape sizes) {
  require(sizes.size() >= 2);
  std::fill(sizes.begin() + 1,
            at_most(mode, CUDNN_SOFTMAX_MODE_CHANNEL) == CUDNN_SOFTMAX_MODE_CHANNEL ? sizes.begin() + 2
                                                                                    : sizes.end(),
            1);
  return sizes;
}

Shape pooled_sizes(const Pooling* pooling, Descriptor x) {
  require(out(x).sizes.size() > 2);
  return out(pooling).window.output_sizes(x->sizes, pooling->sizes, x->sizes[1]);
}

void check_pooling(const Pooling* pooling, Descriptor x, Descriptor y) {
  const Shape sizes = pooled_sizes(pooling, x);
  demand(out(y).sizes.size() == sizes.size() &&
             std::equal(sizes.begin(), sizes.begin() + 2, y->sizes.begin()) && x->type == y->type,
         "the input and the output differ in their images, channels or types", kInvalid);
}

// For each channel, the sum over those from `before` below it to `after` above it.
Array sum_of_neighbours(const Array& x, int64_t before, int64_t after) {
  Shape sizes = x.sizes();
  const auto zeros = [&](int64_t channels) {
    return sizes[1] = channels, Array::filled(sizes, x.is_double());
  };
  const Array padded = concatenate({zeros(before), x, zeros(after)}, 1);
  Array sum = x.constant(0);
  for (int64_t first = 0; first <= before + after; ++first) sum = sum + padded.slice(1, first, x.sizes()[1]);
  return sum;
}

// Krizhevsky, Sutskever and Hinton (2012), section 3.3, with alpha divided by the window's size.
Array response_base(const cudnnLRNStruct& response, const Array& x) {
  return x.constant(response.k) + (sum_of_neighbours(x * x, (response.size - 1) / 2, response.size / 2) *
                                   (response.alpha / response.size));
}

Array power(const Array& x, double exponent) {
  return Pointwise{CUDNN_POINTWISE_POW}(x, x.constant(exponent));
}

}  // namespace

void set_activation(cudnnActivationStruct* activation, cudnnActivationMode_t mode, cudnnNanPropagation_t nans,
                    double coefficient) {
  out(activation) = {at_most(mode, CUDNN_ACTIVATION_SWISH), at_most(nans, CUDNN_PROPAGATE_NAN), coefficient,
                     activation->swish_beta};
}

void get_activation(const cudnnActivationStruct* activation, cudnnActivationMode_t* mode,
                    cudnnNanPropagation_t* nans, double* coefficient) {
  out(mode) = out(activation).mode;
  out(nans) = activation->nans;
  out(coefficient) = activation->coefficient;
}

Pointwise function_of(const cudnnActivationStruct& activation) {
  constexpr std::array kModes = {CUDNN_POINTWISE_SIGMOID_FWD, CUDNN_POINTWISE_RELU_FWD,
                                 CUDNN_POINTWISE_TANH_FWD,    CUDNN_POINTWISE_RELU_FWD,
                                 CUDNN_POINTWISE_ELU_FWD,     CUDNN_POINTWISE_IDENTITY,
                                 CUDNN_POINTWISE_SWISH_FWD};
  return {.mode = kModes[activation.mode],
          .upper_clip = activation.mode == CUDNN_ACTIVATION_CLIPPED_RELU ? activation.coefficient : INFINITY,
          .elu_alpha = activation.coefficient,
          .swish_beta = activation.swish_beta,
          .propagates_nan = activation.nans == CUDNN_PROPAGATE_NAN};
}

void activate(Handle handle, const cudnnActivationStruct* activation, const void* alpha, Descriptor x_layout,
              const void* x, const void* beta, Descriptor y_layout, void* y) {
  check_alike({x_layout, y_layout});
  demand(out(activation).mode != CUDNN_ACTIVATION_IDENTITY,
         "the identity is only for cudnnConvolutionBiasActivationForward", kInvalid);
  blend(handle, alpha, beta, {y_layout, y},
        [function = function_of(*activation), in = Tensor(x_layout, x)] { return function(in.load()); });
}

// It goes by y wherever it can, since the forward call may have worked in place.
void activate(Handle handle, const cudnnActivationStruct* activation, const void* alpha, Descriptor y_layout,
              const void* y, Descriptor dy_layout, const void* dy, Descriptor x_layout, const void* x,
              const void* beta, Descriptor dx_layout, void* dx) {
  check_alike({y_layout, dy_layout, x_layout, dx_layout});
  require(out(activation).mode != CUDNN_ACTIVATION_IDENTITY);
  blend(handle, alpha, beta, {dx_layout, dx},
        [a = *activation, in = Tensor(x_layout, x), result = Tensor(y_layout, y),
         gradient = Tensor(dy_layout, dy)] {
          if (a.mode == CUDNN_ACTIVATION_SWISH)
            return Pointwise{.mode = CUDNN_POINTWISE_SWISH_BWD, .swish_beta = a.swish_beta}(in.load(),
                                                                                            gradient.load());
          const auto slope = [&](double value) -> double {
            if (a.mode == CUDNN_ACTIVATION_SIGMOID) return value * (1 - value);
            if (a.mode == CUDNN_ACTIVATION_TANH) return 1 - (value * value);
            if (a.mode == CUDNN_ACTIVATION_ELU) return value > 0 ? 1 : value + a.coefficient;
            return value > 0 && (a.mode == CUDNN_ACTIVATION_RELU || value < a.coefficient);
          };
          return map(slope, result.load()) * gradient.load();
        });
}

void apply_softmax(Handle handle, cudnnSoftmaxAlgorithm_t algorithm, cudnnSoftmaxMode_t mode,
                   const void* alpha, Descriptor x_layout, const void* x, const void* beta,
                   Descriptor y_layout, void* y) {
  check_alike({x_layout, y_layout});
  blend(handle, alpha, beta, {y_layout, y},
        [=, in = Tensor(x_layout, x), sizes = softmax_sizes(mode, x_layout->sizes)] {
          return softmax(in.load(), sizes, algorithm == CUDNN_SOFTMAX_LOG);
        });
}

void apply_softmax(Handle handle, cudnnSoftmaxAlgorithm_t algorithm, cudnnSoftmaxMode_t mode,
                   const void* alpha, Descriptor y_layout, const void* y, Descriptor dy_layout,
                   const void* dy, const void* beta, Descriptor dx_layout, void* dx) {
  check_alike({y_layout, dy_layout, dx_layout});
  blend(handle, alpha, beta, {dx_layout, dx},
        [=, result = Tensor(y_layout, y), gradient = Tensor(dy_layout, dy),
         sizes = softmax_sizes(mode, y_layout->sizes)] {
          return softmax_backward(result.load(), gradient.load(), sizes, algorithm == CUDNN_SOFTMAX_LOG);
        });
}

void set_pooling(Pooling* pooling, cudnnPoolingMode_t mode, cudnnNanPropagation_t nans, int rank,
                 const int* sizes, const int* padding, const int* strides) {
  const Pooling chosen{
      at_most(mode, CUDNN_POOLING_MAX_DETERMINISTIC),
      nans,
      shape_of(sizes, rank),
      {shape_of(padding, rank), shape_of(padding, rank), shape_of(strides, rank), Shape(rank, 1)}};
  require(std::ranges::min(chosen.sizes) >= 1 && std::ranges::min(chosen.window.strides) >= 1 &&
          std::ranges::min(chosen.window.padding_before) >= 0);
  out(pooling) = chosen;
}

void set_pooling(Pooling* pooling, cudnnPoolingMode_t mode, cudnnNanPropagation_t nans, int height, int width,
                 int padding_h, int padding_w, int stride_h, int stride_w) {
  set_pooling(pooling, mode, nans, 2, std::array{height, width}.data(),
              std::array{padding_h, padding_w}.data(), std::array{stride_h, stride_w}.data());
}

void get_pooled_sizes(const Pooling* pooling, Descriptor x, int rank, int* sizes) {
  require(rank == std::ssize(out(x).sizes));
  std::ranges::copy(pooled_sizes(pooling, x), &out(sizes));
}

void get_pooled_sizes(const Pooling* pooling, Descriptor x, int* n, int* c, int* h, int* w) {
  give_sizes(pooled_sizes(pooling, x), {n, c, h, w});
}

void pool(Handle handle, const Pooling* pooling, const void* alpha, Descriptor x_layout, const void* x,
          const void* beta, Descriptor y_layout, void* y) {
  check_pooling(pooling, x_layout, y_layout);
  blend(handle, alpha, beta, {y_layout, y},
        [own = *pooling, in = Tensor(x_layout, x), sizes = y_layout->sizes] {
          return own.forward(in.load(), sizes);
        });
}

// An average needs no x.
void pool(Handle handle, const Pooling* pooling, const void* alpha, Descriptor /*y_layout*/,
          const void* /*y*/, Descriptor dy_layout, const void* dy, Descriptor x_layout, const void* x,
          const void* beta, Descriptor dx_layout, void* dx) {
  check_pooling(pooling, dx_layout, dy_layout);
  const bool averages = pooling->mode == CUDNN_POOLING_AVERAGE_COUNT_INCLUDE_PADDING ||
                        pooling->mode == CUDNN_POOLING_AVERAGE_COUNT_EXCLUDE_PADDING;
  const Tensor in = averages ? Tensor(dx_layout, dx) : Tensor(x_layout, x);
  check_alike({&in.layout, dx_layout});
  blend(handle, alpha, beta, {dx_layout, dx}, [=, own = *pooling, gradient = Tensor(dy_layout, dy)] {
    return own.backward(in.load(), gradient.load());
  });
}

void set_response(cudnnLRNStruct* response, unsigned size, double alpha, double beta, double k) {
  require(size >= CUDNN_LRN_MIN_N && size <= CUDNN_LRN_MAX_N && k >= CUDNN_LRN_MIN_K &&
          beta >= CUDNN_LRN_MIN_BETA);
  out(response) = {size, alpha, beta, k};
}

void normalize_response(Handle handle, const cudnnLRNStruct* response, cudnnLRNMode_t /*mode*/,
                        const void* alpha, Descriptor x_layout, const void* x, const void* beta,
                        Descriptor y_layout, void* y) {
  check_alike({x_layout, y_layout});
  require(x_layout->sizes.size() >= 4);
  blend(handle, alpha, beta, {y_layout, y}, [r = out(response), in = Tensor(x_layout, x)] {
    const Array values = in.load();
    return values * power(response_base(r, values), -r.beta);
  });
}

void normalize_response(Handle handle, const cudnnLRNStruct* response, cudnnLRNMode_t /*mode*/,
                        const void* alpha, Descriptor y_layout, const void* /*y*/, Descriptor dy_layout,
                        const void* dy, Descriptor x_layout, const void* x, const void* beta,
                        Descriptor dx_layout, void* dx) {
  check_alike({x_layout, y_layout, dy_layout, dx_layout});
  require(x_layout->sizes.size() >= 4);
  blend(handle, alpha, beta, {dx_layout, dx},
        [r = out(response), in = Tensor(x_layout, x), gradient = Tensor(dy_layout, dy)] {
          const Array values = in.load(), base = response_base(r, values), given = gradient.load();
          const Array others =
              sum_of_neighbours(given * values * power(base, -r.beta - 1), r.size / 2, (r.size - 1) / 2);
          return (given * power(base, -r.beta)) - (values * others * (2 * r.alpha * r.beta / r.size));
        });
}

void get_state_size(Handle handle, size_t* size) {
  context_of(handle);
  out(size) = sizeof(Network::Noise);
}

void restore_dropout(cudnnDropoutStruct* dropout, Handle handle, float probability, void* state, size_t size,
                     uint64_t seed) {
  context_of(handle);
  require(probability >= 0 && probability <= 1);
  require(!state || size >= sizeof(Network::Noise), CUDNN_STATUS_INVALID_VALUE);
  out(dropout) = {probability, state ? state : dropout->state, seed};
}

void set_dropout(cudnnDropoutStruct* dropout, Handle handle, float probability, void* state, size_t size,
                 uint64_t seed) {
  restore_dropout(dropout, handle, probability, state, size, seed);
  if (state) enqueue(handle->stream, [=] { *reach(static_cast<Network::Noise*>(state), 1) = {seed, 0}; });
}

void get_dropout(const cudnnDropoutStruct* dropout, Handle /*handle*/, float* probability, void** state,
                 unsigned long long* seed) {
  if (probability) *probability = out(dropout).probability;
  if (state) *state = out(dropout).state;
  if (seed) *seed = out(dropout).seed;
}

Network::Noise next_noise(const cudnnDropoutStruct& dropout) {
  if (dropout.probability == 0) return {};
  Network::Noise& state = *reach(static_cast<Network::Noise*>(dropout.state), 1);
  return {state.seed, state.stream++};
}

void get_mask_size(Descriptor x, size_t* size) {
  out(x);
  out(size) = sizeof(Network::Noise);
}

// The reserve space keeps what the mask was made from.
void drop(bool is_backward, Handle handle, const cudnnDropoutStruct* dropout, Descriptor x_layout,
          const void* x, Descriptor y_layout, void* y, void* reserve, size_t size) {
  check_alike({x_layout, y_layout});
  require(reserve && size >= sizeof(Network::Noise) && (out(dropout).state || dropout->probability == 0));
  enqueue(context_of(handle).stream, [=, own = *dropout, in = Tensor(x_layout, x),
                                      result = Tensor(y_layout, y)] {
    if (!is_backward) *reach(static_cast<Network::Noise*>(reserve), 1) = next_noise(own);
    const Network::Noise noise = *reach(static_cast<const Network::Noise*>(reserve), 1);
    result.store(in.load() * dropout_mask(in.layout.sizes, in.layout.is_double(), own.probability, noise));
  });
}

}  // namespace softwarp::libs::cudnn
