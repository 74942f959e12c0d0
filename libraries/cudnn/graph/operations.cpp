// Each kind of operation, as a step. The meanings are those of the manual's chapter on the graph API.
#include "libraries/cudnn/graph/attention.h"
#include "libraries/cudnn/math/normalization.h"
#include "libraries/cudnn/math/windows.h"

namespace softwarp::libs::cudnn {
namespace {

// The names are those of alpha, beta, the descriptor, x, w and y. `result` says which of the last three it
// writes.
Run convolution(Builder& b, std::array<Name, 6> names, size_t result) {
  const Node& settings = b.operation.node(names[2]);
  const Window window{settings.integers(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS),
                      settings.integers(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS),
                      settings.integers(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES),
                      settings.integers(CUDNN_ATTR_CONVOLUTION_DILATIONS),
                      settings.integer(CUDNN_ATTR_CONVOLUTION_CONV_MODE) == CUDNN_CONVOLUTION};
  const auto tensor = [&](size_t index) {
    return index == result ? b.out(names[3 + index]) : b.in(names[3 + index]);
  };
  const GraphTensor x = tensor(0), w = tensor(1), y = tensor(2);
  check_convolution(window, x.layout, w.layout, y.layout);
  return [=, alpha = b.operation.real(names[0], 1), beta = b.operation.real(names[1], 0)](Values& v) {
    if (result == 0) v.set(x, gradient_of_data(window, x.layout.sizes, v.get(w), v.get(y)), alpha, beta);
    if (result == 1) v.set(w, gradient_of_filter(window, v.get(x), w.layout.sizes, v.get(y)), alpha, beta);
    if (result == 2) v.set(y, convolve(window, v.get(x), v.get(w)), alpha, beta);
  };
}

Run pointwise(Builder& b) {
  const Node& settings = b.operation.node(ATTR(POINTWISE_PW_DESCRIPTOR));
  const Pointwise function{settings.choice<cudnnPointwiseMode_t>(CUDNN_ATTR_POINTWISE_MODE),
                           settings.real(CUDNN_ATTR_POINTWISE_RELU_LOWER_CLIP, 0),
                           settings.real(CUDNN_ATTR_POINTWISE_RELU_UPPER_CLIP, INFINITY),
                           settings.real(CUDNN_ATTR_POINTWISE_RELU_LOWER_CLIP_SLOPE, 0),
                           settings.real(CUDNN_ATTR_POINTWISE_ELU_ALPHA, 1),
                           settings.real(CUDNN_ATTR_POINTWISE_SOFTPLUS_BETA, 1),
                           settings.real(CUDNN_ATTR_POINTWISE_SWISH_BETA, 1)};
  const bool is_backward = b.operation.has(ATTR(POINTWISE_DXDESC));
  const GraphTensor x = b.in(ATTR(POINTWISE_XDESC)),
                    y = b.out(is_backward ? ATTR(POINTWISE_DXDESC) : ATTR(POINTWISE_YDESC));
  const Optional other = b.maybe_in(is_backward ? ATTR(POINTWISE_DYDESC) : ATTR(POINTWISE_BDESC));
  const Optional mask =
      function.mode == CUDNN_POINTWISE_BINARY_SELECT ? Optional(b.in(ATTR(POINTWISE_TDESC))) : std::nullopt;
  for (const GraphTensor& input : b.step.inputs) broadcast_strides(input.layout.sizes, y.layout.sizes);
  if (function.mode == CUDNN_POINTWISE_GEN_INDEX) {
    const size_t axis = settings.integer(CUDNN_ATTR_POINTWISE_AXIS);
    require(axis < y.layout.sizes.size());
    return [=](Values& v) { v.set(y, positions_along(y.layout.sizes, axis, v.is_double())); };
  }
  require(!mask || other);
  return [=, alpha1 = b.operation.real(ATTR(POINTWISE_ALPHA1), 1),
          alpha2 = b.operation.real(ATTR(POINTWISE_ALPHA2), 1)](Values& v) {
    const Array first = v.get(x) * alpha1;
    // A second input with a factor of 0 may be the output, and hold anything.
    const Array second = !other ? Array() : alpha2 == 0 ? first.constant(0) : v.get(*other) * alpha2;
    v.set(y, mask ? select(v.get(*mask), first, second) : function(first, second));
  };
}

// An override gives each matrix of the batch a smaller size.
Run product(Builder& b) {
  const GraphTensor left = b.in(ATTR(MATMUL_ADESC)), right = b.in(ATTR(MATMUL_BDESC)),
                    result = b.out(ATTR(MATMUL_CDESC));
  const Optional m = b.maybe_in(ATTR(MATMUL_GEMM_M_OVERRIDE_DESC)),
                 n = b.maybe_in(ATTR(MATMUL_GEMM_N_OVERRIDE_DESC)),
                 k = b.maybe_in(ATTR(MATMUL_GEMM_K_OVERRIDE_DESC));
  const Shape &a = left.layout.sizes, &c = result.layout.sizes, &other = right.layout.sizes;
  const size_t rank = c.size();
  bool fits = rank >= 2 && a.size() == rank && other.size() == rank && a[rank - 1] == other[rank - 2] &&
              a[rank - 2] == c[rank - 2] && other[rank - 1] == c[rank - 1];
  for (size_t axis = 0; fits && axis + 2 < rank; ++axis)
    fits = c[axis] == std::max(a[axis], other[axis]) && c[axis] % a[axis] == 0 && c[axis] % other[axis] == 0;
  demand(fits, "the sizes of the matrices do not match", CUDNN_STATUS_BAD_PARAM_SHAPE_MISMATCH);
  const Node& settings = b.operation.node(ATTR(MATMUL_DESC));
  return [=, padding = settings.real(CUDNN_ATTR_MATMUL_PADDING_VALUE, 0)](Values& v) {
    const auto cut = [&](const Array& x, size_t axis, const Optional& limit, double filler) {
      if (!limit) return x;
      return map([=](auto value, auto at, auto end) { return at < end ? value : filler; }, x,
                 positions_along(x.sizes(), axis, x.is_double()), v.get(*limit));
    };
    const Array sums = matmul(cut(v.get(left), rank - 1, k, 0), cut(v.get(right), rank - 2, k, 0));
    v.set(result, cut(cut(sums, rank - 2, m, padding), rank - 1, n, padding));
  };
}

// A size of the result may also divide the input's, and then takes that many neighbours: attention's grouped
// heads.
Run reduction(Builder& b) {
  const GraphTensor x = b.in(ATTR(REDUCTION_XDESC)), y = b.out(ATTR(REDUCTION_YDESC));
  require(x.layout.sizes.size() == y.layout.sizes.size(), CUDNN_STATUS_BAD_PARAM_SHAPE_MISMATCH);
  Shape split, kept;
  for (size_t axis = 0; axis < x.layout.sizes.size(); ++axis) {
    require(x.layout.sizes[axis] % y.layout.sizes[axis] == 0, CUDNN_STATUS_BAD_PARAM_SHAPE_MISMATCH);
    split.insert(split.end(), {y.layout.sizes[axis], x.layout.sizes[axis] / y.layout.sizes[axis]});
    kept.insert(kept.end(), {y.layout.sizes[axis], 1});
  }
  return [=, operation = b.operation.node(ATTR(REDUCTION_DESC))
                             .choice<cudnnReduceTensorOp_t>(CUDNN_ATTR_REDUCTION_OPERATOR)](Values& v) {
    v.set(y, reduce(v.get(x).reshaped(split), kept, operation).reshaped(y.layout.sizes));
  };
}

// The same memory through other sizes and strides, so it can also transpose.
Run reshape(Builder& b) {
  const GraphTensor x = b.in(ATTR(RESHAPE_XDESC)), y = b.out(ATTR(RESHAPE_YDESC));
  require(count_of(x.layout.sizes) == count_of(y.layout.sizes), CUDNN_STATUS_BAD_PARAM_SHAPE_MISMATCH);
  const auto extent = [](Layout layout) {
    return layout.type = CUDNN_DATA_FLOAT, layout.span_at(nullptr).rows;
  };
  if (extent(x.layout) != extent(y.layout)) lack("reshaping between layouts with different gaps");
  return [=](Values& v) {
    const Array memory = Array::filled({extent(x.layout)}, v.is_double());
    memory.scatter(v.get(x), x.layout.strides);
    v.set(y, memory.gathered(y.layout.sizes, y.layout.strides));
  };
}

Run concatenation(Builder& b) {
  const GraphTensor y = b.out(ATTR(CONCAT_OUTPUT_DESC));
  const size_t axis = b.operation.integer(ATTR(CONCAT_AXIS));
  require(axis < y.layout.sizes.size());
  int64_t total = 0;
  for (const auto& node : b.operation.attribute(ATTR(CONCAT_INPUT_DESCS)).nodes) {
    Shape sizes = b.step.inputs.emplace_back(*node).layout.sizes;
    require(axis < sizes.size());
    total += std::exchange(sizes[axis], y.layout.sizes[axis]);
    require(sizes == y.layout.sizes, CUDNN_STATUS_BAD_PARAM_SHAPE_MISMATCH);
  }
  require(total == y.layout.sizes[axis], CUDNN_STATUS_BAD_PARAM_SHAPE_MISMATCH);
  return [=, inputs = b.step.inputs](Values& v) {
    std::vector<Array> parts(inputs.size());
    std::ranges::transform(inputs, parts.begin(), [&](const GraphTensor& input) { return v.get(input); });
    v.set(y, concatenate(parts, axis));
  };
}

Run random_mask(Builder& b) {
  const Node& settings = b.operation.node(ATTR(RNG_DESC));
  if (settings.integer(CUDNN_ATTR_RNG_DISTRIBUTION) != CUDNN_RNG_DISTRIBUTION_BERNOULLI)
    lack("distributions other than Bernoulli's");
  const GraphTensor y = b.out(ATTR(RNG_YDESC));
  const Optional seed =
      b.operation.attribute(ATTR(RNG_SEED)).nodes.empty() ? std::nullopt : Optional(b.in(ATTR(RNG_SEED)));
  return [=, fixed_seed = seed ? 0 : b.operation.integer(ATTR(RNG_SEED)),
          offset = b.maybe_in(ATTR(RNG_OFFSET_DESC)),
          chance = settings.real(CUDNN_ATTR_RNG_BERNOULLI_DIST_PROBABILITY, 0.5)](Values& v) {
    const Array noise = uniform_noise(y.layout.sizes, v.is_double(), seed ? v.integer(*seed) : fixed_seed,
                                      offset ? v.integer(*offset) : 0);
    v.set(y, map([=](double value) { return value < chance; }, noise));
  };
}

// Of the mean and the variance.
Shape statistics_sizes(cudnnBackendNormMode_t mode, Shape sizes, const Shape& scale) {
  if (mode != CUDNN_LAYER_NORM && mode != CUDNN_RMS_NORM && mode != CUDNN_INSTANCE_NORM &&
      mode != CUDNN_BATCH_NORM)
    lack("group and adaptive normalisation");
  require(scale.size() == sizes.size() && broadcasts_to(scale, sizes), CUDNN_STATUS_BAD_PARAM_SHAPE_MISMATCH);
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    const bool is_kept = mode == CUDNN_BATCH_NORM      ? axis == 1
                         : mode == CUDNN_INSTANCE_NORM ? axis < 2
                                                       : scale[axis] == 1;
    if (!is_kept) sizes[axis] = 1;
  }
  return sizes;
}

Run normalization(Builder& b) {
  if (b.operation.has(ATTR(NORM_FWD_PEER_STAT_DESCS))) lack("statistics over several GPUs");
  const auto mode = b.operation.choice<cudnnBackendNormMode_t>(ATTR(NORM_FWD_MODE));
  const GraphTensor x = b.in(ATTR(NORM_FWD_XDESC)), scale = b.in(ATTR(NORM_FWD_SCALE_DESC)),
                    y = b.out(ATTR(NORM_FWD_YDESC));
  const Optional bias = b.maybe_in(ATTR(NORM_FWD_BIAS_DESC));
  const Shape sizes = statistics_sizes(mode, x.layout.sizes, scale.layout.sizes);
  if (mode == CUDNN_BATCH_NORM && b.operation.integer(ATTR(NORM_FWD_PHASE)) == CUDNN_NORM_FWD_INFERENCE) {
    return [=, mean = b.in(ATTR(NORM_FWD_MEAN_DESC)),
            inverse = b.in(ATTR(NORM_FWD_INV_VARIANCE_DESC))](Values& v) {
      v.set(y, normalize(v.get(x), {v.get(mean), v.get(inverse)}, v.get(scale), get(v, bias)));
    };
  }
  const GraphTensor epsilon = b.in(ATTR(NORM_FWD_EPSILON_DESC));
  const Optional mean = b.maybe_out(ATTR(NORM_FWD_MEAN_DESC)),
                 inverse = b.maybe_out(ATTR(NORM_FWD_INV_VARIANCE_DESC));
  std::vector<GraphTensor> running;
  if (b.operation.has(ATTR(NORM_FWD_OUTPUT_RUNNING_MEAN_DESC))) {
    running = {b.in(ATTR(NORM_FWD_EXP_AVG_FACTOR_DESC)), b.in(ATTR(NORM_FWD_INPUT_RUNNING_MEAN_DESC)),
               b.in(ATTR(NORM_FWD_INPUT_RUNNING_VAR_DESC)), b.out(ATTR(NORM_FWD_OUTPUT_RUNNING_MEAN_DESC)),
               b.out(ATTR(NORM_FWD_OUTPUT_RUNNING_VAR_DESC))};
  }
  return [=](Values& v) {
    const Array values = v.get(x);
    const Statistics statistics =
        Statistics::of(values, sizes, v.get(epsilon).values().front(), mode != CUDNN_RMS_NORM);
    set(v, mean, statistics.mean);
    set(v, inverse, statistics.inverse_deviation);
    for (size_t i = 0; !running.empty() && i < 2; ++i) {
      const Array old = v.get(running[1 + i]);
      v.set(running[3 + i], old + (((i == 0 ? statistics.mean : statistics.unbiased_variance(values)) - old) *
                                   v.get(running[0])));
    }
    v.set(y, normalize(values, statistics, v.get(scale), get(v, bias)));
  };
}

Run normalization_backward(Builder& b) {
  if (b.operation.has(ATTR(NORM_BWD_PEER_STAT_DESCS))) lack("statistics over several GPUs");
  const auto mode = b.operation.choice<cudnnBackendNormMode_t>(ATTR(NORM_BWD_MODE));
  const GraphTensor x = b.in(ATTR(NORM_BWD_XDESC)), scale = b.in(ATTR(NORM_BWD_SCALE_DESC)),
                    dy = b.in(ATTR(NORM_BWD_DYDESC));
  const Optional mean = b.maybe_in(ATTR(NORM_BWD_MEAN_DESC)),
                 inverse = b.maybe_in(ATTR(NORM_BWD_INV_VARIANCE_DESC));
  const Optional epsilon = inverse ? std::nullopt : Optional(b.in(ATTR(NORM_BWD_EPSILON_DESC)));
  const bool is_centred = mode != CUDNN_RMS_NORM;
  require(!inverse || mean || !is_centred);
  return [=, sizes = statistics_sizes(mode, x.layout.sizes, scale.layout.sizes),
          dx = b.out(ATTR(NORM_BWD_DXDESC)), dscale = b.maybe_out(ATTR(NORM_BWD_DSCALE_DESC)),
          dbias = b.maybe_out(ATTR(NORM_BWD_DBIAS_DESC))](Values& v) {
    const Array values = v.get(x);
    const Statistics statistics =
        inverse ? Statistics{is_centred ? get(v, mean) : values.constant(0), v.get(*inverse)}
                : Statistics::of(values, sizes, get(v, epsilon).values().front(), is_centred);
    const NormalizationGradients gradients =
        normalize_backward(values, statistics, v.get(scale), v.get(dy), is_centred);
    set(v, dscale, gradients.scale);
    set(v, dbias, gradients.bias);
    v.set(dx, gradients.x);
  };
}

Pooling pooling_of(const Node& settings, const GraphTensor& x, const GraphTensor& y) {
  const auto mode = settings.choice<cudnnResampleMode_t>(CUDNN_ATTR_RESAMPLE_MODE);
  if (mode == CUDNN_RESAMPLE_NEAREST || mode == CUDNN_RESAMPLE_BILINEAR)
    lack("resampling other than pooling");
  Pooling pooling{.sizes = settings.integers(CUDNN_ATTR_RESAMPLE_WINDOW_DIMS)};
  pooling.window = {settings.integers(CUDNN_ATTR_RESAMPLE_PRE_PADDINGS),
                    settings.integers(CUDNN_ATTR_RESAMPLE_POST_PADDINGS),
                    settings.integers(CUDNN_ATTR_RESAMPLE_STRIDES), Shape(pooling.sizes.size(), 1)};
  if (mode == CUDNN_RESAMPLE_AVGPOOL_INCLUDE_PADDING)
    pooling.mode = CUDNN_POOLING_AVERAGE_COUNT_INCLUDE_PADDING;
  if (mode == CUDNN_RESAMPLE_AVGPOOL_EXCLUDE_PADDING)
    pooling.mode = CUDNN_POOLING_AVERAGE_COUNT_EXCLUDE_PADDING;
  const bool is_padded = std::ranges::max(pooling.window.padding_before) > 0 ||
                         std::ranges::max(pooling.window.padding_after) > 0;
  if (is_padded && settings.integer(CUDNN_ATTR_RESAMPLE_PADDING_MODE) !=
                       (mode == CUDNN_RESAMPLE_MAXPOOL ? CUDNN_NEG_INF_PAD : CUDNN_ZERO_PAD))
    lack("padding that a pooling would count");
  require(x.layout.sizes.size() > 2 &&
              pooling.window.output_sizes(x.layout.sizes, pooling.sizes, x.layout.sizes[1]) == y.layout.sizes,
          CUDNN_STATUS_BAD_PARAM_SHAPE_MISMATCH);
  return pooling;
}

Run resampling(Builder& b) {
  if (b.operation.has(ATTR(RESAMPLE_FWD_IDXDESC))) lack("a pooling's indices");
  const GraphTensor x = b.in(ATTR(RESAMPLE_FWD_XDESC)), y = b.out(ATTR(RESAMPLE_FWD_YDESC));
  return [=, pooling = pooling_of(b.operation.node(ATTR(RESAMPLE_FWD_DESC)), x, y),
          alpha = b.operation.real(ATTR(RESAMPLE_FWD_ALPHA), 1),
          beta = b.operation.real(ATTR(RESAMPLE_FWD_BETA), 0)](Values& v) {
    v.set(y, pooling.forward(v.get(x), y.layout.sizes), alpha, beta);
  };
}

Run resampling_backward(Builder& b) {
  if (b.operation.has(ATTR(RESAMPLE_BWD_IDXDESC))) lack("a pooling's indices");
  const GraphTensor dy = b.in(ATTR(RESAMPLE_BWD_DYDESC)), dx = b.out(ATTR(RESAMPLE_BWD_DXDESC));
  const Pooling pooling = pooling_of(b.operation.node(ATTR(RESAMPLE_BWD_DESC)), dx, dy);
  const Optional x =
      pooling.mode == CUDNN_POOLING_MAX ? Optional(b.in(ATTR(RESAMPLE_BWD_XDESC))) : std::nullopt;
  require(!x || x->layout.sizes == dx.layout.sizes, CUDNN_STATUS_BAD_PARAM_SHAPE_MISMATCH);
  return [=, alpha = b.operation.real(ATTR(RESAMPLE_BWD_ALPHA), 1),
          beta = b.operation.real(ATTR(RESAMPLE_BWD_BETA), 0)](Values& v) {
    v.set(dx, pooling.backward(x ? v.get(*x) : Array::filled(dx.layout.sizes, v.is_double()), v.get(dy)),
          alpha, beta);
  };
}

#define CONVOLUTION_NAMES(kind, x, w, y)                                                                    \
  {ATTR(CONVOLUTION_##kind##_ALPHA), ATTR(CONVOLUTION_##kind##_BETA), ATTR(CONVOLUTION_##kind##_CONV_DESC), \
   ATTR(CONVOLUTION_##kind##_##x),   ATTR(CONVOLUTION_##kind##_##w),  ATTR(CONVOLUTION_##kind##_##y)}

Run run_for(Builder& b) {
  switch (b.operation.kind) {
    case CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR:
      return convolution(b, CONVOLUTION_NAMES(BWD_DATA, DX, W, DY), 0);
    case CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR:
      return convolution(b, CONVOLUTION_NAMES(BWD_FILTER, X, DW, DY), 1);
    case CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR:
      return convolution(b, CONVOLUTION_NAMES(FORWARD, X, W, Y), 2);
    case CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR: return pointwise(b);
    case CUDNN_BACKEND_OPERATION_MATMUL_DESCRIPTOR: return product(b);
    case CUDNN_BACKEND_OPERATION_REDUCTION_DESCRIPTOR: return reduction(b);
    case CUDNN_BACKEND_OPERATION_RESHAPE_DESCRIPTOR: return reshape(b);
    case CUDNN_BACKEND_OPERATION_CONCAT_DESCRIPTOR: return concatenation(b);
    case CUDNN_BACKEND_OPERATION_DIAGONAL_BAND_MASK_DESCRIPTOR: return band_mask(b);
    case CUDNN_BACKEND_OPERATION_SDPA_FWD_DESCRIPTOR: return attention(b);
    case CUDNN_BACKEND_OPERATION_RNG_DESCRIPTOR: return random_mask(b);
    case CUDNN_BACKEND_OPERATION_NORM_FORWARD_DESCRIPTOR: return normalization(b);
    case CUDNN_BACKEND_OPERATION_NORM_BACKWARD_DESCRIPTOR: return normalization_backward(b);
    case CUDNN_BACKEND_OPERATION_RESAMPLE_FWD_DESCRIPTOR: return resampling(b);
    case CUDNN_BACKEND_OPERATION_RESAMPLE_BWD_DESCRIPTOR: return resampling_backward(b);
    default: lack(text("the operation with the descriptor type {}", static_cast<int>(b.operation.kind)));
  }
}

#undef CONVOLUTION_NAMES

}  // namespace

Step step_for(const Node& operation) {
  Builder builder{operation};
  builder.step.run = run_for(builder);
  return builder.step;
}

}  // namespace softwarp::libs::cudnn
