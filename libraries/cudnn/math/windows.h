// Convolution and pooling. A tensor has images, channels, and then one to three dimensions of space.
#pragma once

#include "libraries/cudnn/math/array.h"

namespace softwarp::libs::cudnn {

// How a window moves over each dimension of space.
struct Window {
  Shape padding_before = {}, padding_after = {}, strides = {}, dilations = {};
  bool is_flipped = false;  // a true convolution, and not a correlation

  // Of the output, for an input and a window of those sizes in space. Throws Failure.
  Shape output_sizes(const Shape& input, std::span<const int64_t> window, int64_t channels) const;
  // For a filter, whose first two sizes are the output's channels and those of one group of the input.
  Shape output_sizes(const Shape& input, const Shape& filter) const;
};

// Throws Failure unless they belong together.
void check_convolution(const Window& window, const Layout& x, const Layout& w, const Layout& y);

Array convolve(const Window& window, const Array& x, const Array& w);
Array gradient_of_data(const Window& window, const Shape& x_sizes, const Array& w, const Array& dy);
Array gradient_of_filter(const Window& window, const Array& x, const Shape& w_sizes, const Array& dy);

struct Pooling {
  cudnnPoolingMode_t mode = CUDNN_POOLING_MAX;
  cudnnNanPropagation_t nans = CUDNN_PROPAGATE_NAN;
  Shape sizes = {};
  Window window = {};

  // The output may be larger than the window's steps give, and then has windows that reach past the padding.
  Array forward(const Array& x, const Shape& y_sizes) const;
  Array backward(const Array& x, const Array& dy) const;
};

}  // namespace softwarp::libs::cudnn
