// What the operations of a graph are written with.
#pragma once

#include <numeric>

#include "libraries/cudnn/graph/program.h"

namespace softwarp::libs::cudnn {

using Optional = std::optional<GraphTensor>;

#define ATTR(name) CUDNN_ATTR_OPERATION_##name

// Reads an operation, and notes the tensors that it uses.
struct Builder {
  GraphTensor in(Name name) { return step.inputs.emplace_back(operation.node(name)); }
  GraphTensor out(Name name) { return step.outputs.emplace_back(operation.node(name)); }
  Optional maybe_in(Name name) { return operation.has(name) ? Optional(in(name)) : std::nullopt; }
  Optional maybe_out(Name name) { return operation.has(name) ? Optional(out(name)) : std::nullopt; }

  const Node& operation;
  Step step = {};
};
using Run = std::function<void(Values&)>;

inline Array get(Values& values, const Optional& tensor) { return tensor ? values.get(*tensor) : Array(); }

inline void set(Values& values, const Optional& tensor, const Array& array) {
  if (tensor) values.set(*tensor, array);
}

// Each element is its position along that axis.
inline Array positions_along(const Shape& sizes, size_t axis, bool is_double) {
  std::vector<double> positions(sizes[axis]);
  std::iota(positions.begin(), positions.end(), 0);
  Shape own(sizes.size(), 1);
  own[axis] = sizes[axis];
  return Array::of(own, is_double, positions);
}

inline Array select(const Array& mask, const Array& if_set, const Array& otherwise) {
  return map([](auto is_set, auto a, auto b) { return is_set != 0 ? a : b; }, mask, if_set, otherwise);
}

}  // namespace softwarp::libs::cudnn
