// Between the runtime's parameters for each kind of node and the core's actions. All throw.
#pragma once

#include "cudart_shim/runtime/handles.h"

namespace softwarp::runtime {

// These are for the current device.
core::Node make_node(core::Action action);
core::Node make_node(const cudaKernelNodeParams* parameters);
core::Node make_node(const cudaMemcpy3DParms* parameters);
core::Node make_node(const cudaMemsetParams* parameters);
core::Node make_node(const cudaHostNodeParams* parameters);
core::Node make_record_node(cudaEvent_t event);
core::Node make_wait_node(cudaEvent_t event);
// For the kinds whose parameters can be set again: those above.
core::Node make_plain_node(const cudaGraphNodeParams& parameters);

template <class Kind>
Kind& action_of(core::Node& node) {
  auto* action = std::get_if<Kind>(&node.action);
  if (!action) throw RuntimeError(cudaErrorInvalidValue);
  return *action;
}

}  // namespace softwarp::runtime
