#include "cudart_shim/core/graph/frozen_graph.h"

#include <algorithm>
#include <queue>
#include <ranges>

#include "cudart_shim/core/tasks/launcher.h"

namespace softwarp::core {
namespace {

using Cause = GraphError::Cause;

// Each node comes after its dependencies, and otherwise as early as it was created.
std::vector<const Node*> in_order(const Graph& graph) {
  std::map<uint64_t, size_t> waiting_for;
  std::multimap<uint64_t, uint64_t> dependents;
  std::priority_queue<uint64_t, std::vector<uint64_t>, std::greater<>> ready;
  for (const auto& [handle, node] : graph.nodes()) {
    waiting_for[handle] = node->dependencies.size();
    if (node->dependencies.empty()) ready.push(handle);
    for (const Dependency& dependency : node->dependencies) dependents.emplace(dependency.node, handle);
  }
  std::vector<const Node*> order;
  while (!ready.empty()) {
    order.push_back(&graph.node(ready.top()));
    ready.pop();
    for (auto [edge, end] = dependents.equal_range(order.back()->handle); edge != end; ++edge) {
      if (--waiting_for[edge->second] == 0) ready.push(edge->second);
    }
  }
  for (const auto& [handle, count] : waiting_for) {
    if (count != 0) throw GraphError(Cause::Cycle, handle, "the graph's dependencies form a cycle");
  }
  return order;
}

FrozenGraph freeze(const Graph& graph, bool is_conditional, std::set<uint64_t>& used_conditions) {
  FrozenGraph plan{.steps = {}, .conditions = graph.conditions(), .retained = {}};
  for (const Graph::Retained& retained : graph.retained | std::views::values)
    plan.retained.push_back(retained.object);

  for (const Node* node : in_order(graph)) {
    if (is_conditional &&
        !is_one_of<Nothing, KernelCall, LibraryCall, Copy, Fill, RunChild, Branch>(node->action)) {
      throw GraphError(Cause::ForbiddenNode, node->handle,
                       "the body of a conditional node may hold only kernels, copies, memsets, and empty, "
                       "child and conditional nodes");
    }
    if (const auto* call = std::get_if<KernelCall>(&node->action)) check_cluster(*call);
    FrozenGraph::Step step{node->handle, node->device, node->action, node->call};
    if (auto* call = std::get_if<KernelCall>(&step.action); call && !node->dependencies.empty())
      call->launch.may_start_early |= std::ranges::all_of(node->dependencies, &Dependency::is_programmatic);
    for (const Dependency& dependency : node->dependencies) {
      step.after.push_back(plan.positions[dependency.node]);
      plan.steps[step.after.back()].is_last = false;
    }
    const auto* branch = std::get_if<Branch>(&node->action);
    if (branch) used_conditions.insert(branch->condition.buffer->address());
    for (const std::shared_ptr<Graph>& body : node->bodies)
      step.bodies.push_back(freeze(*body, is_conditional || branch, used_conditions));
    plan.positions[node->handle] = plan.steps.size();
    plan.steps.push_back(std::move(step));
  }
  for (const Condition& condition : plan.conditions) {
    if (!used_conditions.contains(condition.buffer->address()))
      throw GraphError(Cause::UnusedCondition, 0,
                       "the graph has a conditional handle that none of its nodes uses");
  }
  return plan;
}

// In the order in which their nodes were added.
std::vector<uint32_t> last_steps(const FrozenGraph& plan) {
  std::vector<uint32_t> last;
  for (uint32_t i = 0; i < plan.steps.size(); ++i) {
    if (plan.steps[i].is_last) last.push_back(i);
  }
  std::ranges::sort(last, {}, [&](uint32_t step) { return plan.steps[step].node; });
  return last;
}

// For each step of `plan`, its counterpart in `old`. As in CUDA, last steps pair up in order, and then their
// dependencies do.
std::vector<uint32_t> pair_up(const FrozenGraph& plan, const FrozenGraph& old) {
  constexpr uint32_t kNone = ~0U;
  if (plan.steps.size() != old.steps.size()) throw GraphError(Cause::Topology, 0);
  std::vector<uint32_t> counterparts(plan.steps.size(), kNone);
  std::vector<bool> is_taken(old.steps.size());
  const auto match = [&](std::span<const uint32_t> own, std::span<const uint32_t> others, uint64_t blamed) {
    if (own.size() != others.size()) throw GraphError(Cause::Topology, blamed);
    for (size_t i = 0; i < own.size(); ++i) {
      if (counterparts[own[i]] == others[i]) continue;
      if (counterparts[own[i]] != kNone || is_taken[others[i]])
        throw GraphError(Cause::Topology, blamed, "", plan.steps[own[i]].node);
      counterparts[own[i]] = others[i];
      is_taken[others[i]] = true;
    }
  };
  match(last_steps(plan), last_steps(old), plan.steps.empty() ? 0 : plan.steps.back().node);
  for (size_t i = plan.steps.size(); i-- > 0;)
    match(plan.steps[i].after, old.steps[counterparts[i]].after, plan.steps[i].node);
  return counterparts;
}

bool may_become(const Copy& from, const Copy& to) {
  return from.to.device == to.to.device && from.from.device == to.from.device;
}

bool may_become(const KernelCall& from, const KernelCall& to) {
  return from.launch.ordinal == to.launch.ordinal;
}

bool may_become(const Fill& from, const Fill& to) {
  return from.to.device == to.to.device && from.extent.height == to.extent.height &&
         (from.extent.height == 1 || (from.extent.width == to.extent.width && from.to.pitch == to.to.pitch &&
                                      from.element_size == to.element_size));
}

bool may_become(const Branch& from, const Branch& to) { return from.kind == to.kind; }
bool may_become(const auto& /*from*/, const auto& /*to*/) { return true; }

}  // namespace

FrozenGraph FrozenGraph::of(const Graph& graph) {
  std::set<uint64_t> used_conditions;
  return freeze(graph, false, used_conditions);
}

void check_change(const Action& from, const Action& to, uint64_t node) {
  if (from.index() != to.index()) throw GraphError(Cause::NodeType, node);
  if (!std::visit([&]<class Kind>(const Kind& action) { return may_become(action, std::get<Kind>(to)); },
                  from))
    throw GraphError(Cause::Parameters, node);
}

void FrozenGraph::succeed(const FrozenGraph& old) {
  const std::vector<uint32_t> counterparts = pair_up(*this, old);
  positions.clear();
  for (size_t i = 0; i < steps.size(); ++i) {
    Step& step = steps[i];
    const Step& counterpart = old.steps[counterparts[i]];
    check_change(counterpart.action, step.action, step.node);
    const auto* kernel = std::get_if<KernelCall>(&step.action);
    if (kernel &&
        kernel->launch.is_cooperative != std::get<KernelCall>(counterpart.action).launch.is_cooperative)
      throw GraphError(Cause::Attributes, step.node);
    if (step.bodies.size() != counterpart.bodies.size()) throw GraphError(Cause::Parameters, step.node);
    for (size_t body = 0; body < step.bodies.size(); ++body)
      step.bodies[body].succeed(counterpart.bodies[body]);
    step.node = counterpart.node;
    positions[step.node] = i;
    step.is_enabled = counterpart.is_enabled;
  }
}

FrozenGraph::Step* FrozenGraph::find(uint64_t node) {
  if (const auto found = positions.find(node); found != positions.end()) return &steps[found->second];
  for (Step& step : steps) {
    for (FrozenGraph& body : step.bodies) {
      if (Step* inner = body.find(node)) return inner;
    }
  }
  return nullptr;
}

}  // namespace softwarp::core
