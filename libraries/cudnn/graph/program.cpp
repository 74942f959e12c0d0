#include "libraries/cudnn/graph/program.h"

#include <bit>

namespace softwarp::libs::cudnn {

GraphTensor::GraphTensor(const Node& node)
    : id(node.integer(CUDNN_ATTR_TENSOR_UNIQUE_ID)),
      layout{node.choice<cudnnDataType_t>(CUDNN_ATTR_TENSOR_DATA_TYPE),
             node.integers(CUDNN_ATTR_TENSOR_DIMENSIONS), node.integers(CUDNN_ATTR_TENSOR_STRIDES)},
      alignment(node.integer(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT)),
      is_virtual(node.flag(CUDNN_ATTR_TENSOR_IS_VIRTUAL)),
      is_by_value(node.flag(CUDNN_ATTR_TENSOR_IS_BY_VALUE)) {
  demand(layout.sizes.size() == layout.strides.size() && std::ranges::min(layout.sizes) >= 1 &&
             std::ranges::min(layout.strides) >= 0 && alignment >= 1,
         "a tensor's sizes, strides or alignment are out of range", kInvalid);
  require(!is_by_value || (count_of(layout.sizes) == 1 && !is_virtual));
  if (node.has(CUDNN_ATTR_TENSOR_VECTOR_COUNT) && node.integer(CUDNN_ATTR_TENSOR_VECTOR_COUNT) != 1)
    lack("channels in vectors");
  if (node.has(CUDNN_ATTR_TENSOR_RAGGED_OFFSET_DESC)) lack("ragged tensors");
  // F16x16 only tells a card how attention keeps an intermediate result.
  if (node.flag(CUDNN_ATTR_TENSOR_REORDERING_MODE) &&
      node.integer(CUDNN_ATTR_TENSOR_REORDERING_MODE) != CUDNN_TENSOR_REORDERING_F16x16)
    lack("reordered tensors");
  if (!is_virtual || layout.type != CUDNN_DATA_BOOLEAN) element_type_of(layout.type);
}

Array Values::get(const GraphTensor& tensor) {
  if (tensor.is_virtual) return computed_.at(tensor.id).reshaped(tensor.layout.sizes);
  const Binding& binding = bindings_.at(tensor.id);
  if (!tensor.is_by_value) return Array::load(tensor.layout, binding.address, is_double_);
  return Array::filled(tensor.layout.sizes, is_double_,
                       number_at(binding.on_host.data(), element_type_of(tensor.layout.type)).real());
}

int64_t Values::integer(const GraphTensor& tensor) {
  if (tensor.is_virtual) return std::llround(get(tensor).values().front());
  const Binding& binding = bindings_.at(tensor.id);
  const Elements elements = tensor.layout.span_at(binding.address);
  int64_t value = 0;
  widen(tensor.is_by_value ? binding.on_host.data() : elements.to_read(), elements.type, 1,
        std::span<int64_t>(&value, 1));
  return value;
}

void Values::set(const GraphTensor& tensor, const Array& values, double alpha, double beta) {
  const Shape& sizes = tensor.layout.sizes;
  const Shape strides = broadcast_strides(values.sizes(), sizes);
  if (!tensor.is_virtual) return values.store(tensor.layout, bindings_.at(tensor.id).address, alpha, beta);
  computed_[tensor.id] =
      ((values.count() == count_of(sizes) ? values : values.gathered(sizes, strides)) * alpha)
          .rounded_to(tensor.layout.type);
}

// The operations may come in any order.
Program::Program(const Node& graph) {
  std::vector<Step> waiting;
  std::multiset<int64_t> unwritten;
  for (const auto& operation : graph.attribute(CUDNN_ATTR_OPERATIONGRAPH_OPS).nodes) {
    for (const GraphTensor& output : waiting.emplace_back(step_for(*operation)).outputs)
      unwritten.insert(output.id);
  }
  for (const Step& step : waiting) {
    for (const GraphTensor& input : step.inputs) {
      if (input.is_virtual && !unwritten.contains(input.id)) unwritten_inputs.insert(input.id);
      tensors.emplace(input.id, input);
    }
    for (const GraphTensor& output : step.outputs) tensors.emplace(output.id, output);
  }
  while (!waiting.empty()) {
    const auto ready = std::ranges::find_if(waiting, [&](const Step& step) {
      return std::ranges::none_of(step.inputs, [&](const GraphTensor& input) {
        return std::cmp_greater(unwritten.count(input.id),
                                std::ranges::count(step.outputs, input.id, &GraphTensor::id));
      });
    });
    demand(ready != waiting.end(), "the operations form a cycle", kInvalid);
    for (const GraphTensor& output : ready->outputs) unwritten.erase(unwritten.find(output.id));
    steps->push_back(std::move(*ready));
    waiting.erase(ready);
  }
}

void Program::enqueue_in(cudaStream_t stream, const Node& variant_pack) const {
  if (variant_pack.has(CUDNN_ATTR_VARIANT_PACK_OVERRIDE_SHAPES)) lack("overriding shapes");
  const Shape ids = variant_pack.integers(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS);
  const Shape addresses = variant_pack.integers(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS);
  require(ids.size() == addresses.size());
  std::map<int64_t, Values::Binding> bindings;
  bool is_double = false;
  for (const auto& [id, tensor] : tensors) {
    is_double |= tensor.layout.is_double() && !tensor.is_by_value;
    if (tensor.is_virtual) continue;
    const auto found = std::ranges::find(ids, id);
    demand(found != ids.end() && addresses[found - ids.begin()] != 0,
           "the variant pack lacks a tensor of the graph", kInvalid);
    Values::Binding& binding = bindings[id] = {std::bit_cast<void*>(addresses[found - ids.begin()])};
    if (tensor.is_by_value)
      std::memcpy(binding.on_host.data(), binding.address, size_of(element_type_of(tensor.layout.type)));
    // cudnn-frontend packs its lists of sequence lengths closely, though it declares 16 bytes for every
    // tensor.
    const bool holds_lengths =
        tensor.layout.type == CUDNN_DATA_INT32 || tensor.layout.type == CUDNN_DATA_INT64;
    demand(tensor.is_by_value ||
               is_aligned(binding.address, std::min<int64_t>(tensor.alignment, holds_lengths ? 4 : 16)),
           "a tensor is not aligned as its descriptor says", CUDNN_STATUS_BAD_PARAM_MISALIGNED_POINTER);
  }
  enqueue(stream, [=, all = steps] {
    Values values(bindings, is_double);
    for (const Step& step : *all) step.run(values);
  });
}

}  // namespace softwarp::libs::cudnn
