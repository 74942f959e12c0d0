#include "libraries/cudnn/graph/backend.h"

#include "libraries/cudnn/graph/program.h"

namespace softwarp::libs::cudnn {
namespace {

using Attribute = Node::Attribute;

Node& node_at(void* address) {
  require(address != nullptr, CUDNN_STATUS_BAD_PARAM_NULL_POINTER);
  return *static_cast<Node*>(address);
}

const Node& finalized(void* address) {
  require(node_at(address).is_final, CUDNN_STATUS_BAD_PARAM_NOT_FINALIZED);
  return node_at(address);
}

Attribute holding(Node node) {
  return {CUDNN_TYPE_BACKEND_DESCRIPTOR, {}, {std::make_shared<const Node>(std::move(node))}};
}

template <class T>
Attribute holding(cudnnBackendAttributeType_t type, std::span<const T> values) {
  const auto* first = reinterpret_cast<const uint8_t*>(values.data());
  return {type, {first, first + values.size_bytes()}};
}

Attribute holding(int64_t value) { return holding<int64_t>(CUDNN_TYPE_INT64, {&value, 1}); }

const Node& graph_of(const Node& plan) {
  return plan.node(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG)
      .node(CUDNN_ATTR_ENGINECFG_ENGINE)
      .node(CUDNN_ATTR_ENGINE_OPERATION_GRAPH);
}

Node configuration_for(const Node& graph) {
  const Node engine{
      CUDNN_BACKEND_ENGINE_DESCRIPTOR,
      {{CUDNN_ATTR_ENGINE_OPERATION_GRAPH, holding(graph)}, {CUDNN_ATTR_ENGINE_GLOBAL_INDEX, holding(0)}},
      true};
  return {CUDNN_BACKEND_ENGINECFG_DESCRIPTOR, {{CUDNN_ATTR_ENGINECFG_ENGINE, holding(engine)}}, true};
}

// With its terminating null.
Attribute stored_form_of(const Node& node) {
  const std::string json = to_json(node);
  return holding<char>(CUDNN_TYPE_CHAR, {json.c_str(), json.size() + 1});
}

void load_plan(Node& plan) {
  const std::vector<uint8_t>& bytes = plan.attribute(CUDNN_ATTR_EXECUTION_PLAN_JSON_REPRESENTATION).bytes;
  Node graph = *from_json(std::string(bytes.begin(), std::ranges::find(bytes, 0)));
  graph.program = std::make_shared<Program>(graph);
  plan.attributes[CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG] = holding(configuration_for(graph));
}

// One that is neither computed nor set is an empty list, as the notes and knobs are.
Attribute value_of(const Node& node, Name name, cudnnBackendAttributeType_t type) {
  switch (name) {
    case CUDNN_ATTR_OPERATIONGRAPH_ENGINE_GLOBAL_COUNT: return holding(1);
    case CUDNN_ATTR_ENGINEHEUR_RESULTS:
      return holding(configuration_for(node.node(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH)));
    case CUDNN_ATTR_ENGINECFG_WORKSPACE_SIZE:
    case CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE: return holding(0);
    case CUDNN_ATTR_ENGINECFG_SHARED_MEMORY_USED: return {type, std::vector<uint8_t>(element_size(type))};
    case CUDNN_ATTR_EXECUTION_PLAN_JSON_REPRESENTATION: return stored_form_of(graph_of(node));
    case CUDNN_ATTR_DEVICEPROP_JSON_REPRESENTATION:
    case CUDNN_ATTR_KERNEL_CACHE_JSON_REPRESENTATION: return stored_form_of(Node{node.kind});
    default: return node.has(name) ? node.attributes.at(name) : Attribute{type};
  }
}

}  // namespace

void create_node(cudnnBackendDescriptorType_t kind, void** node) { out(node) = new Node{kind}; }
void destroy_node(void* node) { delete static_cast<Node*>(node); }
void clear_node(void* node) { node_at(node) = {node_at(node).kind}; }

void finalize_node(void* node) {
  Node& own = node_at(node);
  switch (own.kind) {
    case CUDNN_BACKEND_TENSOR_DESCRIPTOR: static_cast<void>(GraphTensor(own)); break;
    case CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR: own.program = std::make_shared<Program>(own); break;
    case CUDNN_BACKEND_ENGINE_DESCRIPTOR:
      require(own.integer(CUDNN_ATTR_ENGINE_GLOBAL_INDEX) == 0, kUnsupported);
      break;
    case CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR:
      if (own.has(CUDNN_ATTR_EXECUTION_PLAN_JSON_REPRESENTATION)) load_plan(own);
      require(graph_of(own).program != nullptr);
      demand(graph_of(own).program->unwritten_inputs.empty(),
             "no operation writes a virtual tensor that another reads", kInvalid);
      break;
    default: break;
  }
  own.is_final = true;
}

void set_attribute(void* node, Name name, cudnnBackendAttributeType_t type, int64_t count,
                   const void* values) {
  require(!node_at(node).is_final, CUDNN_STATUS_NOT_INITIALIZED);
  require(count == 0 || (count > 0 && values));
  if (count == 0) return void(node_at(node).attributes.erase(name));
  Attribute attribute{type};
  if (type == CUDNN_TYPE_BACKEND_DESCRIPTOR) {
    // A cache of kernels may be passed before it is finalised.
    for (void* each : std::span(static_cast<void* const*>(values), count)) {
      const bool may_be_open = node_at(each).kind == CUDNN_BACKEND_KERNEL_CACHE_DESCRIPTOR;
      attribute.nodes.push_back(std::make_shared<const Node>(may_be_open ? node_at(each) : finalized(each)));
    }
  } else {
    attribute = holding<uint8_t>(type, {static_cast<const uint8_t*>(values), count * element_size(type)});
  }
  node_at(node).attributes[name] = attribute;
}

// Descriptors go into those that the program has created for them.
void get_attribute(void* node, Name name, cudnnBackendAttributeType_t type, int64_t room, int64_t* count,
                   void* values) {
  const Attribute attribute = value_of(finalized(node), name, type);
  require(attribute.type == type, CUDNN_STATUS_BAD_PARAM_ATTRIBUTE_TYPE);
  const auto size =
      static_cast<int64_t>(attribute.nodes.size() + (attribute.bytes.size() / element_size(type)));
  const int64_t given = values ? std::clamp<int64_t>(room, 0, size) : 0;
  if (count) *count = given == 0 ? size : given;
  if (attribute.nodes.empty())
    std::copy_n(attribute.bytes.begin(), given * element_size(type), static_cast<uint8_t*>(values));
  for (int64_t i = 0; !attribute.nodes.empty() && i < given; ++i)
    node_at(static_cast<void**>(values)[i]) = *attribute.nodes[i];
}

void execute_plan(Handle handle, void* plan, void* variant_pack) {
  graph_of(finalized(plan)).program->enqueue_in(context_of(handle).stream, finalized(variant_pack));
}

}  // namespace softwarp::libs::cudnn
