// Graphs in Graphviz's language.
#include "cudart_shim/core/graph/graph.h"
#include "support/text.h"

namespace softwarp::core {
namespace {

struct Label {
  std::string title, details = {};
};

std::string describe(const Extent& extent) {
  return text("{} bytes by {} by {}", extent.width, extent.height, extent.depth);
}

Label label_of(const Nothing& /*nothing*/) { return {"empty"}; }
Label label_of(const RunChild& /*child*/) { return {"child graph"}; }
Label label_of(const HostCall& call) {
  return {"host function", text("data {}", static_cast<const void*>(call.data))};
}
Label label_of(const LibraryCall& call) { return {call.name}; }
Label label_of(const RecordEvent& use) { return {"record event", text("{:#x}", use.handle)}; }
Label label_of(const AwaitEvent& use) { return {"wait for event", text("{:#x}", use.handle)}; }
Label label_of(const FreeMemory& free) { return {"free", text("{:#x}", free.buffer->address())}; }

Label label_of(const AllocateMemory& allocation) {
  return {"allocate", text("{} bytes at {:#x}", allocation.size, allocation.buffer->address())};
}

Label label_of(const KernelCall& call) {
  const engine::Launch& launch = call.launch;
  return {demangle(launch.kernel().name), text("<<<{}, {}, {}>>>", ir::describe(launch.grid),
                                               ir::describe(launch.block), launch.dynamic_shared_size)};
}

Label label_of(const Copy& copy) {
  return {"memcpy",
          text("{} from {:#x} to {:#x}", describe(copy.extent), copy.from.address, copy.to.address)};
}

Label label_of(const Fill& fill) {
  return {"memset", text("{} at {:#x} to {:#x}", describe(fill.extent), fill.to.address, fill.value)};
}

Label label_of(const Branch& branch) {
  constexpr std::array kTitles = {"if", "while", "switch"};
  return {kTitles[static_cast<size_t>(branch.kind)], text("{:#x}", branch.condition.buffer->address())};
}

void write_nodes(const Graph& graph, bool details, const std::string& indent, std::string& dot) {
  for (const auto& [handle, node] : graph.nodes()) {
    Label label = std::visit([](const auto& action) { return label_of(action); }, node->action);
    std::erase(label.title, '"');
    dot += text("{}n{} [label=\"{}{}\"];\n", indent, handle, label.title,
                details && !label.details.empty() ? "\\n" + label.details : "");
    for (const Dependency& dependency : node->dependencies)
      dot += text("{}n{} -> n{};\n", indent, dependency.node, handle);
    for (const std::shared_ptr<Graph>& body : node->bodies) {
      dot += text("{}subgraph cluster_{} {{\n", indent, body->handle());
      write_nodes(*body, details, indent + "  ", dot);
      dot += text("{}}}\n", indent);
      for (const auto& [inner, first] : body->nodes()) {
        if (first->dependencies.empty()) dot += text("{}n{} -> n{} [style=dashed];\n", indent, handle, inner);
      }
    }
  }
}

}  // namespace

std::string to_dot(const Graph& graph, bool details) {
  std::string dot = "digraph {\n  node [shape=box];\n";
  write_nodes(graph, details, "  ", dot);
  return dot + "}\n";
}

}  // namespace softwarp::core
