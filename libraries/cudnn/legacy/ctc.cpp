#include "libraries/cudnn/legacy/ctc.h"

#include <numeric>

#include "libraries/cudnn/math/normalization.h"

namespace softwarp::libs::cudnn {
namespace {

struct Labels {
  std::vector<int> letters, lengths, input_lengths;
};

// `find` gives the host's address for so many numbers.
Labels read_labels(const Shape& sizes, const int* letters, const int* lengths, const int* input_lengths,
                   auto find) {
  const auto read = [&](const int* first, int64_t count) {
    const int* on_host = find(first, count);
    return std::vector<int>(on_host, on_host + count);
  };
  Labels labels{{}, read(lengths, sizes[1]), read(input_lengths, sizes[1])};
  const auto lie_in = [](const std::vector<int>& numbers, int64_t last) {
    return std::ranges::all_of(numbers, [=](int number) { return number >= 0 && number <= last; });
  };
  demand(lie_in(labels.lengths, INT_MAX) && lie_in(labels.input_lengths, sizes[0]),
         "a length is out of range", kInvalid);
  labels.letters = read(letters, std::reduce(labels.lengths.begin(), labels.lengths.end(), int64_t{0}));
  demand(lie_in(labels.letters, sizes[2] - 1), "a label is not in the alphabet", kInvalid);
  return labels;
}

double log_sum(double a, double b) {
  return std::max(a, b) == -HUGE_VAL ? a : std::max(a, b) + std::log1p(std::exp(-std::abs(a - b)));
}

// Graves et al. (2006), section 4.1, in logarithms: for each step and state, the probability of getting
// there.
std::vector<double> path_sums(const std::vector<int>& states, int64_t steps, auto log_probability) {
  const int64_t count = std::ssize(states);
  std::vector<double> sums(steps * count, -HUGE_VAL);
  for (int64_t step = 0; step < steps; ++step) {
    for (int64_t state = 0; state < count; ++state) {
      double sum = step == 0 && state < 2 ? 0 : -HUGE_VAL;
      const int64_t jump = state >= 2 && states[state] != states[state - 2] ? 2 : std::min<int64_t>(state, 1);
      for (int64_t from = state - jump; step > 0 && from <= state; ++from)
        sum = log_sum(sum, sums[((step - 1) * count) + from]);
      sums[(step * count) + state] = sum + log_probability(step, states[state]);
    }
  }
  return sums;
}

// A label that is too long for its input costs 0.
void compute(const cudnnCTCLossStruct& loss, const Tensor& x, const Labels& labels, void* costs,
             const std::optional<Tensor>& dx) {
  const Shape& sizes = x.layout.sizes;
  const Array given = Array::load(x.layout, x.address, true);
  const std::vector<double> logs = (loss.applies_softmax ? softmax(given, {sizes[0], sizes[1], 1}, true)
                                                         : Pointwise{CUDNN_POINTWISE_LOG}(given))
                                       .values();
  std::vector<double> gradients =
      dx && loss.skips_impossible ? dx->load().values() : std::vector<double>(logs.size());
  std::vector<double> totals(sizes[1]);
  auto next_letter = labels.letters.begin();
  for (int64_t sample = 0; sample < sizes[1]; ++sample) {
    std::vector<int> states = {0};
    for (int i = 0; i < labels.lengths[sample]; ++i) states.insert(states.end(), {*next_letter++, 0});
    const int64_t steps = labels.input_lengths[sample], count = std::ssize(states);
    const auto at = [&](int64_t step, int64_t letter) {
      return (((step * sizes[1]) + sample) * sizes[2]) + letter;
    };
    const std::vector<double> before =
        path_sums(states, steps, [&](int64_t step, int letter) { return logs[at(step, letter)]; });
    const std::vector<double> after =
        path_sums({states.rbegin(), states.rend()}, steps,
                  [&](int64_t step, int letter) { return logs[at(steps - 1 - step, letter)]; });
    const double total =
        steps == 0 ? -HUGE_VAL : log_sum(before.back(), count > 1 ? before.rbegin()[1] : -HUGE_VAL);
    if (total == -HUGE_VAL) continue;
    totals[sample] = -total;
    for (int64_t step = 0; step < sizes[0]; ++step) {
      for (int64_t letter = 0; letter < sizes[2]; ++letter)
        gradients[at(step, letter)] =
            loss.applies_softmax && step < steps ? std::exp(logs[at(step, letter)]) : 0;
    }
    for (int64_t i = 0; i < steps * count; ++i) {
      const int64_t place = at(i / count, states[i % count]);
      const double through = before[i] + after.rbegin()[i];
      if (through != -HUGE_VAL)
        gradients[place] -= std::exp(through - total - (logs[place] * (loss.applies_softmax ? 1 : 2)));
    }
  }
  Array::of({sizes[1]}, true, totals).store({x.layout.type, {sizes[1]}, {1}}, costs);
  if (dx) dx->store(Array::of(sizes, true, gradients));
}

std::optional<Tensor> checked_gradients(Descriptor x_layout, Descriptor dx_layout, void* dx) {
  demand(out(x_layout).sizes.size() == 3, "the tensor must have 3 dimensions", kInvalid);
  if (!dx) return std::nullopt;
  check_alike({x_layout, dx_layout});
  return Tensor(dx_layout, dx);
}

}  // namespace

void set_ctc(cudnnCTCLossStruct* loss, cudnnDataType_t compute, cudnnLossNormalizationMode_t normalization,
             int skips_impossible, int /*longest_label*/) {
  require(compute == CUDNN_DATA_FLOAT || compute == CUDNN_DATA_DOUBLE);
  out(loss) = {at_most(normalization, CUDNN_LOSS_NORMALIZATION_SOFTMAX) == CUDNN_LOSS_NORMALIZATION_SOFTMAX,
               skips_impossible != 0};
}

void ctc_loss(Handle handle, Descriptor x_layout, const void* x, const int* labels, const int* label_lengths,
              const int* input_lengths, void* costs, Descriptor dx_layout, void* dx,
              cudnnCTCLossAlgo_t /*algorithm*/, const cudnnCTCLossStruct* loss, void*, size_t) {
  const std::optional<Tensor> gradients = checked_gradients(x_layout, dx_layout, dx);
  const Labels all =
      read_labels(x_layout->sizes, labels, label_lengths, input_lengths,
                  [](const int* first, int64_t count) { return count == 0 ? first : &out(first); });
  enqueue(context_of(handle).stream,
          [=, own = out(loss), in = Tensor(x_layout, x)] { compute(own, in, all, costs, gradients); });
}

void ctc_loss(Handle handle, cudnnCTCLossAlgo_t /*algorithm*/, const cudnnCTCLossStruct* loss,
              Descriptor x_layout, const void* x, const int* labels, const int* label_lengths,
              const int* input_lengths, void* costs, Descriptor dx_layout, void* dx, size_t, void*) {
  const std::optional<Tensor> gradients = checked_gradients(x_layout, dx_layout, dx);
  enqueue(context_of(handle).stream, [=, own = out(loss), in = Tensor(x_layout, x)] {
    const auto find = [](const int* first, int64_t count) { return reach(first, count); };
    compute(own, in, read_labels(in.layout.sizes, labels, label_lengths, input_lengths, find), costs,
            gradients);
  });
}

}  // namespace softwarp::libs::cudnn
