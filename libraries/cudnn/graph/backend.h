// The graph API's functions. A graph that we can run has one engine, with no knobs and no workspace. Any
// other is refused when it is finalised.
#pragma once

#include "libraries/cudnn/graph/node.h"

namespace softwarp::libs::cudnn {

void create_node(cudnnBackendDescriptorType_t kind, void** node);
void destroy_node(void* node);
void clear_node(void* node);
void finalize_node(void* node);
void set_attribute(void* node, Name name, cudnnBackendAttributeType_t type, int64_t count,
                   const void* values);
void get_attribute(void* node, Name name, cudnnBackendAttributeType_t type, int64_t room, int64_t* count,
                   void* values);
void execute_plan(Handle handle, void* plan, void* variant_pack);

}  // namespace softwarp::libs::cudnn
