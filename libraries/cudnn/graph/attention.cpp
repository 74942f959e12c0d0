#include "libraries/cudnn/graph/attention.h"

#include "libraries/cudnn/math/pointwise.h"

namespace softwarp::libs::cudnn {
namespace {

// Attributes of cuDNN 9.21 and 9.22, which our headers lack.
constexpr auto kSubgraph = Name(2811), kSubgraphInput = Name(2812), kSubgraphOutput = Name(2813),
               kSoftmax = Name(2814), kUnfusesMultiplyAdd = Name(2819);

void refuse_others(const Node& node, std::initializer_list<Name> known) {
  for (const auto& [name, attribute] : node.attributes) {
    if (std::ranges::count(known, name) == 0)
      lack(text("attention with the attribute {}", static_cast<int>(name)));
  }
}

GraphTensor with_sizes(GraphTensor tensor, const Shape& sizes) {
  require(tensor.layout.sizes == sizes, CUDNN_STATUS_BAD_PARAM_SHAPE_MISMATCH);
  return tensor;
}

// A graph inside the operation may change the scores, with a bias or a mask.
std::function<Array(Values&, const Array&)> change_of_scores(Builder& b, const Shape& sizes) {
  if (!b.operation.has(kSubgraph)) return [](Values&, const Array& scores) { return scores; };
  const std::shared_ptr<const Program> graph = b.operation.node(kSubgraph).program;
  const int64_t in = b.operation.integer(kSubgraphInput), out = b.operation.integer(kSubgraphOutput);
  require(graph && graph->unwritten_inputs == std::set{in} && graph->tensors.contains(out));
  for (const auto& [id, tensor] : graph->tensors) {
    if (!tensor.is_virtual) b.step.inputs.push_back(tensor);
  }
  return [graph, x = with_sizes(graph->tensors.at(in), sizes), y = with_sizes(graph->tensors.at(out), sizes)](
             Values& v, const Array& scores) {
    v.set(x, scores);
    for (const Step& step : *graph->steps) step.run(v);
    return v.get(y);
  };
}

Optional statistics_of(Builder& b) {
  if (!b.operation.has(kSoftmax)) return b.maybe_out(ATTR(SDPA_FWD_STATSDESC));
  const Node& softmax = b.operation.node(kSoftmax);
  refuse_others(softmax, {ATTR(SOFTMAX_XDESC), ATTR(SOFTMAX_YDESC), ATTR(SOFTMAX_STATS_DESC)});
  return b.step.outputs.emplace_back(softmax.node(ATTR(SOFTMAX_STATS_DESC)));
}

Array without_padding(const Array& scores, const Array& queries, const Array& keys) {
  return map([](auto score, auto row, auto rows, auto column,
                auto columns) { return row < rows && column < columns ? score : -HUGE_VAL; },
             scores, positions_along(scores.sizes(), 2, scores.is_double()), queries,
             positions_along(scores.sizes(), 3, scores.is_double()), keys);
}

// A row that is masked as a whole gets zeros.
Array exp_of_difference(const Array& scores, const Array& level) {
  return map([](auto score, auto own) { return score == -HUGE_VAL ? 0 : std::exp(score - own); }, scores,
             level);
}

}  // namespace

// Attention's causal mask or sliding window. The manual has no rule, so this is that of the pointwise
// operations that cudnn-frontend uses in its place. With lengths, the diagonal ends in the lower right
// corner.
Run band_mask(Builder& b) {
  const GraphTensor x = b.in(ATTR(DIAGONAL_BAND_MASK_XDESC)), outside = b.in(ATTR(DIAGONAL_BAND_MASK_BDESC)),
                    y = b.out(ATTR(DIAGONAL_BAND_MASK_YDESC));
  const Optional keys = b.maybe_in(ATTR(DIAGONAL_BAND_MASK_SEQ_LEN_KVDESC)),
                 queries = b.maybe_in(ATTR(DIAGONAL_BAND_MASK_SEQ_LEN_QDESC)),
                 left = b.maybe_in(ATTR(DIAGONAL_BAND_MASK_LEFT_BOUND_DESC)),
                 right = b.maybe_in(ATTR(DIAGONAL_BAND_MASK_SHIFT_RIGHT_BOUND_DESC));
  require(y.layout.sizes.size() == 4 && !(left && right));
  for (const GraphTensor& input : b.step.inputs) broadcast_strides(input.layout.sizes, y.layout.sizes);
  const Pointwise compare{b.operation.choice<cudnnPointwiseMode_t>(ATTR(DIAGONAL_BAND_MASK_COMPARISON_MODE))};
  require(compare.mode >= CUDNN_POINTWISE_CMP_EQ && compare.mode <= CUDNN_POINTWISE_CMP_LE);
  return [=](Values& v) {
    const Array columns = positions_along(y.layout.sizes, 3, v.is_double());
    const auto or_zero = [&](const Optional& tensor) {
      return tensor ? v.get(*tensor) : columns.constant(0);
    };
    const Array diagonal =
        positions_along(y.layout.sizes, 2, v.is_double()) + or_zero(keys) - or_zero(queries);
    const Array is_inside =
        left ? compare(columns + v.get(*left), diagonal) : compare(diagonal + or_zero(right), columns);
    v.set(y, select(is_inside, v.get(x), v.get(outside)));
  };
}

Run attention(Builder& b) {
  refuse_others(b.operation, {ATTR(SDPA_FWD_QDESC), ATTR(SDPA_FWD_KDESC), ATTR(SDPA_FWD_VDESC),
                              ATTR(SDPA_FWD_ODESC), ATTR(SDPA_FWD_STATSDESC), ATTR(SDPA_FWD_SCALEDESC),
                              ATTR(SDPA_FWD_SEQ_LEN_QDESC), ATTR(SDPA_FWD_SEQ_LEN_KVDESC), kSubgraph,
                              kSubgraphInput, kSubgraphOutput, kSoftmax, kUnfusesMultiplyAdd});
  const GraphTensor query = b.in(ATTR(SDPA_FWD_QDESC)), key = b.in(ATTR(SDPA_FWD_KDESC)),
                    value = b.in(ATTR(SDPA_FWD_VDESC));
  const Shape &q = query.layout.sizes, &k = key.layout.sizes, &w = value.layout.sizes;
  require(q.size() == 4 && k.size() == 4 && w.size() == 4 && k == Shape{q[0], k[1], w[2], q[3]} &&
              w[0] == q[0] && q[1] % k[1] == 0 && q[1] % w[1] == 0,
          CUDNN_STATUS_BAD_PARAM_SHAPE_MISMATCH);
  const Shape rows = {q[0], q[1], q[2], 1};
  const GraphTensor result = with_sizes(b.out(ATTR(SDPA_FWD_ODESC)), {q[0], q[1], q[2], w[3]});
  const Optional scale = b.maybe_in(ATTR(SDPA_FWD_SCALEDESC)),
                 queries = b.maybe_in(ATTR(SDPA_FWD_SEQ_LEN_QDESC)),
                 keys = b.maybe_in(ATTR(SDPA_FWD_SEQ_LEN_KVDESC)), statistics = statistics_of(b);
  for (const Optional& each : {scale, queries, keys}) {
    if (each) broadcast_strides(each->layout.sizes, {q[0], 1, 1, 1});
  }
  if (statistics) with_sizes(*statistics, rows);
  return [=, change = change_of_scores(b, {q[0], q[1], q[2], k[2]})](Values& v) {
    Array scores = matmul(v.get(query), v.get(key), false, true);
    scores = change(v, scale ? scores * v.get(*scale) : scores);
    if (queries && keys) scores = without_padding(scores, v.get(*queries), v.get(*keys));
    const Array highest = reduce(scores, rows, CUDNN_REDUCE_TENSOR_MAX);
    const Array log_sums = map([](auto most, auto sum) { return most + std::log(sum); }, highest,
                               reduce(exp_of_difference(scores, highest), rows));
    set(v, statistics, log_sums);
    v.set(result, matmul(exp_of_difference(scores, log_sums), v.get(value)));
  };
}

}  // namespace softwarp::libs::cudnn
