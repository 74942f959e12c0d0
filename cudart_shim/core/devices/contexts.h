// The contexts that exist, and their flags. The runtime and the driver API share them.
#pragma once

#include <map>
#include <mutex>

#include "cudart_shim/core/devices/context_stack.h"
#include "cudart_shim/core/devices/device.h"

namespace softwarp::core {

// A context owns the memory that the program allocates in it. A device's contexts share the rest, which
// therefore goes with the last of them. Thread-safe. All throw Error.
class Contexts {
 public:
  // Frees what a context that has ended owned, or with `resets_device`, all that is on its device.
  using OnEnd = std::function<void(Context, bool resets_device)>;
  Contexts(std::deque<Device>& devices, OnEnd on_end) : devices_(devices), on_end_(std::move(on_end)) {}

  Context create(Device& device, unsigned flags);
  void destroy(Context context);
  bool exists(Context context);

  // These are about a device's primary context.
  void retain(Device& device);
  void release(Device& device);
  void reset(Device& device);
  bool is_active(Device& device);

  // The bits are those of both APIs.
  unsigned flags(Context context);
  void set_flags(Context context, unsigned flags);

 private:
  struct Primary {
    unsigned flags = 0;
    int references = 0;
    bool is_reset = false;  // since it was last retained
  };
  struct State {
    Primary primary;
    std::map<Context, unsigned> created;  // with their flags
  };

  unsigned& flags_of(Context context);
  void apply_flags(Device& device);
  void end(Context context);
  bool has_others(Device& device, Context context);

  std::deque<Device>& devices_;
  OnEnd on_end_;
  std::recursive_mutex mutex_;
  std::map<int, State> by_device_;
};

}  // namespace softwarp::core
