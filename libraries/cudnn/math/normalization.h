// Batch, layer, instance and RMS normalisation, and softmax. They differ in the dimensions that their
// statistics keep.
#pragma once

#include "libraries/cudnn/math/array.h"

namespace softwarp::libs::cudnn {

struct Statistics {
  Array mean, inverse_deviation;
  Array variance = {};  // biased

  // RMS normalisation takes the mean as 0.
  static Statistics of(const Array& x, const Shape& sizes, double epsilon, bool is_centred = true);
  static Statistics from(const Array& mean, const Array& variance, double epsilon);
  // For a running average.
  Array unbiased_variance(const Array& x) const;
};

// The bias may be left out.
Array normalize(const Array& x, const Statistics& statistics, const Array& scale, const Array& bias);

struct NormalizationGradients {
  Array x, scale, bias;
};
NormalizationGradients normalize_backward(const Array& x, const Statistics& statistics, const Array& scale,
                                          const Array& dy, bool is_centred = true);

Array softmax(const Array& x, const Shape& sizes, bool takes_log);
Array softmax_backward(const Array& y, const Array& dy, const Shape& sizes, bool takes_log);

}  // namespace softwarp::libs::cudnn
