#include "cudart_shim/core/graph/graph.h"

#include <algorithm>
#include <ranges>

#include "cudart_shim/core/devices/device.h"
#include "cudart_shim/core/graph/graph_store.h"
#include "support/io.h"
#include "support/text.h"

namespace softwarp::core {
namespace {

uint64_t levels_of(const Graph& graph) {
  uint64_t below = 0;
  for (const std::shared_ptr<Node>& node : graph.nodes() | std::views::values) {
    for (const std::shared_ptr<Graph>& body : node->bodies) below = std::max(below, levels_of(*body));
  }
  return below + 1;
}

}  // namespace

std::shared_ptr<Graph> Graph::create(GraphStore& store) {
  auto graph = std::make_shared<Graph>();
  graph->store_ = &store;
  graph->handle_ = store.graphs.add(graph);
  return graph;
}

std::shared_ptr<Graph> Graph::clone() const {
  if (has_memory_nodes() || has_branches())
    throw Error(Status::NotSupported,
                "CUDA cannot clone or embed a graph that has allocation, free or conditional nodes");
  std::shared_ptr<Graph> copy = create(*store_);
  copy->retained = retained;
  std::map<uint64_t, Node*> counterparts;
  for (const auto& [handle, node] : nodes_) {
    Node counterpart{node->device, node->action, node->description};
    for (const std::shared_ptr<Graph>& body : node->bodies) counterpart.bodies.push_back(body->clone());
    counterpart.cloned_from = handle;
    counterpart.call = node->call;
    counterparts[handle] = &copy->add(std::move(counterpart), {});
  }
  for (const auto& [handle, node] : nodes_) {
    for (const Dependency& dependency : node->dependencies)
      counterparts[handle]->dependencies.push_back({counterparts[dependency.node]->handle, dependency.data});
  }
  return copy;
}

void Graph::destroy() {
  for (const auto& [handle, node] : std::exchange(nodes_, {})) {
    for (const std::shared_ptr<Graph>& body : node->bodies) body->destroy();
    store_->nodes.remove(handle);
  }
  retained.clear();
  allocations_ = {};
  store_->graphs.remove(handle_);
}

Node& Graph::node(uint64_t handle) const {
  const auto found = nodes_.find(handle);
  require(found != nodes_.end());
  return *found->second;
}

void Graph::check_dependencies(std::span<const Dependency> dependencies) const {
  std::set<uint64_t> seen;
  for (const Dependency& dependency : dependencies)
    require(nodes_.contains(dependency.node) && seen.insert(dependency.node).second);
}

Node& Graph::add(Node node, std::vector<Dependency> dependencies) {
  check_dependencies(dependencies);
  for (const std::shared_ptr<Graph>& body : node.bodies) check_nesting_of(*body);
  const auto added = std::make_shared<Node>(std::move(node));
  added->handle = store_->nodes.add(added);
  added->graph = this;
  if (added->device && added->device->settings().check && !added->call.front())
    added->call = check::current_host_call();
  added->dependencies = std::move(dependencies);
  for (const std::shared_ptr<Graph>& body : added->bodies) body->parent_ = this;
  nodes_[added->handle] = added;
  allocations_.note_node(added->handle, added->action, added->dependencies);
  return *added;
}

// Whatever walks a graph recurses into its bodies.
void Graph::check_nesting_of(const Graph& body) const try {
  uint64_t levels = levels_of(body);
  for (const Graph* around = this; around; around = around->parent_) ++levels;
  kGraphNesting.check(levels, "the graph");
} catch (const InputError& error) {
  throw Error(Status::InvalidValue, error.what());
}

void Graph::require_removable() const {
  if (has_memory_nodes())
    throw Error(Status::NotSupported,
                "CUDA cannot remove nodes or edges from a graph that has allocation or free nodes");
}

void Graph::remove(const Node& node) {
  require_removable();
  const uint64_t handle = node.handle;
  for (const std::shared_ptr<Graph>& body : node.bodies) body->destroy();
  for (const std::shared_ptr<Node>& other : nodes_ | std::views::values)
    std::erase_if(other->dependencies,
                  [&](const Dependency& dependency) { return dependency.node == handle; });
  nodes_.erase(handle);
  store_->nodes.remove(handle);
}

void Graph::replace_body(Node& node, std::shared_ptr<Graph> body) {
  check_nesting_of(*body);
  body->parent_ = this;
  std::exchange(node.bodies.at(0), std::move(body))->destroy();
}

void Graph::add_edges(std::span<const Edge> edges) {
  std::set<std::pair<uint64_t, uint64_t>> seen;
  for (const auto& [to, from] : edges) {
    require(nodes_.contains(from.node) && from.node != to && seen.emplace(from.node, to).second &&
            std::ranges::count(node(to).dependencies, from.node, &Dependency::node) == 0);
  }
  for (const auto& [to, from] : edges) node(to).dependencies.push_back(from);
}

void Graph::remove_edges(std::span<const Edge> edges) {
  if (!edges.empty()) require_removable();
  for (const auto& [to, from] : edges) require(std::ranges::count(node(to).dependencies, from) > 0);
  for (const auto& [to, from] : edges) std::erase(node(to).dependencies, from);
}

std::set<uint64_t> Graph::ancestry(std::span<const Dependency> nodes) const {
  std::set<uint64_t> found;
  std::vector<Dependency> open(nodes.begin(), nodes.end());
  while (!open.empty()) {
    const Node& next = node(open.back().node);
    open.pop_back();
    if (found.insert(next.handle).second)
      open.insert(open.end(), next.dependencies.begin(), next.dependencies.end());
  }
  return found;
}

bool Graph::has_node(bool (*matches)(const Action&)) const {
  return std::ranges::any_of(nodes_ | std::views::values, [&](const std::shared_ptr<Node>& node) {
    return matches(node->action) ||
           std::ranges::any_of(node->bodies, [&](const auto& body) { return body->has_node(matches); });
  });
}

bool Graph::has_memory_nodes() const { return has_node(is_one_of<AllocateMemory, FreeMemory>); }
bool Graph::has_branches() const { return has_node(is_one_of<Branch>); }

void Graph::require_outermost() const {
  if (parent_)
    throw Error(Status::NotSupported,
                "CUDA cannot add an allocation or free node to a graph that belongs to a node");
}

AllocateMemory Graph::plan_allocation(Device& device, uint64_t size, memory::Rights rights,
                                      std::span<const Dependency> dependencies) const {
  require_outermost();
  const memory::Domain domain = memory::fixed_domain(rights);
  const BufferPtr spare = allocations_.find_spare(device, size, domain, dependencies);
  return {spare ? spare : store_->memory.create(device, size, domain), size};
}

FreeMemory Graph::plan_free(uint64_t address) const {
  require_outermost();
  const BufferPtr buffer = store_->memory.find(address);
  if (!buffer)
    throw Error(Status::InvalidValue,
                text("a graph can free only what a graph allocates, and not {:#x}", address));
  if (allocations_.is_freed(*buffer))
    throw Error(Status::InvalidValue, text("the graph frees {:#x} twice", address));
  return {buffer};
}

uint64_t Graph::add_condition(Device& device, std::optional<uint32_t> value_at_launch) {
  const Condition condition{
      std::make_shared<DeviceBuffer>(device, memory::Allocation{.size = sizeof(uint32_t)}), value_at_launch};
  condition.value() = value_at_launch.value_or(0);
  conditions_.push_back(condition);
  return condition.buffer->address();
}

Condition Graph::find_condition(uint64_t handle) const {
  for (const Condition& condition : conditions_) {
    if (condition.buffer->address() == handle) return condition;
  }
  if (!parent_)
    throw Error(Status::InvalidValue,
                "a conditional node needs a handle that was created for its own graph, or for one around it");
  return parent_->find_condition(handle);
}

}  // namespace softwarp::core
