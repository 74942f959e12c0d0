#include "cudart_shim/core/error.h"

#include <mutex>
#include <set>

#include "support/io.h"

namespace softwarp::core {

void tell_user_once(const std::string& message) {
  constexpr size_t kMostMessages = 100;
  static std::mutex mutex;
  static auto* const kTold = new std::set<std::string>;  // outlives static destructors
  const std::scoped_lock lock(mutex);
  if (kTold->size() > kMostMessages || !kTold->insert(message).second) return;
  tell_user(kTold->size() > kMostMessages ? "further messages about failed calls are left out" : message);
}

}  // namespace softwarp::core
