#include "cudart_shim/core/memory/device_buffer.h"

#include "cudart_shim/core/devices/device.h"

namespace softwarp::core {

DeviceBuffer::DeviceBuffer(Device& device, const memory::Allocation& request)
    : device_(device), allocation_(request) {
  allocation_.internal = true;
  if (request.address == 0) {
    allocation_ = device.allocate(allocation_);
  } else {
    require(device.memory().make_internal(request.address));
  }
}

DeviceBuffer::~DeviceBuffer() { device_.release(allocation_); }

}  // namespace softwarp::core
