// The process's simulated machine: its settings, address space, host threads and devices.
#pragma once

#include <deque>

#include "cudart_shim/core/devices/contexts.h"
#include "cudart_shim/core/devices/device.h"
#include "cudart_shim/core/handle_table.h"
#include "cudart_shim/core/memory/managed_hints.h"
#include "cudart_shim/core/memory/memory_pool.h"
#include "cudart_shim/core/tools/profile_log.h"
#include "cudart_shim/core/settings.h"

namespace softwarp::debug {
class Debugger;
}
namespace softwarp::jit {
class Jit;
}

namespace softwarp::core {

class CheckLog;
struct GraphStore;

// Made by the first call that needs it and never destroyed, so static destructors can still use it.
class Platform {
 public:
  // Throws Error if the settings are wrong, or in a child of a process that had one.
  static Platform& instance();
  static Platform* if_started();

  const Settings& settings() const { return settings_; }
  const device::Profile& profile() const { return profile_; }
  // The same, but for an Intel device, whose SIMD width an ISA kernel may choose.
  const device::Profile& isa_profile() const { return isa_profile_; }
  memory::AddressSpace& memory() { return memory_; }
  Scheduler& scheduler() { return scheduler_; }
  jit::Jit* jit() { return jit_.get(); }  // null if the user wants the interpreter
  ProfileLog& profile_log() { return profile_log_; }
  CheckLog* check_log() { return check_log_.get(); }       // null unless that is the mode
  debug::Debugger* debugger() { return debugger_.get(); }  // likewise
  HandleTable<Stream>& streams() { return streams_; }
  HandleTable<Event>& events() { return events_; }
  HandleTable<Array>& arrays() { return arrays_; }
  MemoryPools& pools() { return pools_; }
  ManagedHints& managed_hints() { return managed_hints_; }
  Contexts& contexts() { return contexts_; }
  GraphStore& graphs() { return *graphs_; }
  // For a reset.
  void forget_objects_of(const Device& device);

  int device_count() const { return static_cast<int>(devices_.size()); }
  Device& device(int ordinal);
  // That of the host thread's context, or without one, device 0.
  Device& current_device();
  void set_current_device(int ordinal);
  void set_default_device(int ordinal);

 private:
  Platform();
  void fail_devices(const std::exception& error);
  static void finish_launches();

  Settings settings_;
  device::Profile isa_profile_, profile_;
  memory::AddressSpace memory_;
  std::shared_ptr<jit::Jit> jit_;
  Scheduler scheduler_;
  ProfileLog profile_log_;
  std::shared_ptr<CheckLog> check_log_;
  std::shared_ptr<debug::Debugger> debugger_;
  HandleTable<Stream> streams_;
  HandleTable<Event> events_;
  HandleTable<Array> arrays_;
  MemoryPools pools_;
  ManagedHints managed_hints_;
  std::shared_ptr<GraphStore> graphs_;
  std::deque<Device> devices_;
  Contexts contexts_{*this};
};

// What follows a launch under CUDA_LAUNCH_BLOCKING. Throws the device's error.
void wait_if_launches_block(Stream& stream);

}  // namespace softwarp::core
