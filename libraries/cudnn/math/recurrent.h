// Recurrent networks, by the equations under cudnnRNNMode_t in cuDNN's manual.
#pragma once

#include <optional>

#include "libraries/cudnn/math/array.h"

namespace softwarp::libs::cudnn {

// Sequences are arrays of steps, batch and features. States are arrays of layers and directions, batch and
// features.
struct Network {
  cudnnRNNMode_t cell = CUDNN_RNN_RELU;
  cudnnRNNBiasMode_t biases = CUDNN_RNN_DOUBLE_BIAS;
  int64_t inputs = 0, hidden = 0, projected = 0, layers = 0, directions = 1;
  double dropout = 0;  // between layers

  enum Kind : uint8_t { InputMatrix, StateMatrix, Projection, InputBias, StateBias };
  // Within the weights. It has the rows of all gates, or none if the network lacks it.
  struct Place {
    int64_t first, rows, columns;
  };

  int64_t gates() const;
  // All matrices come before all biases, as on a card. Frameworks rely on that.
  Place place_of(int64_t pass, Kind kind) const;
  int64_t weight_count() const;

  struct Signals {
    Array sequence, h, c;  // c is all zeros but for an LSTM
  };
  // It gives the gradients of the inputs and of the weights, for those of the outputs.
  using Backward = std::function<std::pair<Signals, Array>(const Signals&)>;
  struct Noise {
    uint64_t seed, stream;
  };
  // Outputs past a sequence's length are 0. Without `noise` there is no dropout.
  std::pair<Signals, Backward> run(const Signals& in, const Array& weights, const std::vector<int>& lengths,
                                   std::optional<Noise> noise) const;
};

// 0 for what is dropped, and for the rest what keeps the mean.
Array dropout_mask(const Shape& sizes, bool is_double, double probability, Network::Noise noise);

}  // namespace softwarp::libs::cudnn
