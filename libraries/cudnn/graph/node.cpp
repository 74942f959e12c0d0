#include "libraries/cudnn/graph/node.h"

#include <nlohmann/json.hpp>

namespace softwarp::libs::cudnn {
namespace {

template <class T>
std::vector<T> elements_of(const Node::Attribute& attribute) {
  std::vector<T> values(attribute.bytes.size() / sizeof(T));
  std::memcpy(values.data(), attribute.bytes.data(), values.size() * sizeof(T));
  return values;
}

// A handle is of no use in another process.
nlohmann::json json_of(const Node& node) {
  nlohmann::json attributes = nlohmann::json::array();
  for (const auto& [name, attribute] : node.attributes) {
    nlohmann::json nodes = nlohmann::json::array();
    for (const auto& each : attribute.nodes) nodes.push_back(json_of(*each));
    if (attribute.type != CUDNN_TYPE_HANDLE)
      attributes.push_back({name, attribute.type, attribute.bytes, nodes});
  }
  return {{"softwarp", node.kind}, {"attributes", attributes}};
}

std::shared_ptr<Node> node_of(const nlohmann::json& json) {
  auto node = std::make_shared<Node>(Node{json.at("softwarp")});
  for (const nlohmann::json& fields : json.at("attributes")) {
    Node::Attribute& attribute = node->attributes[fields.at(0)] = {fields.at(1), fields.at(2)};
    for (const nlohmann::json& each : fields.at(3)) attribute.nodes.push_back(node_of(each));
  }
  node->is_final = true;
  return node;
}

}  // namespace

size_t element_size(cudnnBackendAttributeType_t type) {
  switch (type) {
    case CUDNN_TYPE_BOOLEAN:
    case CUDNN_TYPE_CHAR: return 1;
    case CUDNN_TYPE_HANDLE:
    case CUDNN_TYPE_INT64:
    case CUDNN_TYPE_DOUBLE:
    case CUDNN_TYPE_VOID_PTR:
    case CUDNN_TYPE_BACKEND_DESCRIPTOR: return 8;
    case CUDNN_TYPE_FRACTION: return sizeof(cudnnFraction_t);
    default: return 4;
  }
}

const Node::Attribute& Node::attribute(Name name) const {
  const auto found = attributes.find(name);
  if (found == attributes.end() || found->second.bytes.size() + found->second.nodes.size() == 0)
    throw Failure{.status = kInvalid,
                  .broken_rule = text("the attribute {} has not been set", static_cast<int>(name))};
  return found->second;
}

const Node& Node::node(Name name) const {
  require(!attribute(name).nodes.empty(), CUDNN_STATUS_BAD_PARAM_ATTRIBUTE_TYPE);
  return *attribute(name).nodes.front();
}

Shape Node::integers(Name name) const {
  const Attribute& own = attribute(name);
  require(own.nodes.empty() && own.type != CUDNN_TYPE_FLOAT && own.type != CUDNN_TYPE_DOUBLE,
          CUDNN_STATUS_BAD_PARAM_ATTRIBUTE_TYPE);
  if (own.type == CUDNN_TYPE_FRACTION) {
    Shape values;
    for (const auto [numerator, denominator] : elements_of<cudnnFraction_t>(own)) {
      if (denominator != 1) lack("fractions");
      values.push_back(numerator);
    }
    return values;
  }
  if (element_size(own.type) == 1) return {own.bytes.begin(), own.bytes.end()};
  if (element_size(own.type) == 8) return elements_of<int64_t>(own);
  const std::vector<int32_t> words = elements_of<int32_t>(own);
  return {words.begin(), words.end()};
}

int64_t Node::integer(Name name) const { return integers(name).front(); }

double Node::real(Name name, double otherwise) const {
  if (!has(name)) return otherwise;
  const Attribute& own = attribute(name);
  require(own.type == CUDNN_TYPE_FLOAT || own.type == CUDNN_TYPE_DOUBLE,
          CUDNN_STATUS_BAD_PARAM_ATTRIBUTE_TYPE);
  return own.type == CUDNN_TYPE_FLOAT ? elements_of<float>(own).front() : elements_of<double>(own).front();
}

std::string to_json(const Node& node) { return json_of(node).dump(); }

std::shared_ptr<Node> from_json(std::string_view json) try {
  return node_of(nlohmann::json::parse(json));
} catch (const nlohmann::json::exception&) {
  lack("a plan that a card's cuDNN has stored");
}

}  // namespace softwarp::libs::cudnn
