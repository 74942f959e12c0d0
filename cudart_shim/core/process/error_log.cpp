#include "cudart_shim/core/process/error_log.h"

#include <map>
#include <mutex>

#include "cudart_shim/core/handle_table.h"

namespace softwarp::core {
namespace {

struct Listeners {
  std::mutex mutex;
  std::map<uint64_t, std::function<void(std::string)>> by_handle;
};

Listeners& listeners() {
  static auto* const kListeners = new Listeners;
  return *kListeners;
}

}  // namespace

uint64_t add_error_listener(std::function<void(std::string message)> listener) {
  const std::scoped_lock lock(listeners().mutex);
  return listeners().by_handle.emplace(next_handle(), std::move(listener)).first->first;
}

bool remove_error_listener(uint64_t handle) {
  const std::scoped_lock lock(listeners().mutex);
  return listeners().by_handle.erase(handle) != 0;
}

void tell_error_listeners(const std::string& message) {
  std::unique_lock lock(listeners().mutex);
  const auto all = listeners().by_handle;
  lock.unlock();
  for (const auto& [handle, listener] : all) listener(message);
}

}  // namespace softwarp::core
