#pragma once

#include <memory>

#include "sim/memory/address_space.h"

namespace softwarp::core {

class Device;

// Memory that counts against a device but that the program does not free by its address: that of arrays,
// pools and graphs. A reset of the device takes it away too, unless it is a pool's.
class DeviceBuffer {
 public:
  // Throws Error.
  // With an address, it takes that allocation over from the program.
  DeviceBuffer(Device& device, const memory::Allocation& request);
  ~DeviceBuffer();
  DeviceBuffer(const DeviceBuffer&) = delete;
  DeviceBuffer& operator=(const DeviceBuffer&) = delete;

  Device& device() const { return device_; }
  uint64_t address() const { return allocation_.address; }
  uint64_t size() const { return allocation_.size; }
  memory::Domain domain() const { return allocation_.domain; }

 private:
  Device& device_;

  memory::Allocation allocation_;
};

using BufferPtr = std::shared_ptr<DeviceBuffer>;

}  // namespace softwarp::core
