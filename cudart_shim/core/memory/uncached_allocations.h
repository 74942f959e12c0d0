// What a framework allocates while we have its caching allocator turned off for the checker. Thread-safe.
#pragma once

#include "cudart_shim/core/memory/memory_pool.h"

namespace softwarp::core {

class UncachedAllocations {
 public:
  void set_cache_off(bool is_off) { is_cache_off_ = is_off; }

  // For each allocation of device memory.
  void note(const memory::Allocation& allocation);
  // False if it is not one of them.
  bool remove(uint64_t address);
  // In the cache's own units, since the framework's statistics must go on.
  Gauge bytes_on(int device, bool resets_highest);

 private:
  std::atomic<bool> is_cache_off_ = false;
  std::mutex mutex_;
  std::map<uint64_t, std::pair<int, uint64_t>> devices_and_sizes_;
  std::map<int, Gauge> gauges_;
};

}  // namespace softwarp::core
