// What can be put into a stream.
#pragma once

#include <functional>
#include <variant>

#include "cudart_shim/core/error.h"
#include "cudart_shim/core/scheduler.h"
#include "cudart_shim/core/transfer.h"

namespace softwarp::core {

class Device;

// Told whether the device has failed.
using HostCall = std::function<void(Status)>;

using Work = std::variant<exec::Launch, Copy, Fill, HostCall>;

// Once the device has failed, kernels and transfers do nothing.
TaskPtr make_task(Device& device, Work work);

}  // namespace softwarp::core
