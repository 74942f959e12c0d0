// Graph Management: adding nodes and changing them.
#include "cudart_shim/runtime/graph/node_parameters.h"
#include "cudart_shim/runtime/memory/pools.h"
#include "cudart_shim/runtime/memory/transfers.h"

namespace softwarp::runtime {
namespace {

using core::Dependency;
using core::Graph;
using core::Node;

// `make` may take the graph and the node's dependencies.
template <class Make>
cudaError_t add(cudaGraphNode_t* result, cudaGraph_t graph, const cudaGraphNode_t* nodes, size_t count,
                Make make, const cudaGraphEdgeData* data = nullptr) {
  return api([&] {
    require(result != nullptr);
    const std::shared_ptr<Graph> owner = graph_of(graph);
    const std::vector<Dependency> after = dependencies_of(nodes, data, count);
    owner->check_dependencies(after);
    if constexpr (std::is_invocable_v<Make>) {
      *result = handle_for<cudaGraphNode_t>(owner->add(make(), after).handle);
    } else {
      *result = handle_for<cudaGraphNode_t>(owner->add(make(*owner, after), after).handle);
    }
  });
}

template <class Make>
cudaError_t set(cudaGraphNode_t handle, Make make) {
  return api([&] {
    Node& node = *node_of(handle);
    Node changed = make();
    core::replace_action(node.action, std::move(changed.action));
    node.description = std::move(changed.description);
  });
}

Node make_child_node(const Graph& parent, const cudaChildGraphNodeParams& parameters) {
  const std::shared_ptr<Graph> child = graph_of(parameters.graph);
  const bool moves = parameters.ownership == cudaGraphChildGraphOwnershipMove;
  require(moves ? !child->parent() && !child->has_branches()
                : parameters.ownership == cudaGraphChildGraphOwnershipClone);
  for (const Graph* around = &parent; around; around = around->parent())
    require(!moves || around != child.get());
  return {.device = &device(), .action = core::RunChild{}, .bodies = {moves ? child : child->clone()}};
}

// The two versions of the parameters have the same members.
template <class Parameters>
Node make_allocation_node(const Graph& graph, std::span<const Dependency> after, Parameters& parameters) {
  const Home home = home_of(parameters.poolProps.location, parameters.poolProps.allocType);
  require(parameters.bytesize > 0 && (parameters.accessDescs || parameters.accessDescCount == 0));
  require(home.kind == memory::Kind::Device && parameters.poolProps.handleTypes == cudaMemHandleTypeNone,
          Status::NotSupported);
  memory::Rights rights = memory::all_rights_of(home.device.ordinal());
  for (const auto& [location, flags] : std::span(parameters.accessDescs, parameters.accessDescCount)) {
    require(location.type == cudaMemLocationTypeDevice);
    check_location(location);
    if (flags != cudaMemAccessFlagsProtNone) rights |= memory::all_rights_of(location.id);
  }
  const core::AllocateMemory allocation =
      graph.plan_allocation(home.device, parameters.bytesize, rights, after);
  parameters.dptr = handle_for(allocation.buffer->address());
  const auto access = std::as_bytes(std::span(parameters.accessDescs, parameters.accessDescCount));
  return {&home.device, allocation, {access.begin(), access.end()}};
}

Node make_conditional_node(const Graph& graph, cudaConditionalNodeParams& parameters) {
  constexpr std::array kMostBodies = {2U, 1U, 1U << 20};  // if, while, switch
  require(static_cast<size_t>(parameters.type) < kMostBodies.size() && parameters.size >= 1 &&
          parameters.size <= kMostBodies[parameters.type]);
  Node node = make_node(core::Branch{static_cast<core::Branch::Kind>(parameters.type),
                                     graph.find_condition(parameters.handle)});
  for (unsigned i = 0; i < parameters.size; ++i)
    node.list.push_back(handle_for(node.bodies.emplace_back(Graph::create(graphs()))->handle()));
  parameters.phGraph_out = reinterpret_cast<cudaGraph_t*>(node.list.data());  // which moves with the node
  return node;
}

}  // namespace

extern "C" {

cudaError_t NEWEST(cudaGraphAddNode, _v2)(cudaGraphNode_t* pGraphNode, cudaGraph_t graph,
                                          const cudaGraphNode_t* pDependencies,
                                          const cudaGraphEdgeData* dependencyData, size_t numDependencies,
                                          cudaGraphNodeParams* nodeParams) {
  const auto make = [&](const Graph& owner, std::span<const Dependency> after) {
    switch (out(nodeParams).type) {
      case cudaGraphNodeTypeGraph: return make_child_node(owner, nodeParams->graph);
      case cudaGraphNodeTypeMemAlloc: return make_allocation_node(owner, after, nodeParams->alloc);
      case cudaGraphNodeTypeMemFree: return make_node(owner.plan_free(number_of(nodeParams->free.dptr)));
      case cudaGraphNodeTypeConditional: return make_conditional_node(owner, nodeParams->conditional);
      default: return make_plain_node(*nodeParams);
    }
  };
  return add(pGraphNode, graph, pDependencies, numDependencies, make, dependencyData);
}

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t* pGraphNode, cudaGraph_t graph,
                                   const cudaGraphNode_t* pDependencies, size_t numDependencies,
                                   const cudaKernelNodeParams* pNodeParams) {
  return add(pGraphNode, graph, pDependencies, numDependencies, [&] { return make_node(pNodeParams); });
}

cudaError_t cudaGraphAddMemcpyNode(cudaGraphNode_t* pGraphNode, cudaGraph_t graph,
                                   const cudaGraphNode_t* pDependencies, size_t numDependencies,
                                   const cudaMemcpy3DParms* pNodeParams) {
  return add(pGraphNode, graph, pDependencies, numDependencies, [&] { return make_node(pNodeParams); });
}

cudaError_t cudaGraphAddMemcpyNode1D(cudaGraphNode_t* pGraphNode, cudaGraph_t graph,
                                     const cudaGraphNode_t* pDependencies, size_t numDependencies, void* dst,
                                     const void* src, size_t count, cudaMemcpyKind kind) {
  return add(pGraphNode, graph, pDependencies, numDependencies,
             [&] { return make_node(make_copy(dst, src, count, kind)); });
}

cudaError_t cudaGraphAddMemcpyNodeToSymbol(cudaGraphNode_t* pGraphNode, cudaGraph_t graph,
                                           const cudaGraphNode_t* pDependencies, size_t numDependencies,
                                           const void* symbol, const void* src, size_t count, size_t offset,
                                           cudaMemcpyKind kind) {
  return add(pGraphNode, graph, pDependencies, numDependencies,
             [&] { return make_node(make_copy_to_symbol(symbol, src, count, offset, kind)); });
}

cudaError_t cudaGraphAddMemcpyNodeFromSymbol(cudaGraphNode_t* pGraphNode, cudaGraph_t graph,
                                             const cudaGraphNode_t* pDependencies, size_t numDependencies,
                                             void* dst, const void* symbol, size_t count, size_t offset,
                                             cudaMemcpyKind kind) {
  return add(pGraphNode, graph, pDependencies, numDependencies,
             [&] { return make_node(make_copy_from_symbol(dst, symbol, count, offset, kind)); });
}

cudaError_t cudaGraphAddMemsetNode(cudaGraphNode_t* pGraphNode, cudaGraph_t graph,
                                   const cudaGraphNode_t* pDependencies, size_t numDependencies,
                                   const cudaMemsetParams* pNodeParams) {
  return add(pGraphNode, graph, pDependencies, numDependencies, [&] { return make_node(pNodeParams); });
}

cudaError_t cudaGraphAddHostNode(cudaGraphNode_t* pGraphNode, cudaGraph_t graph,
                                 const cudaGraphNode_t* pDependencies, size_t numDependencies,
                                 const cudaHostNodeParams* pNodeParams) {
  return add(pGraphNode, graph, pDependencies, numDependencies, [&] { return make_node(pNodeParams); });
}

cudaError_t cudaGraphAddEventRecordNode(cudaGraphNode_t* pGraphNode, cudaGraph_t graph,
                                        const cudaGraphNode_t* pDependencies, size_t numDependencies,
                                        cudaEvent_t event) {
  return add(pGraphNode, graph, pDependencies, numDependencies, [&] { return make_record_node(event); });
}

cudaError_t cudaGraphAddEventWaitNode(cudaGraphNode_t* pGraphNode, cudaGraph_t graph,
                                      const cudaGraphNode_t* pDependencies, size_t numDependencies,
                                      cudaEvent_t event) {
  return add(pGraphNode, graph, pDependencies, numDependencies, [&] { return make_wait_node(event); });
}

cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t* pGraphNode, cudaGraph_t graph,
                                  const cudaGraphNode_t* pDependencies, size_t numDependencies) {
  return add(pGraphNode, graph, pDependencies, numDependencies, [] { return make_node(core::Nothing{}); });
}

cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t* pGraphNode, cudaGraph_t graph,
                                       const cudaGraphNode_t* pDependencies, size_t numDependencies,
                                       cudaGraph_t childGraph) {
  return add(pGraphNode, graph, pDependencies, numDependencies,
             [&](const Graph& owner, std::span<const Dependency>) {
               return make_child_node(owner, {childGraph, cudaGraphChildGraphOwnershipClone});
             });
}

cudaError_t cudaGraphAddMemAllocNode(cudaGraphNode_t* pGraphNode, cudaGraph_t graph,
                                     const cudaGraphNode_t* pDependencies, size_t numDependencies,
                                     cudaMemAllocNodeParams* nodeParams) {
  return add(pGraphNode, graph, pDependencies, numDependencies,
             [&](const Graph& owner, std::span<const Dependency> after) {
               return make_allocation_node(owner, after, out(nodeParams));
             });
}

cudaError_t cudaGraphAddMemFreeNode(cudaGraphNode_t* pGraphNode, cudaGraph_t graph,
                                    const cudaGraphNode_t* pDependencies, size_t numDependencies,
                                    void* dptr) {
  return add(pGraphNode, graph, pDependencies, numDependencies,
             [&](const Graph& owner, std::span<const Dependency>) {
               return make_node(owner.plan_free(number_of(dptr)));
             });
}

cudaError_t cudaGraphNodeSetParams(cudaGraphNode_t node, cudaGraphNodeParams* nodeParams) {
  if (!nodeParams || nodeParams->type != cudaGraphNodeTypeGraph)
    return set(node, [&] { return make_plain_node(out(nodeParams)); });
  return api([&] {
    Node& own = *node_of(node);
    action_of<core::RunChild>(own);
    own.graph->replace_body(own, make_child_node(*own.graph, nodeParams->graph).bodies[0]);
  });
}

cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t node, const cudaKernelNodeParams* pNodeParams) {
  return set(node, [&] { return make_node(pNodeParams); });
}

cudaError_t cudaGraphMemcpyNodeSetParams(cudaGraphNode_t node, const cudaMemcpy3DParms* pNodeParams) {
  return set(node, [&] { return make_node(pNodeParams); });
}

cudaError_t cudaGraphMemcpyNodeSetParams1D(cudaGraphNode_t node, void* dst, const void* src, size_t count,
                                           cudaMemcpyKind kind) {
  return set(node, [&] { return make_node(make_copy(dst, src, count, kind)); });
}

cudaError_t cudaGraphMemcpyNodeSetParamsToSymbol(cudaGraphNode_t node, const void* symbol, const void* src,
                                                 size_t count, size_t offset, cudaMemcpyKind kind) {
  return set(node, [&] { return make_node(make_copy_to_symbol(symbol, src, count, offset, kind)); });
}

cudaError_t cudaGraphMemcpyNodeSetParamsFromSymbol(cudaGraphNode_t node, void* dst, const void* symbol,
                                                   size_t count, size_t offset, cudaMemcpyKind kind) {
  return set(node, [&] { return make_node(make_copy_from_symbol(dst, symbol, count, offset, kind)); });
}

cudaError_t cudaGraphMemsetNodeSetParams(cudaGraphNode_t node, const cudaMemsetParams* pNodeParams) {
  return set(node, [&] { return make_node(pNodeParams); });
}

cudaError_t cudaGraphHostNodeSetParams(cudaGraphNode_t node, const cudaHostNodeParams* pNodeParams) {
  return set(node, [&] { return make_node(pNodeParams); });
}

cudaError_t cudaGraphEventRecordNodeSetEvent(cudaGraphNode_t node, cudaEvent_t event) {
  return set(node, [&] { return make_record_node(event); });
}

cudaError_t cudaGraphEventWaitNodeSetEvent(cudaGraphNode_t node, cudaEvent_t event) {
  return set(node, [&] { return make_wait_node(event); });
}

}  // extern "C"
}  // namespace softwarp::runtime
