// What a node of a graph does.
#pragma once

#include <variant>

#include "cudart_shim/core/memory/device_buffer.h"
#include "cudart_shim/core/tasks/stream.h"

namespace softwarp::core {

struct Nothing {};
struct RunChild {};  // the node's one body

struct EventUse {
  uint64_t handle = 0;
  std::shared_ptr<Event> event;
};
struct RecordEvent : EventUse {};
struct AwaitEvent : EventUse {};

struct AllocateMemory {
  BufferPtr buffer;  // may be larger, and shared with an allocation that is freed before this one
  uint64_t size = 0;
};
struct FreeMemory {
  BufferPtr buffer;
};

// A word of device memory that kernels set. Its address is its handle.
struct Condition {
  BufferPtr buffer;
  std::optional<uint32_t> value_at_launch;

  uint32_t& value() const;
};

// Chooses among the node's bodies.
struct Branch {
  enum class Kind : uint8_t { If, While, Switch };
  Kind kind = Kind::If;
  Condition condition;
};

using Action = std::variant<Nothing, KernelCall, Copy, Fill, HostCall, RunChild, RecordEvent, AwaitEvent,
                            AllocateMemory, FreeMemory, Branch, LibraryCall>;

template <class... Kinds>
bool is_one_of(const Action& action) {
  return (std::holds_alternative<Kinds>(action) || ...);
}

// Sets a node's parameters: the kind must stay, and a kernel keeps its attributes. Throws Error.
void replace_action(Action& action, Action replacement);

// A node's need for an earlier one. `data` may permit an earlier start, which we never take.
struct Dependency {
  uint64_t node = 0;
  uint64_t data = 0;

  bool is_programmatic() const { return (data >> 16 & 0xff) == 1; }  // cudaGraphEdgeData::type
  bool operator==(const Dependency&) const = default;
};

}  // namespace softwarp::core
