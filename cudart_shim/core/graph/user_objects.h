// Things of the program's whose lives graphs prolong.
#pragma once

#include <map>
#include <mutex>

#include "cudart_shim/core/tasks/work.h"

namespace softwarp::core {

// The destructor runs on the host functions' thread, once neither the program nor a graph, executable graph
// or launch holds the object. Thread-safe. All throw Error.
class UserObjects {
 public:
  explicit UserObjects(Scheduler& scheduler) : scheduler_(scheduler) {}

  uint64_t create(const HostCall& destructor, uint64_t references);
  std::shared_ptr<void> share(uint64_t handle);
  // These count the program's own references.
  void retain(uint64_t handle, uint64_t count);
  void release(uint64_t handle, uint64_t count);

 private:
  struct Entry {
    std::weak_ptr<void> object;
    std::shared_ptr<void> while_referenced;
    uint64_t references = 0;
  };

  Scheduler& scheduler_;
  std::mutex mutex_;
  std::map<uint64_t, Entry> entries_;
};

}  // namespace softwarp::core
