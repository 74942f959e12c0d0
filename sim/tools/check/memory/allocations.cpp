#include "sim/tools/check/memory/allocations.h"

#include <thread>

#include "support/text.h"

namespace softwarp::check {

Defect::Memory TrackedAllocation::describe() const {
  constexpr auto kKinds =
      std::to_array<std::string_view>({"device", "managed", "pinned host", "registered host"});
  std::string what = text("of {} memory", kKinds[static_cast<size_t>(allocation.kind)]);
  if (source == memory::Watcher::Source::Pool) what = "from a memory pool";
  if (source == memory::Watcher::Source::Heap) what = "from malloc in a kernel";
  if (!allocation.name.empty()) {
    what = text("of the {}variable {}", allocation.constant ? "constant " : "",
                demangle(std::string(allocation.name)));
  }
  return {allocation.constant ? "constant" : "global", allocation.address, allocation.size,
          text("{} bytes {} at {:#x}", allocation.size, what, allocation.address)};
}

void Allocations::on_allocate(const memory::Allocation& allocation, Source source) {
  const bool is_hosts = source == Source::Program || source == Source::Pool;
  post(TrackedAllocation{allocation, source, ++serials_, is_hosts ? current_host_call() : HostCall{}});
}

void Allocations::on_release(uint64_t address, uint64_t bytes) {
  post(Release{address, bytes, current_host_call()});
}

void Allocations::on_write(uint64_t to, uint64_t bytes, uint64_t from) { post(Write{to, bytes, from}); }

void Allocations::post(News news) {
  {
    const std::scoped_lock lock(news_mutex_);
    news_.push_back(std::move(news));
    has_news_.store(true, std::memory_order_release);
  }
  if (is_locked_.test_and_set(std::memory_order_acquire)) return;
  read_news();
  unlock();
}

// Those who wait come first, or a spinning kernel would take the lock back for ever.
void Allocations::lock() {
  while (waiting_ != 0) std::this_thread::yield();
  ++waiting_;
  while (is_locked_.test_and_set(std::memory_order_acquire))
    std::this_thread::sleep_for(std::chrono::microseconds(20));
  --waiting_;
}

void Allocations::read_news() {
  std::vector<News> news;
  {
    const std::scoped_lock lock(news_mutex_);
    news.swap(news_);
    has_news_ = false;
  }
  for (News& item : news) std::visit([this](auto& content) { apply(content); }, item);
}

void Allocations::apply(TrackedAllocation& region) {
  const memory::Allocation& allocation = region.allocation;
  if (const TrackedAllocation* before = containing(allocation.address))
    regions_.erase(before->allocation.address);
  regions_.erase(regions_.lower_bound(allocation.address),
                 regions_.lower_bound(allocation.address + std::max<uint64_t>(allocation.size, 1)));
  region.written.reset(allocation.address + allocation.size - region.base(),
                       !region.is_on_device() || region.source == Source::Internal);
  regions_.emplace(allocation.address, std::move(region));
}

void Allocations::apply(const Release& release) {
  constexpr size_t kMostRemembered = 1 << 16;
  for (auto entry = regions_.lower_bound(release.address);
       entry != regions_.end() && entry->first < release.address + std::max<uint64_t>(release.bytes, 1);
       ++entry) {
    TrackedAllocation& region = entry->second;
    if (region.freed_by) continue;
    region.freed_by = release.call;
    region.written.reset(0, true);
    freed_.emplace_back(entry->first, region.serial);
  }
  for (; freed_.size() > kMostRemembered; freed_.pop_front()) {
    const auto oldest = regions_.find(freed_.front().first);
    if (oldest != regions_.end() && oldest->second.serial == freed_.front().second) regions_.erase(oldest);
  }
}

void Allocations::apply(const Write& write) {
  const auto holder = [&](uint64_t address) -> TrackedAllocation* {
    TrackedAllocation* region = containing(address);
    return region && !region->freed_by && region->is_on_device() &&
                   region->allocation.contains(address, write.bytes)
               ? region
               : nullptr;
  };
  TrackedAllocation* to = holder(write.to);
  const TrackedAllocation* from = holder(write.from);
  if (to)
    to->written.copy(write.to - to->base(), write.bytes, from ? &from->written : nullptr,
                     from ? write.from - from->base() : 0);
}

TrackedAllocation* Allocations::containing(uint64_t address) {
  const auto after = regions_.upper_bound(address);
  if (after == regions_.begin()) return nullptr;
  TrackedAllocation& region = std::prev(after)->second;
  return region.allocation.contains(address, 1) ? &region : nullptr;
}

TrackedAllocation* Allocations::nearest(uint64_t address) {
  constexpr uint64_t kFarthest = 1 << 30;
  if (TrackedAllocation* region = containing(address)) return region;
  const auto after = regions_.upper_bound(address);
  const uint64_t ahead = after == regions_.end() ? kFarthest : after->first - address;
  if (after != regions_.begin()) {
    TrackedAllocation& before = std::prev(after)->second;
    if (address - before.allocation.address - before.allocation.size < std::min(ahead, kFarthest))
      return &before;
  }
  return ahead < kFarthest ? &after->second : nullptr;
}

}  // namespace softwarp::check
