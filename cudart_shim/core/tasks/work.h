// What can be put into a stream.
#pragma once

#include <functional>
#include <variant>

#include "cudart_shim/core/blob.h"
#include "cudart_shim/core/error.h"
#include "cudart_shim/core/memory/transfer.h"
#include "cudart_shim/core/tasks/scheduler.h"
#include "cudart_shim/core/tools/profiling.h"

namespace softwarp::core {

class Device;

struct KernelCall {
  const void* kernel = nullptr;  // the program's handle
  engine::Launch launch;
  std::optional<Profiling> profiling = {};
  Attributes attributes = {};
  uint64_t cluster_limit = engine::kPortableCluster;
  bool needs_cluster = false;
  // By attributes of its own, and not those of its kernel.
  bool asks_for_cluster = false, asks_for_carveout = false;
};

struct HostCall {
  void (*function)(void*) = nullptr;
  void* data = nullptr;
};

// What a library such as cuBLAS does in a stream. On a card it would be kernels.
struct LibraryCall {
  const char* name = "";
  // Called until it gives true. Each task has its own copy.
  std::function<bool(Device&)> step;
  bool may_wait = false;  // for work that is submitted later
};

using Work = std::variant<KernelCall, Copy, Fill, HostCall, LibraryCall>;

// Once the device has failed, it does nothing. `stream` is an id, or 0 for a graph's node.
TaskPtr make_task(Device& device, Work work, uint64_t stream = 0);
// What `action` holds is let go before the task counts as done.
TaskPtr make_task(Task::Runner runner, std::function<void()> action);

}  // namespace softwarp::core
