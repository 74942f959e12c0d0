#include "cudart_shim/core/graph/action.h"

#include "cudart_shim/core/devices/device.h"
#include "cudart_shim/core/tasks/launcher.h"

namespace softwarp::core {

uint32_t& Condition::value() const {
  return *reinterpret_cast<uint32_t*>(buffer->device().memory().backing_of(buffer->address()));
}

void replace_action(Action& action, Action replacement) {
  require(action.index() == replacement.index());
  if (auto* call = std::get_if<KernelCall>(&replacement)) {
    copy_attributes(*call, std::get<KernelCall>(action));
    if (call->launch.has_explicit_cluster) check_cluster(*call);
  }
  action = std::move(replacement);
}

}  // namespace softwarp::core
