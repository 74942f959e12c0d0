// Functions of single elements, with the names and parameters of the graph API.
#pragma once

#include "libraries/cudnn/math/array.h"

namespace softwarp::libs::cudnn {

struct Pointwise {
  cudnnPointwiseMode_t mode = CUDNN_POINTWISE_IDENTITY;
  double lower_clip = 0, upper_clip = INFINITY, slope_below = 0;  // of ReLU
  double elu_alpha = 1, softplus_beta = 1, swish_beta = 1;
  bool propagates_nan = true;

  // A backward mode takes the forward mode's input, and the gradient of its output.
  Array operator()(const Array& x, const Array& other = {}) const;
};

inline auto sigmoid(auto x) { return 1 / (1 + std::exp(-x)); }

// Numbers in [0, 1) that depend only on the seed, the stream and their position.
Array uniform_noise(const Shape& sizes, bool is_double, uint64_t seed, uint64_t stream);

}  // namespace softwarp::libs::cudnn
