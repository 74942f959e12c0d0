// The attributes of launches, kernel nodes and streams. All throw.
#pragma once

#include "cudart_shim/runtime/api.h"

namespace softwarp::runtime {

// Lower numbers are more urgent. Priorities are hints: all streams share the workers evenly.
constexpr int kLeastPriority = 0;
constexpr int kGreatestPriority = -5;

// The most of the L2 cache that may be set aside, and the largest window for it.
int64_t most_persisting_bytes();
int64_t largest_access_window();

// Checks a value, and gives it as it is stored.
core::Blob checked_attribute(cudaLaunchAttributeID id, cudaLaunchAttributeValue value);
cudaLaunchAttributeValue attribute_in(const core::Attributes& attributes, cudaLaunchAttributeID id);
void set_attribute(core::KernelCall& call, cudaLaunchAttributeID id, const cudaLaunchAttributeValue& value);

}  // namespace softwarp::runtime
