// Graph Management: whole graphs, their edges, and what they hold on to.
#include <algorithm>
#include <climits>

#include "cudart_shim/runtime/handles.h"
#include "support/io.h"

namespace softwarp::runtime {
namespace {

using core::Dependency;
using core::Graph;

// How graphs answer with lists: the whole count if there is no array, or else as many as fit, and then nulls.
void report(std::span<const Dependency> all, cudaGraphNode_t* nodes, cudaGraphEdgeData* data, size_t* count) {
  require(count && (nodes || !data));
  const size_t room = nodes ? *count : 0;
  for (size_t i = 0; i < room; ++i) {
    const Dependency entry = i < all.size() ? all[i] : Dependency{};
    require(data || entry.data == 0, cudaErrorLossyQuery);
    nodes[i] = handle_for<cudaGraphNode_t>(entry.node);
    if (data) data[i] = std::bit_cast<cudaGraphEdgeData>(entry.data);
  }
  *count = nodes ? std::min(room, all.size()) : all.size();
}

cudaError_t report_nodes(cudaGraph_t graph, bool only_roots, cudaGraphNode_t* nodes, size_t* count) {
  return api([&] {
    std::vector<Dependency> found;
    const std::shared_ptr<Graph> owner = graph_of(graph);
    for (const auto& [handle, node] : owner->nodes()) {
      if (!only_roots || node->dependencies.empty()) found.push_back({handle});
    }
    report(found, nodes, nullptr, count);
  });
}

std::vector<Graph::Edge> edges_of(const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                                  const cudaGraphEdgeData* data, size_t count) {
  require(to || count == 0);
  std::vector<Graph::Edge> edges;
  for (const Dependency& dependency : dependencies_of(from, data, count))
    edges.emplace_back(number_of(to[edges.size()]), dependency);
  return edges;
}

void check_count(unsigned count) { require(count > 0 && count <= INT_MAX); }

}  // namespace

extern "C" {

cudaError_t cudaGraphCreate(cudaGraph_t* pGraph, unsigned flags) {
  return api([&] {
    require(pGraph && flags == 0);
    *pGraph = handle_for<cudaGraph_t>(Graph::create(graphs())->handle());
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return api([&] {
    const std::shared_ptr<Graph> doomed = graph_of(graph);
    if (doomed->parent())
      throw core::Error(Status::InvalidValue, "a graph that belongs to a node is destroyed with that node");
    captures().forbid_destroying(*doomed);
    doomed->destroy();
  });
}

cudaError_t cudaGraphClone(cudaGraph_t* pGraphClone, cudaGraph_t originalGraph) {
  return api([&] {
    require(pGraphClone != nullptr);
    *pGraphClone = handle_for<cudaGraph_t>(graph_of(originalGraph)->clone()->handle());
  });
}

cudaError_t cudaGraphNodeFindInClone(cudaGraphNode_t* pNode, cudaGraphNode_t originalNode,
                                     cudaGraph_t clonedGraph) {
  return api([&] {
    const std::shared_ptr<Graph> clone = graph_of(clonedGraph);
    const uint64_t original = node_of(originalNode)->handle;
    const auto counterpart = std::ranges::find(clone->nodes(), original,
                                               [](const auto& entry) { return entry.second->cloned_from; });
    require(counterpart != clone->nodes().end());
    out(pNode) = handle_for<cudaGraphNode_t>(counterpart->first);
  });
}

cudaError_t cudaGraphDestroyNode(cudaGraphNode_t node) {
  return api([&] {
    const std::shared_ptr<core::Node> doomed = node_of(node);
    doomed->graph->remove(*doomed);
  });
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* numNodes) {
  return report_nodes(graph, false, nodes, numNodes);
}

cudaError_t cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t* pRootNodes, size_t* pNumRootNodes) {
  return report_nodes(graph, true, pRootNodes, pNumRootNodes);
}

cudaError_t NEWEST(cudaGraphGetEdges, _v2)(cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to,
                                           cudaGraphEdgeData* edgeData, size_t* numEdges) {
  return api([&] {
    require(!from == !to);
    std::vector<Dependency> sources;
    std::vector<Dependency> targets;
    const std::shared_ptr<Graph> owner = graph_of(graph);
    for (const auto& [handle, node] : owner->nodes()) {
      sources.insert(sources.end(), node->dependencies.begin(), node->dependencies.end());
      targets.resize(sources.size(), {handle});
    }
    size_t room = out(numEdges);
    report(targets, to, nullptr, &room);
    report(sources, from, edgeData, numEdges);
  });
}

cudaError_t NEWEST(cudaGraphNodeGetDependencies, _v2)(cudaGraphNode_t node, cudaGraphNode_t* pDependencies,
                                                      cudaGraphEdgeData* edgeData, size_t* pNumDependencies) {
  return api([&] { report(node_of(node)->dependencies, pDependencies, edgeData, pNumDependencies); });
}

cudaError_t NEWEST(cudaGraphNodeGetDependentNodes,
                   _v2)(cudaGraphNode_t node, cudaGraphNode_t* pDependentNodes, cudaGraphEdgeData* edgeData,
                        size_t* pNumDependentNodes) {
  return api([&] {
    std::vector<Dependency> dependents;
    const Graph& graph = *node_of(node)->graph;
    for (const auto& [handle, other] : graph.nodes()) {
      for (const Dependency& dependency : other->dependencies) {
        if (dependency.node == number_of(node)) dependents.push_back({handle, dependency.data});
      }
    }
    report(dependents, pDependentNodes, edgeData, pNumDependentNodes);
  });
}

cudaError_t NEWEST(cudaGraphAddDependencies, _v2)(cudaGraph_t graph, const cudaGraphNode_t* from,
                                                  const cudaGraphNode_t* to,
                                                  const cudaGraphEdgeData* edgeData, size_t numDependencies) {
  return api([&] { graph_of(graph)->add_edges(edges_of(from, to, edgeData, numDependencies)); });
}

cudaError_t NEWEST(cudaGraphRemoveDependencies,
                   _v2)(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                        const cudaGraphEdgeData* edgeData, size_t numDependencies) {
  return api([&] { graph_of(graph)->remove_edges(edges_of(from, to, edgeData, numDependencies)); });
}

cudaError_t cudaGraphDebugDotPrint(cudaGraph_t graph, const char* path, unsigned flags) {
  return api([&] {
    require(path != nullptr);
    reporting_as(cudaErrorOperatingSystem, [&] { replace_file(path, to_dot(*graph_of(graph), flags != 0)); });
  });
}

cudaError_t cudaGraphConditionalHandleCreate(cudaGraphConditionalHandle* pHandle_out, cudaGraph_t graph,
                                             unsigned defaultLaunchValue, unsigned flags) {
  return api([&] {
    require(pHandle_out && flags <= cudaGraphCondAssignDefault);
    *pHandle_out = graph_of(graph)->add_condition(
        device(), flags != 0 ? std::optional(defaultLaunchValue) : std::nullopt);
  });
}

cudaError_t cudaUserObjectCreate(cudaUserObject_t* object_out, void* ptr, cudaHostFn_t destroy,
                                 unsigned initialRefcount, unsigned flags) {
  return api([&] {
    check_count(initialRefcount);
    require(object_out && destroy && flags == cudaUserObjectNoDestructorSync);
    *object_out = handle_for<cudaUserObject_t>(graphs().user_objects.create({destroy, ptr}, initialRefcount));
  });
}

cudaError_t cudaUserObjectRetain(cudaUserObject_t object, unsigned count) {
  return api([&] {
    check_count(count);
    graphs().user_objects.retain(number_of(object), count);
  });
}

cudaError_t cudaUserObjectRelease(cudaUserObject_t object, unsigned count) {
  return api([&] {
    check_count(count);
    graphs().user_objects.release(number_of(object), count);
  });
}

cudaError_t cudaGraphRetainUserObject(cudaGraph_t graph, cudaUserObject_t object, unsigned count,
                                      unsigned flags) {
  return api([&] {
    check_count(count);
    require(flags <= cudaGraphUserObjectMove);
    const std::shared_ptr<Graph> owner = graph_of(graph);
    std::shared_ptr<void> shared = graphs().user_objects.share(number_of(object));
    if (flags == cudaGraphUserObjectMove) graphs().user_objects.release(number_of(object), count);
    Graph::Retained& retained = owner->retained[number_of(object)];
    retained = {std::move(shared), retained.count + count};
  });
}

cudaError_t cudaGraphReleaseUserObject(cudaGraph_t graph, cudaUserObject_t object, unsigned count) {
  return api([&] {
    check_count(count);
    const std::shared_ptr<Graph> owner = graph_of(graph);
    const auto found = owner->retained.find(number_of(object));
    require(found != owner->retained.end() && count <= found->second.count);
    found->second.count -= count;
    if (found->second.count == 0) owner->retained.erase(found);
  });
}

// Nothing is reserved for graphs beyond what they use.
cudaError_t cudaDeviceGetGraphMemAttribute(int device, cudaGraphMemAttributeType attr, void* value) {
  return api([&] {
    require(static_cast<unsigned>(attr) <= cudaGraphMemAttrReservedMemHigh);
    const core::Gauge footprint = graphs().memory.footprint(platform().device(device));
    const bool is_watermark = attr == cudaGraphMemAttrUsedMemHigh || attr == cudaGraphMemAttrReservedMemHigh;
    out(static_cast<uint64_t*>(value)) = is_watermark ? footprint.highest : footprint.current;
  });
}

cudaError_t cudaDeviceSetGraphMemAttribute(int device, cudaGraphMemAttributeType attr, void* value) {
  return api([&] {
    require((attr == cudaGraphMemAttrUsedMemHigh || attr == cudaGraphMemAttrReservedMemHigh) &&
            out(static_cast<uint64_t*>(value)) == 0);
    graphs().memory.reset_highest(platform().device(device));
  });
}

cudaError_t cudaDeviceGraphMemTrim(int device) {
  return api([&] { graphs().memory.trim(platform().device(device)); });
}

}  // extern "C"
}  // namespace softwarp::runtime
