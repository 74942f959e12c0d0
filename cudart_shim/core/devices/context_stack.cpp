#include "cudart_shim/core/devices/context_stack.h"

#include <array>

#include "cudart_shim/core/handle_table.h"
#include "support/host/cores.h"

namespace softwarp::core {
namespace {

// With no destructor, so static destructors can still use it.
thread_local constinit std::array<Context, 256> contexts{};
thread_local size_t context_count = 0;

}  // namespace

Context primary_context(int ordinal) { return kMostGpus + ordinal; }
Context new_context(int ordinal) { return ((next_handle() + 1) * kMostGpus) + ordinal; }
int ordinal_of(Context context) { return static_cast<int>(context % kMostGpus); }

Context current_context() { return context_count == 0 ? 0 : contexts[context_count - 1]; }

void push_context(Context context) {
  if (context_count == contexts.size())
    throw Error(Status::OutOfMemory, "a thread has pushed too many contexts");
  contexts[context_count++] = context;
}

Context pop_context() { return context_count == 0 ? 0 : contexts[--context_count]; }

}  // namespace softwarp::core
