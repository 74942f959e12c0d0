// The graph API's descriptors. Each is a set of attributes, some of which are other descriptors.
#pragma once

#include <cstring>
#include <map>

#include "libraries/cudnn/legacy/tensors.h"

namespace softwarp::libs::cudnn {

using Name = cudnnBackendAttributeName_t;
struct Program;

struct Node {
  // It holds copies, since the program may destroy or reuse what it passed.
  struct Attribute {
    cudnnBackendAttributeType_t type;
    std::vector<uint8_t> bytes = {};
    std::vector<std::shared_ptr<const Node>> nodes = {};
  };

  cudnnBackendDescriptorType_t kind;
  std::map<Name, Attribute> attributes = {};
  bool is_final = false;
  std::shared_ptr<const Program> program = {};  // of an operation graph

  bool has(Name name) const { return attributes.contains(name); }
  // These throw Failure for one that is missing.
  const Attribute& attribute(Name name) const;
  const Node& node(Name name) const;
  // Numbers of any type, booleans and enumerations.
  Shape integers(Name name) const;
  int64_t integer(Name name) const;
  double real(Name name, double otherwise) const;
  template <class Enum>
  Enum choice(Name name) const {
    return static_cast<Enum>(integer(name));
  }
  bool flag(Name name) const { return has(name) && integer(name) != 0; }
};

size_t element_size(cudnnBackendAttributeType_t type);

// For a plan that the program stores, and loads again.
std::string to_json(const Node& node);
std::shared_ptr<Node> from_json(std::string_view json);

}  // namespace softwarp::libs::cudnn
