// An operation graph, as steps that run one after another. Nothing is fused.
#pragma once

#include <set>

#include "libraries/cudnn/graph/node.h"

namespace softwarp::libs::cudnn {

struct GraphTensor {
  explicit GraphTensor(const Node& node);

  int64_t id;
  Layout layout;
  int64_t alignment;
  bool is_virtual;   // it has no memory
  bool is_by_value;  // it is one number on the host
};

// The tensors of one run.
class Values {
 public:
  struct Binding {
    void* address = nullptr;
    std::array<std::byte, 8> on_host = {};
  };

  Values(std::map<int64_t, Binding> bindings, bool is_double)
      : bindings_(std::move(bindings)), is_double_(is_double) {}

  bool is_double() const { return is_double_; }
  Array get(const GraphTensor& tensor);
  // With all its bits, which an array does not keep.
  int64_t integer(const GraphTensor& tensor);
  void set(const GraphTensor& tensor, const Array& values, double alpha = 1, double beta = 0);

 private:
  std::map<int64_t, Binding> bindings_;
  bool is_double_;
  std::map<int64_t, Array> computed_;
};

struct Step {
  std::vector<GraphTensor> inputs, outputs;
  std::function<void(Values&)> run;
};

// Checks it, and throws Failure for what we cannot run.
Step step_for(const Node& operation);

struct Program {
  explicit Program(const Node& graph);
  void enqueue_in(cudaStream_t stream, const Node& variant_pack) const;

  std::shared_ptr<std::vector<Step>> steps = std::make_shared<std::vector<Step>>();
  std::map<int64_t, GraphTensor> tensors;
  std::set<int64_t> unwritten_inputs;  // virtual ones, which only a graph inside an operation may have
};

}  // namespace softwarp::libs::cudnn
