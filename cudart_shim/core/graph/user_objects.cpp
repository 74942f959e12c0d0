#include "cudart_shim/core/graph/user_objects.h"

#include "cudart_shim/core/handle_table.h"

namespace softwarp::core {

uint64_t UserObjects::create(const HostCall& destructor, uint64_t references) {
  const uint64_t handle = next_handle();
  const std::shared_ptr<void> object(this, [=, this](void*) {
    const auto finish = [=, this] {
      destructor.function(destructor.data);
      const std::scoped_lock lock(mutex_);
      entries_.erase(handle);
    };
    scheduler_.submit(make_task(Task::Runner::HostThread, finish), {});
  });
  const std::scoped_lock lock(mutex_);
  entries_[handle] = {object, object, references};
  return handle;
}

std::shared_ptr<void> UserObjects::share(uint64_t handle) {
  const std::scoped_lock lock(mutex_);
  const auto found = entries_.find(handle);
  std::shared_ptr<void> object = found == entries_.end() ? nullptr : found->second.object.lock();
  require(object != nullptr);
  return object;
}

void UserObjects::retain(uint64_t handle, uint64_t count) {
  const std::shared_ptr<void> object = share(handle);
  const std::scoped_lock lock(mutex_);
  entries_[handle].while_referenced = object;
  entries_[handle].references += count;
}

void UserObjects::release(uint64_t handle, uint64_t count) {
  const std::shared_ptr<void> until_unlocked = share(handle);
  const std::scoped_lock lock(mutex_);
  Entry& entry = entries_[handle];
  require(count <= entry.references);
  entry.references -= count;
  if (entry.references == 0) entry.while_referenced.reset();
}

}  // namespace softwarp::core
