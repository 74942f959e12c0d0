#include "libraries/cudnn/math/recurrent.h"

#include <ranges>

#include "libraries/cudnn/math/pointwise.h"

namespace softwarp::libs::cudnn {
namespace {

using Signals = Network::Signals;

Array logistic(const Array& x) {
  return map([](auto value) { return sigmoid(value); }, x);
}
Array tanh_of(const Array& x) {
  return map([](auto value) { return std::tanh(value); }, x);
}
// These two take the function's result.
Array through_logistic(const Array& y, const Array& dy) {
  return map([](auto value, auto d) { return d * value * (1 - value); }, y, dy);
}
Array through_tanh(const Array& y, const Array& dy) {
  return map([](auto value, auto d) { return d * (1 - (value * value)); }, y, dy);
}
Array choose(const Array& mask, const Array& a, const Array& b) {
  return map([](auto is_set, auto x, auto y) { return is_set != 0 ? x : y; }, mask, a, b);
}

// One step of one cell, from the gates' sums over the input and over the state.
struct Cell {
  struct Gradients {
    Array from_input, from_state, h, c;
  };
  Array h, c;
  std::function<Gradients(const Array& dh, const Array& dc)> backward;
};

Cell lstm(const Array& sums, const Array& c) {
  const int64_t size = c.sizes()[1];
  const Array i = logistic(sums.slice(1, 0, size)), f = logistic(sums.slice(1, size, size));
  const Array g = tanh_of(sums.slice(1, 2 * size, size)), o = logistic(sums.slice(1, 3 * size, size));
  const Array next = (f * c) + (i * g), squashed = tanh_of(next);
  return {o * squashed, next, [=](const Array& dh, const Array& dc) {
            const Array total = dc + through_tanh(squashed, dh * o);
            const Array gates = concatenate({through_logistic(i, total * g), through_logistic(f, total * c),
                                             through_tanh(g, total * i), through_logistic(o, dh * squashed)},
                                            1);
            return Cell::Gradients{gates, gates, dh.constant(0), total * f};
          }};
}

Cell gru(const Array& from_input, const Array& from_state, const Array& h, const Array& c) {
  const int64_t size = h.sizes()[1];
  const Array sums = from_input + from_state, recalled = from_state.slice(1, 2 * size, size);
  const Array r = logistic(sums.slice(1, 0, size)), z = logistic(sums.slice(1, size, size));
  const Array n = tanh_of(from_input.slice(1, 2 * size, size) + (r * recalled));
  return {n + (z * (h - n)), c, [=](const Array& dh, const Array& dc) {
            const Array dn = through_tanh(n, dh - (dh * z));
            const Array dr = through_logistic(r, dn * recalled), dz = through_logistic(z, dh * (h - n));
            return Cell::Gradients{concatenate({dr, dz, dn}, 1), concatenate({dr, dz, dn * r}, 1), dh * z,
                                   dc};
          }};
}

Cell step_of(cudnnRNNMode_t kind, const Array& from_input, const Array& from_state, const Array& h,
             const Array& c) {
  if (kind == CUDNN_GRU) return gru(from_input, from_state, h, c);
  const Array sums = from_input + from_state;
  if (kind == CUDNN_LSTM) return lstm(sums, c);
  const Array next = kind == CUDNN_RNN_TANH ? tanh_of(sums) : Pointwise{CUDNN_POINTWISE_RELU_FWD}(sums);
  return {next, c, [=](const Array& dh, const Array& dc) {
            const Array gate = kind == CUDNN_RNN_TANH ? through_tanh(next, dh)
                                                      : Pointwise{CUDNN_POINTWISE_RELU_BWD}(sums, dh);
            return Cell::Gradients{gate, gate, dh.constant(0), dc};
          }};
}

// One layer in one direction. Its states have no dimension for the layer.
class Pass {
 public:
  Pass(const Network& network, int64_t index, const Array& weights) : network_(network), index_(index) {
    for (size_t kind = 0; kind < weights_.size(); ++kind) {
      const auto [first, rows, columns] = network.place_of(index, static_cast<Network::Kind>(kind));
      if (rows != 0) weights_[kind] = weights.gathered({rows, columns}, {columns, 1}, first);
    }
  }

  Signals forward(const Signals& in, const std::vector<int>& lengths) {
    const int64_t steps = in.sequence.sizes()[0], batch = in.sequence.sizes()[1];
    x_ = in.sequence.reshaped({steps * batch, in.sequence.sizes()[2]});
    const Array from_input = linear(x_, Network::InputMatrix, Network::InputBias);
    Array h = in.h, c = in.c;
    std::vector<Array> outputs(steps);
    for (int64_t turn = 0; turn < steps; ++turn) {
      const int64_t time = index_ % network_.directions == 0 ? turn : steps - 1 - turn;
      std::vector<double> is_live(batch);
      std::ranges::transform(lengths, is_live.begin(), [=](int length) { return time < length; });
      const Step& step =
          steps_.emplace_back(Step{time, Array::of({batch, 1}, h.is_double(), is_live), h,
                                   step_of(network_.cell, from_input.slice(0, time * batch, batch),
                                           linear(h, Network::StateMatrix, Network::StateBias), h, c)});
      const Array next = weights_[Network::Projection]
                             ? matmul(step.cell.h, weights_[Network::Projection], false, true)
                             : step.cell.h;
      outputs[time] = choose(step.is_live, next, next.constant(0));
      h = choose(step.is_live, next, h);
      c = choose(step.is_live, step.cell.c, c);
    }
    return {concatenate(outputs, 0).reshaped({steps, batch, network_.projected}), h, c};
  }

  Signals backward(const Signals& out, const Array& weight_gradients) const {
    const int64_t batch = out.h.sizes()[0];
    const Array zero = out.h.constant(0);
    Array dh = out.h, dc = out.c;
    std::array<std::vector<Array>, 5> columns;  // by time: what the weights' gradients are products of
    auto& [from_input, from_state, states, projected, unprojected] = columns;
    for (std::vector<Array>& each : columns) each.resize(steps_.size());
    for (const auto& [time, is_live, h, cell] : steps_ | std::views::reverse) {
      projected[time] = choose(is_live, dh + out.sequence.slice(0, time, 1).reshaped(dh.sizes()), zero);
      const Cell::Gradients d =
          cell.backward(weights_[Network::Projection] ? matmul(projected[time], weights_[Network::Projection])
                                                      : projected[time],
                        choose(is_live, dc, zero));
      dh = choose(is_live, d.h + matmul(d.from_state, weights_[Network::StateMatrix]), dh);
      dc = choose(is_live, d.c, dc);
      from_input[time] = d.from_input;
      from_state[time] = d.from_state;
      states[time] = h;
      unprojected[time] = cell.h;
    }
    const auto put = [&](Network::Kind kind, const std::vector<Array>& gradients, const Array& factor) {
      const auto [first, rows, width] = network_.place_of(index_, kind);
      if (rows != 0)
        weight_gradients.scatter(matmul(concatenate(gradients, 0), factor, true), {width, 1}, first);
    };
    const Array ones = Array::filled({x_.sizes()[0], 1}, x_.is_double(), 1);
    put(Network::InputMatrix, from_input, x_);
    put(Network::StateMatrix, from_state, concatenate(states, 0));
    put(Network::Projection, projected, concatenate(unprojected, 0));
    put(Network::InputBias, from_input, ones);
    put(Network::StateBias, from_state, ones);
    return {matmul(concatenate(from_input, 0), weights_[Network::InputMatrix])
                .reshaped({std::ssize(steps_), batch, x_.sizes()[1]}),
            dh, dc};
  }

 private:
  struct Step {
    int64_t time;
    Array is_live, h;
    Cell cell;
  };

  Array linear(const Array& x, Network::Kind matrix, Network::Kind bias) const {
    const Array product = matmul(x, weights_[matrix], false, true);
    return weights_[bias] ? product + weights_[bias].reshaped({weights_[bias].count()}) : product;
  }

  Network network_;
  int64_t index_;
  std::array<Array, Network::StateBias + 1> weights_;
  Array x_;
  std::vector<Step> steps_;
};

Array state_of(const Array& all, int64_t pass) {
  return all.slice(0, pass, 1).reshaped({all.sizes()[1], all.sizes()[2]});
}

}  // namespace

int64_t Network::gates() const { return std::array{1, 1, 4, 3}[cell]; }

Network::Place Network::place_of(int64_t pass, Kind kind) const {
  const int64_t rows = gates() * hidden;
  const auto size_of_own = [&](int64_t index, int each) -> std::pair<int64_t, int64_t> {
    if (each == InputMatrix) return {rows, index < directions ? inputs : directions * projected};
    if (each == StateMatrix) return {rows, projected};
    if (each == Projection) return {projected == hidden ? 0 : projected, hidden};
    const bool has_it = biases == CUDNN_RNN_DOUBLE_BIAS ||
                        biases == (each == InputBias ? CUDNN_RNN_SINGLE_INP_BIAS : CUDNN_RNN_SINGLE_REC_BIAS);
    return {has_it ? rows : 0, 1};
  };
  int64_t first = 0;
  for (int64_t index = 0; index < layers * directions; ++index) {
    for (int each = InputMatrix; each <= StateBias; ++each) {
      const auto [height, width] = size_of_own(index, each);
      if (std::tuple(each >= InputBias, index, each) < std::tuple(kind >= InputBias, pass, int{kind}))
        first += height * width;
    }
  }
  return {first, size_of_own(pass, kind).first, size_of_own(pass, kind).second};
}

int64_t Network::weight_count() const { return place_of(layers * directions, InputBias).first; }

Array dropout_mask(const Shape& sizes, bool is_double, double probability, Network::Noise noise) {
  return map([=](double chance) { return chance < probability ? 0 : 1 / (1 - probability); },
             uniform_noise(sizes, is_double, noise.seed, noise.stream));
}

std::pair<Signals, Network::Backward> Network::run(const Signals& in, const Array& weights,
                                                   const std::vector<int>& lengths,
                                                   std::optional<Noise> noise) const {
  std::vector<Pass> passes;
  std::vector<Array> masks, last_h, last_c;
  Array x = in.sequence;
  for (int64_t layer = 0; layer < layers; ++layer) {
    masks.push_back(layer > 0 && noise ? dropout_mask(x.sizes(), x.is_double(), dropout,
                                                      {noise->seed, (noise->stream * layers) + layer})
                                       : x.constant(1));
    x = x * masks.back();
    std::vector<Array> outputs;
    for (int64_t pass = layer * directions; pass < (layer + 1) * directions; ++pass) {
      const Signals out = passes.emplace_back(*this, pass, weights)
                              .forward({x, state_of(in.h, pass), state_of(in.c, pass)}, lengths);
      outputs.push_back(out.sequence);
      last_h.push_back(out.h);
      last_c.push_back(out.c);
    }
    x = concatenate(outputs, 2);
  }
  const auto backward = [*this, passes = std::move(passes), masks](const Signals& out) {
    const Array weight_gradients({weight_count()}, out.h.is_double());
    std::vector<Array> first_h(passes.size()), first_c(passes.size());
    Array dy = out.sequence;
    for (int64_t layer = layers; layer-- > 0;) {
      Array dx = dy.constant(0);
      for (int64_t direction = 0; direction < directions; ++direction) {
        const int64_t pass = (layer * directions) + direction;
        const Signals d = passes[pass].backward(
            {dy.slice(2, direction * projected, projected), state_of(out.h, pass), state_of(out.c, pass)},
            weight_gradients);
        dx = dx + d.sequence;
        first_h[pass] = d.h;
        first_c[pass] = d.c;
      }
      dy = dx * masks[layer];
    }
    return std::pair(Signals{dy, concatenate(first_h, 0).reshaped(out.h.sizes()),
                             concatenate(first_c, 0).reshaped(out.c.sizes())},
                     weight_gradients);
  };
  return {{x, concatenate(last_h, 0).reshaped(in.h.sizes()), concatenate(last_c, 0).reshaped(in.c.sizes())},
          backward};
}

}  // namespace softwarp::libs::cudnn
