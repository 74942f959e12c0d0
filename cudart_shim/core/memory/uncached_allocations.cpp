#include "cudart_shim/core/memory/uncached_allocations.h"

namespace softwarp::core {

void UncachedAllocations::note(const memory::Allocation& allocation) {
  constexpr uint64_t kUnit = 512;
  if (!is_cache_off_) return;
  const std::scoped_lock lock(mutex_);
  devices_and_sizes_[allocation.address] = {allocation.device, round_up(allocation.size, kUnit)};
  gauges_[allocation.device].add(round_up(allocation.size, kUnit));
}

bool UncachedAllocations::remove(uint64_t address) {
  const std::scoped_lock lock(mutex_);
  const auto node = devices_and_sizes_.extract(address);
  if (node) gauges_[node.mapped().first].current -= node.mapped().second;
  return !node.empty();
}

Gauge UncachedAllocations::bytes_on(int device, bool resets_highest) {
  const std::scoped_lock lock(mutex_);
  if (resets_highest) gauges_[device].reset_highest();
  return gauges_[device];
}

}  // namespace softwarp::core
