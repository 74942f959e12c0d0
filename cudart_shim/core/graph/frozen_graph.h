// A graph frozen for launching.
#pragma once

#include "cudart_shim/core/graph/graph.h"

namespace softwarp::core {

// Why a graph cannot be instantiated, or cannot update an instance.
class GraphError : public Error {
 public:
  enum class Cause : uint8_t {
    Cycle,
    ForbiddenNode,
    UnusedCondition,
    Topology,
    NodeType,
    Parameters,
    Attributes
  };

  GraphError(Cause cause, uint64_t node, const std::string& explanation = "", uint64_t dependency = 0)
      : Error(softwarp::is_one_of(cause, {Cause::Cycle, Cause::ForbiddenNode, Cause::UnusedCondition})
                  ? Status::InvalidValue
                  : Status::GraphUpdateFailure,
              explanation),
        cause_(cause),
        node_(node),
        dependency_(dependency) {}

  Cause cause() const { return cause_; }
  uint64_t node() const { return node_; }
  uint64_t dependency() const { return dependency_; }

 private:
  Cause cause_;
  uint64_t node_, dependency_;
};

struct FrozenGraph {
  struct Step {
    uint64_t node = 0;  // the handle by which the program names it
    Device* device = nullptr;
    Action action;
    check::HostCall call = {};
    std::vector<uint32_t> after = {};  // earlier steps
    std::vector<FrozenGraph> bodies = {};
    bool is_enabled = true;
    bool is_last = true;  // no step comes after it
  };

  std::vector<Step> steps;
  std::vector<Condition> conditions;
  std::vector<std::shared_ptr<void>> retained;
  std::unordered_map<uint64_t, uint32_t> positions = {};  // of the steps, by their nodes

  // Throws GraphError.
  static FrozenGraph of(const Graph& graph);
  // Makes it stand for `old`: the same nodes name its steps, and the same ones are enabled. Throws GraphError
  // unless it has the same shape, and differs only as CUDA allows.
  void succeed(const FrozenGraph& old);
  // Looks into bodies too. Null if there is none.
  Step* find(uint64_t node);
};

// Throws GraphError unless an instance's step may change from one action to the other.
void check_change(const Action& from, const Action& to, uint64_t node);

}  // namespace softwarp::core
