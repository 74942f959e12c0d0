// Everything of a process that has to do with graphs.
#pragma once

#include "cudart_shim/core/graph/capture.h"
#include "cudart_shim/core/graph/graph_exec.h"
#include "cudart_shim/core/graph/graph_memory.h"
#include "cudart_shim/core/graph/user_objects.h"

namespace softwarp::core {

struct GraphStore {
  explicit GraphStore(Scheduler& scheduler) : user_objects(scheduler) {}

  HandleTable<Graph> graphs{Status::InvalidValue};
  HandleTable<Node> nodes{Status::InvalidValue};
  HandleTable<GraphExec> instances{Status::InvalidValue};
  GraphMemory memory;
  UserObjects user_objects;
  Captures captures{*this};
};

}  // namespace softwarp::core
