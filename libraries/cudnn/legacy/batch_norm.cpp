#include "libraries/cudnn/legacy/batch_norm.h"

#include "libraries/cudnn/math/normalization.h"

namespace softwarp::libs::cudnn {
namespace {

void check_parameters(cudnnBatchNormMode_t mode, Descriptor x, Descriptor parameters, double epsilon) {
  Layout derived;
  derive_parameters(&derived, x, mode);
  check_alike({parameters, &derived});
  require(epsilon >= CUDNN_BN_MIN_EPSILON);
}

// Both or neither must be given.
std::optional<std::pair<Tensor, Tensor>> optional_pair(Descriptor layout, const void* first,
                                                       const void* second) {
  if (!first && !second) return std::nullopt;
  return std::pair(Tensor(layout, first), Tensor(layout, second));
}

Pointwise activation_after(cudnnBatchNormOps_t steps, const cudnnActivationStruct* activation) {
  if (at_most(steps, CUDNN_BATCHNORM_OPS_BN_ADD_ACTIVATION) == CUDNN_BATCHNORM_OPS_BN) return {};
  demand(out(activation).mode == CUDNN_ACTIVATION_RELU, "the activation must be ReLU");
  return function_of(*activation);
}

std::optional<Tensor> added_tensor(cudnnBatchNormOps_t steps, Descriptor x_layout, Descriptor layout,
                                   const void* address) {
  if (steps != CUDNN_BATCHNORM_OPS_BN_ADD_ACTIVATION) return std::nullopt;
  check_alike({x_layout, layout});
  return Tensor(layout, address);
}

}  // namespace

void derive_parameters(Layout* parameters, Descriptor x, cudnnBatchNormMode_t mode) {
  Shape sizes = out(x).sizes;
  demand(sizes.size() == 4 || sizes.size() == 5, "the tensor must have 4 or 5 dimensions", kInvalid);
  sizes[0] = 1;
  if (at_most(mode, CUDNN_BATCHNORM_SPATIAL_PERSISTENT) != CUDNN_BATCHNORM_PER_ACTIVATION)
    std::fill(sizes.begin() + 2, sizes.end(), 1);
  out(parameters) = {x->is_double() ? CUDNN_DATA_DOUBLE : CUDNN_DATA_FLOAT, sizes, packed_strides(sizes)};
}

void batch_norm_inference(Handle handle, cudnnBatchNormMode_t mode, const void* alpha, const void* beta,
                          Descriptor x_layout, const void* x, Descriptor y_layout, void* y,
                          Descriptor parameters, const void* scale, const void* bias, const void* mean,
                          const void* variance, double epsilon) {
  check_alike({x_layout, y_layout});
  check_parameters(mode, x_layout, parameters, epsilon);
  const Tensor in(x_layout, x), scales(parameters, scale), biases(parameters, bias), means(parameters, mean),
      variances(parameters, variance);
  blend(handle, alpha, beta, {y_layout, y}, [=] {
    return normalize(in.load(), Statistics::from(means.load(), variances.load(), epsilon), scales.load(),
                     biases.load());
  });
}

void batch_norm_training(Handle handle, cudnnBatchNormMode_t mode, cudnnBatchNormOps_t steps,
                         const void* alpha, const void* beta, Descriptor x_layout, const void* x,
                         Descriptor z_layout, const void* z, Descriptor y_layout, void* y,
                         Descriptor parameters, const void* scale, const void* bias, double momentum,
                         void* running_mean, void* running_variance, double epsilon, void* saved_mean,
                         void* saved_inverse, const cudnnActivationStruct* activation, void*, size_t, void*,
                         size_t) {
  check_alike({x_layout, y_layout});
  check_parameters(mode, x_layout, parameters, epsilon);
  const Tensor in(x_layout, x), scales(parameters, scale), biases(parameters, bias);
  const auto running = optional_pair(parameters, running_mean, running_variance);
  const auto saved = optional_pair(parameters, saved_mean, saved_inverse);
  blend(handle, alpha, beta, {y_layout, y},
        [=, function = activation_after(steps, activation),
         added = added_tensor(steps, x_layout, z_layout, z)] {
          const Array values = in.load();
          const Statistics statistics = Statistics::of(values, scales.layout.sizes, epsilon);
          if (running) {
            running->first.store(statistics.mean, momentum, 1 - momentum);
            running->second.store(statistics.unbiased_variance(values), momentum, 1 - momentum);
          }
          if (saved) {
            saved->first.store(statistics.mean);
            saved->second.store(statistics.inverse_deviation);
          }
          const Array normal = normalize(values, statistics, scales.load(), biases.load());
          return function(added ? normal + added->load() : normal);
        });
}

void batch_norm_backward(Handle handle, cudnnBatchNormMode_t mode, cudnnBatchNormOps_t steps,
                         const void* alpha, const void* beta, const void* parameter_alpha,
                         const void* parameter_beta, Descriptor x_layout, const void* x, Descriptor y_layout,
                         const void* y, Descriptor dy_layout, const void* dy, Descriptor dz_layout, void* dz,
                         Descriptor dx_layout, void* dx, Descriptor parameters, const void* scale,
                         const void* /*bias*/, void* dscale, void* dbias, double epsilon,
                         const void* saved_mean, const void* saved_inverse,
                         const cudnnActivationStruct* activation, void*, size_t, void*, size_t) {
  check_alike({x_layout, dy_layout, dx_layout});
  check_parameters(mode, x_layout, parameters, epsilon);
  const Tensor in(x_layout, x), gradient(dy_layout, dy), scales(parameters, scale),
      of_scales(parameters, dscale), of_biases(parameters, dbias);
  std::optional<Tensor> activated;
  if (activation_after(steps, activation).mode != CUDNN_POINTWISE_IDENTITY) activated.emplace(y_layout, y);
  blend(handle, alpha, beta, {dx_layout, dx},
        [=, saved = optional_pair(parameters, saved_mean, saved_inverse),
         added = added_tensor(steps, x_layout, dz_layout, dz), own = in.factor(parameter_alpha),
         old = in.factor(parameter_beta)] {
          const Array values = in.load();
          const Array given = activated
                                  ? Pointwise{CUDNN_POINTWISE_RELU_BWD}(activated->load(), gradient.load())
                                  : gradient.load();
          const NormalizationGradients gradients =
              normalize_backward(values,
                                 saved ? Statistics{saved->first.load(), saved->second.load()}
                                       : Statistics::of(values, scales.layout.sizes, epsilon),
                                 scales.load(), given);
          of_scales.store(gradients.scale, own, old);
          of_biases.store(gradients.bias, own, old);
          if (added) added->store(given);
          return gradients.x;
        });
}

}  // namespace softwarp::libs::cudnn
