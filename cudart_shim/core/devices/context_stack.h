// Each host thread's current contexts, which the runtime and the driver API share.
#pragma once

#include <cstdint>

namespace softwarp::core {

// A context is a name for a device: all of one device's share its memory and its streams. 0 is none.
using Context = uint64_t;

Context primary_context(int ordinal);
Context new_context(int ordinal);
int ordinal_of(Context context);
inline bool is_primary(Context context) { return context == primary_context(ordinal_of(context)); }

Context current_context();
void push_context(Context context);  // throws Error
Context pop_context();

}  // namespace softwarp::core
