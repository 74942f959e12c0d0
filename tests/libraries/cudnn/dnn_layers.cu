// cuDNN's legacy routines in doubles. Forward results come from the manual's formulas, and gradients must be
// the slopes of those results.
#include <cudnn.h>

#include <numeric>

#include "../numbers.h"

using Values = std::vector<double>;
constexpr cudnnDataType_t kType = CUDNN_DATA_DOUBLE;
static const double kOne = 1, kZero = 0;
static cudnnHandle_t handle;

struct Tensor {
  explicit Tensor(const std::vector<int>& sizes)
      : count(std::accumulate(sizes.begin(), sizes.end(), 1, std::multiplies())) {
    CK(cudnnCreateTensorDescriptor(&layout));
    CK(cudnnSetTensorNdDescriptorEx(layout, CUDNN_TENSOR_NCHW, kType, static_cast<int>(sizes.size()),
                                    sizes.data()));
  }
  Values get() const { return to_host(data, count); }
  void set(const Values& values) const {
    CK(cudaMemcpy(data, values.data(), count * sizeof(double), cudaMemcpyHostToDevice));
  }

  size_t count;
  cudnnTensorDescriptor_t layout = nullptr;
  double* data = to_device(random_values(count));
};
#define T(tensor) (tensor).layout, (tensor).data

// `forward` computes y from x. dx must be the gradient of the dot product of y and dy.
static void check_slope(int line, const Tensor& x, const Tensor& y, const Values& dx, const Values& dy,
                        const std::function<void()>& forward) {
  constexpr double kStep = 1e-6;
  const Values start = x.get(), direction = random_values(x.count);
  const auto loss_at = [&](double distance) {
    Values moved = start;
    for (size_t i = 0; i < moved.size(); ++i) moved[i] += distance * direction[i];
    x.set(moved);
    forward();
    return std::inner_product(dy.begin(), dy.end(), y.get().begin(), 0.0);
  };
  const double slope = (loss_at(kStep) - loss_at(-kStep)) / (2 * kStep);
  check_near(Values{std::inner_product(dx.begin(), dx.end(), direction.begin(), 0.0)}, Values{slope}, 1e-6,
             line);
  loss_at(0);
}
#define SLOPE(x, y, dx, dy, forward) check_slope(__LINE__, x, y, (dx).get(), (dy).get(), forward)

// Two groups, a stride of 2 down and a dilation of 2 across.
static void convolution() {
  const Tensor x({2, 4, 5, 6}), w({6, 2, 3, 2}), y({2, 6, 3, 4}), dx({2, 4, 5, 6}), dw({6, 2, 3, 2}),
      dy({2, 6, 3, 4});
  cudnnFilterDescriptor_t filter;
  cudnnConvolutionDescriptor_t how;
  CK(cudnnCreateFilterDescriptor(&filter));
  CK(cudnnSetFilter4dDescriptor(filter, kType, CUDNN_TENSOR_NCHW, 6, 2, 3, 2));
  CK(cudnnCreateConvolutionDescriptor(&how));
  CK(cudnnSetConvolution2dDescriptor(how, 1, 0, 2, 1, 1, 2, CUDNN_CONVOLUTION, kType));
  CK(cudnnSetConvolutionGroupCount(how, 2));
  const auto forward = [&] {
    CK(cudnnConvolutionForward(handle, &kOne, T(x), filter, w.data, how, {}, nullptr, 0, &kZero, T(y)));
  };
  forward();
  const Values in = x.get(), taps = w.get();
  Values want(y.count);
  for (int i = 0; i < 2 * 6 * 12; ++i) {
    const int image = i / 72, k = i / 12 % 6;
    for (int tap = 0; tap < 12; ++tap) {
      const int channel = (k / 3 * 2) + (tap / 6), row = (i / 4 % 3 * 2) - 1 + (2 - (tap / 2 % 3)),
                column = (i % 4) + (2 * (1 - (tap % 2)));
      if (row >= 0 && row < 5)
        want[i] += taps[(k * 12) + tap] * in[(((image * 4) + channel) * 30) + (row * 6) + column];
    }
  }
  NEAR(y.get(), want);
  CK(cudnnConvolutionBackwardData(handle, &kOne, filter, w.data, T(dy), how, {}, nullptr, 0, &kZero, T(dx)));
  CK(cudnnConvolutionBackwardFilter(handle, &kOne, T(x), T(dy), how, {}, nullptr, 0, &kZero, filter,
                                    dw.data));
  SLOPE(x, y, dx, dy, forward);
  SLOPE(w, y, dw, dy, forward);
}

// Each layer gets 1, 2, 3 and 6, as two channels of two pixels.
static void small_layers() {
  const Tensor x({1, 2, 1, 2}), y({1, 2, 1, 2}), dx({1, 2, 1, 2}), dy({1, 2, 1, 2}), one_each({1, 2, 1, 1}),
      d_each({1, 2, 1, 1});
  x.set({1, 2, 3, 6});
  const auto softmax = [&] {
    CK(cudnnSoftmaxForward(handle, CUDNN_SOFTMAX_LOG, CUDNN_SOFTMAX_MODE_CHANNEL, &kOne, T(x), &kZero, T(y)));
  };
  softmax();
  NEAR(y.get(), Values{-std::log1p(std::exp(2)), -std::log1p(std::exp(4)), -std::log1p(std::exp(-2)),
                       -std::log1p(std::exp(-4))});
  CK(cudnnSoftmaxBackward(handle, CUDNN_SOFTMAX_LOG, CUDNN_SOFTMAX_MODE_CHANNEL, &kOne, T(y), T(dy), &kZero,
                          T(dx)));
  SLOPE(x, y, dx, dy, softmax);

  cudnnPoolingDescriptor_t pooling;
  CK(cudnnCreatePoolingDescriptor(&pooling));
  for (const auto& [mode, want] : {std::pair(CUDNN_POOLING_MAX, Values{2, 6}),
                                   {CUDNN_POOLING_AVERAGE_COUNT_INCLUDE_PADDING, {1, 3}},
                                   {CUDNN_POOLING_AVERAGE_COUNT_EXCLUDE_PADDING, {1.5, 4.5}}}) {
    CK(cudnnSetPooling2dDescriptor(pooling, mode, CUDNN_PROPAGATE_NAN, 1, 3, 0, 1, 1, 2));
    const auto pool = [&] { CK(cudnnPoolingForward(handle, pooling, &kOne, T(x), &kZero, T(one_each))); };
    pool();
    NEAR(one_each.get(), want);
    CK(cudnnPoolingBackward(handle, pooling, &kOne, T(one_each), T(d_each), T(x), &kZero, T(dx)));
    SLOPE(x, one_each, dx, d_each, pool);
  }

  cudnnLRNDescriptor_t response;
  CK(cudnnCreateLRNDescriptor(&response));
  CK(cudnnSetLRNDescriptor(response, 3, 3, 1, 2));
  const auto normalize = [&] {
    CK(cudnnLRNCrossChannelForward(handle, response, {}, &kOne, T(x), &kZero, T(y)));
  };
  normalize();
  NEAR(y.get(), Values{1.0 / 12, 2.0 / 42, 3.0 / 12, 6.0 / 42});
  CK(cudnnLRNCrossChannelBackward(handle, response, {}, &kOne, T(y), T(dy), T(x), &kZero, T(dx)));
  SLOPE(x, y, dx, dy, normalize);

  cudnnActivationDescriptor_t activation;
  CK(cudnnCreateActivationDescriptor(&activation));
  for (const auto mode : {CUDNN_ACTIVATION_SIGMOID, CUDNN_ACTIVATION_TANH, CUDNN_ACTIVATION_SWISH,
                          CUDNN_ACTIVATION_CLIPPED_RELU}) {
    CK(cudnnSetActivationDescriptor(activation, mode, CUDNN_PROPAGATE_NAN, 2.5));
    const auto activate = [&] { CK(cudnnActivationForward(handle, activation, &kOne, T(x), &kZero, T(y))); };
    activate();
    CK(cudnnActivationBackward(handle, activation, &kOne, T(y), T(dy), T(x), &kZero, T(dx)));
    SLOPE(x, y, dx, dy, activate);
  }
  NEAR(y.get(), Values{1, 2, 2.5, 2.5});

  // The means are 1.5 and 4.5, and the variances 0.25 and 2.25.
  const Tensor scale({1, 2, 1, 1}), bias({1, 2, 1, 1}), mean({1, 2, 1, 1}), variance({1, 2, 1, 1});
  scale.set({1, 2});
  bias.set({0, 10});
  variance.set({0, 0});
  const auto batch_norm = [&] {
    CK(cudnnBatchNormalizationForwardTraining(handle, CUDNN_BATCHNORM_SPATIAL, &kOne, &kZero, T(x), T(y),
                                              T(scale), bias.data, 0.5, mean.data, variance.data, 4, nullptr,
                                              nullptr));
  };
  batch_norm();
  NEAR(y.get(), Values{-0.5 / std::sqrt(4.25), 0.5 / std::sqrt(4.25), 8.8, 11.2});
  NEAR(variance.get(), Values{0.25, 2.25});
  CK(cudnnBatchNormalizationBackward(handle, CUDNN_BATCHNORM_SPATIAL, &kOne, &kZero, &kOne, &kZero, T(x),
                                     T(dy), T(dx), T(scale), d_each.data, one_each.data, 4, nullptr,
                                     nullptr));
  SLOPE(x, y, dx, dy, batch_norm);
  SLOPE(scale, y, d_each, dy, batch_norm);
}

// Two layers in both directions, over sequences of 3 and 2 steps.
static void recurrent(cudnnRNNMode_t cell, int projected) {
  cudnnRNNDescriptor_t rnn;
  cudnnRNNDataDescriptor_t in, out;
  const int lengths[] = {3, 2};
  CK(cudnnCreateRNNDescriptor(&rnn));
  CK(cudnnSetRNNDescriptor_v8(rnn, {}, cell, CUDNN_RNN_DOUBLE_BIAS, CUDNN_BIDIRECTIONAL, CUDNN_LINEAR_INPUT,
                              kType, kType, {}, 2, 3, projected, 2, nullptr, 0));
  for (const auto& [data, features] : {std::pair(&in, 2), {&out, 2 * projected}}) {
    CK(cudnnCreateRNNDataDescriptor(data));
    CK(cudnnSetRNNDataDescriptor(*data, kType, CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_PACKED, 3, 2, features,
                                 lengths, nullptr));
  }
  size_t bytes = 0, unused = 0, kept = 0;
  CK(cudnnGetRNNWeightSpaceSize(handle, rnn, &bytes));
  CK(cudnnGetRNNTempSpaceSizes(handle, rnn, CUDNN_FWD_MODE_TRAINING, in, &unused, &kept));
  const int count = static_cast<int>(bytes / sizeof(double));
  const Tensor x({5, 2, 1}), dx({5, 2, 1}), y({5, 2, projected}), dy({5, 2, projected}), h({4, 2, projected}),
      dh({4, 2, projected}), c({4, 2, 3});
  const Tensor w({count, 1, 1}), dw({count, 1, 1});
  void* reserve = device_zeros<char>(kept);
  const auto forward = [&] {
    CK(cudnnRNNForward(handle, rnn, CUDNN_FWD_MODE_TRAINING, nullptr, in, x.data, out, y.data, T(h), nullptr,
                       T(c), nullptr, bytes, w.data, 0, nullptr, kept, reserve));
  };
  forward();
  dw.set(Values(count));
  CK(cudnnRNNBackwardData_v8(handle, rnn, nullptr, out, y.data, dy.data, in, dx.data, T(h), nullptr, dh.data,
                             T(c), nullptr, nullptr, bytes, w.data, 0, nullptr, kept, reserve));
  CK(cudnnRNNBackwardWeights_v8(handle, rnn, CUDNN_WGRAD_MODE_ADD, nullptr, in, x.data, T(h), out, y.data,
                                bytes, dw.data, 0, nullptr, kept, reserve));
  SLOPE(x, y, dx, dy, forward);
  SLOPE(h, y, dh, dy, forward);
  SLOPE(w, y, dw, dy, forward);
}

// In two steps, the paths to the label 1 are 11, 1- and -1.
static void ctc() {
  const Tensor x({2, 1, 2}), dx({2, 1, 2}), cost({1, 1, 1}), one({1, 1, 1});
  x.set({0.25, 0.75, 0.5, 0.5});
  one.set({1});
  const int label = 1, length = 1, steps = 2;
  cudnnCTCLossDescriptor_t loss;
  CK(cudnnCreateCTCLossDescriptor(&loss));
  for (const auto normalization : {CUDNN_LOSS_NORMALIZATION_SOFTMAX, CUDNN_LOSS_NORMALIZATION_NONE}) {
    CK(cudnnSetCTCLossDescriptorEx(loss, kType, normalization, CUDNN_NOT_PROPAGATE_NAN));
    const auto forward = [&] {
      CK(cudnnCTCLoss(handle, T(x), &label, &length, &steps, cost.data, T(dx), {}, loss, nullptr, 0));
    };
    forward();
    SLOPE(x, cost, dx, one, forward);
  }
  NEAR(cost.get(), Values{-std::log(0.875)});
}

int main() {
  CK(cudnnCreate(&handle));
  convolution();
  small_layers();
  recurrent(CUDNN_RNN_TANH, 3);
  recurrent(CUDNN_GRU, 3);
  recurrent(CUDNN_LSTM, 2);
  ctc();
  return ok();
}
