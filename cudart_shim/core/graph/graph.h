// A graph as the program builds it. As in CUDA, one graph is not thread-safe. Everything here throws Error.
#pragma once

#include <set>

#include "cudart_shim/core/graph/graph_allocations.h"

namespace softwarp::core {

class Graph;
class GraphExec;

struct Node {
  Device* device = nullptr;
  Action action = {};
  Blob description = {};  // as the program gave it, where the action does not say it all
  std::vector<std::shared_ptr<Graph>> bodies = {};

  // The rest is the graph's to set.
  uint64_t handle = 0;
  Graph* graph = nullptr;
  std::vector<Dependency> dependencies = {};
  uint64_t cloned_from = 0;
  check::HostCall call = {};     // that added it, under the checker
  std::vector<void*> list = {};  // what the program was last pointed to: the arguments, or the bodies
};

struct GraphStore;

class Graph {
 public:
  using Nodes =
      std::map<uint64_t, std::shared_ptr<Node>>;  // by handle, and so in the order of their creation

  // The graph and its nodes have handles until `destroy`.
  static std::shared_ptr<Graph> create(GraphStore& store);
  std::shared_ptr<Graph> clone() const;
  void destroy();

  uint64_t handle() const { return handle_; }
  const Nodes& nodes() const { return nodes_; }
  Node& node(uint64_t handle) const;
  // Null unless it is the body of a node, which owns it.
  const Graph* parent() const { return parent_; }

  // Each must be a node of this graph, and be named once.
  void check_dependencies(std::span<const Dependency> dependencies) const;
  Node& add(Node node, std::vector<Dependency> dependencies);
  void remove(const Node& node);
  void replace_body(Node& node, std::shared_ptr<Graph> body);
  // Each does all or nothing. An edge is a node and one of its dependencies.
  using Edge = std::pair<uint64_t, Dependency>;
  void add_edges(std::span<const Edge> edges);
  void remove_edges(std::span<const Edge> edges);

  // Those nodes, and all that they depend on.
  std::set<uint64_t> ancestry(std::span<const Dependency> nodes) const;
  // These two look into bodies too.
  bool has_memory_nodes() const;
  bool has_branches() const;

  // Actions for a node that is about to be added.
  AllocateMemory plan_allocation(Device& device, uint64_t size, memory::Rights rights,
                                 std::span<const Dependency> dependencies) const;
  FreeMemory plan_free(uint64_t address) const;

  uint64_t add_condition(Device& device, std::optional<uint32_t> value_at_launch);
  // Of this graph, or of one that it is a body of.
  Condition find_condition(uint64_t handle) const;
  const std::vector<Condition>& conditions() const { return conditions_; }

  // The user objects that it holds references to, by handle.
  struct Retained {
    std::shared_ptr<void> object;
    uint64_t count = 0;
  };
  std::map<uint64_t, Retained> retained;
  // Some graphs may have only one at a time.
  std::weak_ptr<GraphExec> instance;

 private:
  bool has_node(bool (*matches)(const Action&)) const;
  void check_nesting_of(const Graph& body) const;
  void require_removable() const;
  void require_outermost() const;

  GraphStore* store_ = nullptr;
  uint64_t handle_ = 0;
  const Graph* parent_ = nullptr;
  Nodes nodes_;
  GraphAllocations allocations_;
  std::vector<Condition> conditions_;
};

// In Graphviz's language. With `details` it gives sizes and addresses too.
std::string to_dot(const Graph& graph, bool details);

}  // namespace softwarp::core
