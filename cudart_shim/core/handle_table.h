#pragma once

#include <memory>
#include <mutex>
#include <unordered_map>

#include "cudart_shim/core/error.h"

namespace softwarp::core {

// Objects that the program knows by opaque handles. No handle is ever reused, so a stale or made-up one is
// an error rather than a crash. Thread-safe.
template <class T>
class HandleTable {
 public:
  explicit HandleTable(Status if_unknown = Status::InvalidHandle) : if_unknown_(if_unknown) {}

  uint64_t add(std::shared_ptr<T> object) {
    const std::scoped_lock lock(mutex_);
    objects_[++last_] = std::move(object);
    return last_;
  }

  std::shared_ptr<T> find(uint64_t handle) const {
    const std::scoped_lock lock(mutex_);
    const auto found = objects_.find(handle);
    return found == objects_.end() ? nullptr : found->second;
  }

  std::shared_ptr<T> at(uint64_t handle) const {
    std::shared_ptr<T> object = find(handle);
    require(object != nullptr, if_unknown_);
    return object;
  }

  std::shared_ptr<T> remove(uint64_t handle) {
    const std::scoped_lock lock(mutex_);
    auto node = objects_.extract(handle);
    require(!node.empty(), if_unknown_);
    return std::move(node.mapped());
  }

  template <class Predicate>
  void remove_if(Predicate predicate) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(objects_, [&](const auto& entry) { return predicate(*entry.second); });
  }

 private:
  Status if_unknown_;
  mutable std::mutex mutex_;
  uint64_t last_ = 0x1000;  // CUDA gives the smallest numbers to its default streams
  std::unordered_map<uint64_t, std::shared_ptr<T>> objects_;
};

}  // namespace softwarp::core
