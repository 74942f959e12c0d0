#include "sim/tools/check/memory/allocations.h"

#include <mutex>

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

Allocations::Regions::const_iterator Allocations::first_from(uint64_t address) const {
  const auto after = regions_.upper_bound(address);
  if (after == regions_.begin()) return after;
  const auto before = std::prev(after);
  return before->first == address || before->second->range().end > address ? before : after;
}

void Allocations::retire(TrackedAllocation& region) {
  if (region.is_freed.exchange(true)) return;
  on_host_ -= region.is_on_device() ? 0 : 1;
  ++version_;
}

void Allocations::add(const memory::Allocation& allocation, memory::Watcher::Source source,
                      const HostCall& call) {
  const std::unique_lock lock(mutex_);
  const uint64_t end = allocation.address + std::max<uint64_t>(allocation.size, 1);
  for (auto old = first_from(allocation.address); old != regions_.end() && old->first < end;
       old = regions_.erase(old))
    retire(*old->second);
  const auto region = std::make_shared<TrackedAllocation>(allocation, source, ++serials_, call);
  region->written.reset(!region->is_on_device() || source == memory::Watcher::Source::Internal);
  regions_.emplace(allocation.address, region);
  on_host_ += region->is_on_device() ? 0 : 1;
}

// What is remembered of it is a new object, without the bits of its bytes.
void Allocations::release(memory::Range range, const HostCall& call) {
  constexpr size_t kMostRemembered = 1 << 16;
  const std::unique_lock lock(mutex_);
  for (auto entry = regions_.lower_bound(range.begin);
       entry != regions_.end() && entry->first < std::max(range.end, range.begin + 1); ++entry) {
    TrackedAllocation& region = *entry->second;
    if (region.is_freed) continue;
    retire(region);
    freed_.emplace_back(entry->first, region.serial);
    entry->second = std::make_shared<TrackedAllocation>(region.allocation, region.source, region.serial,
                                                        region.allocated_by, call, true);
  }
  for (; freed_.size() > kMostRemembered; freed_.pop_front()) {
    const auto oldest = regions_.find(freed_.front().first);
    if (oldest != regions_.end() && oldest->second->serial == freed_.front().second) regions_.erase(oldest);
  }
}

void Allocations::write(uint64_t to, uint64_t bytes, uint64_t from) const {
  const auto holder = [&](uint64_t address) {
    const Pointer region = containing(address);
    return region && !region->is_freed && region->is_on_device() &&
                   region->allocation.contains(address, bytes)
               ? region
               : nullptr;
  };
  const Pointer target = holder(to);
  const Pointer source = holder(from);
  if (target)
    target->written.copy(to - target->base(), bytes, source ? &source->written : nullptr,
                         source ? from - source->base() : 0);
}

void Allocations::write(const Footprint& footprint) const {
  for (const auto& [first_page, end_page, touch] : footprint.stretches()) {
    if (!writes(touch.use)) continue;
    for (const Pointer& region : in_use({first_page * kPageBytes, end_page * kPageBytes})) {
      WrittenBytes& written = region->written;
      const uint64_t begin = std::max(first_page * kPageBytes, region->base());
      const uint64_t end = std::min(end_page * kPageBytes, region->range().end);
      if (touch.bytes.is_whole()) written.copy(begin - region->base(), end - begin, nullptr, 0);
      for (uint64_t at = begin; !touch.bytes.is_whole() && at < end; at += WrittenBytes::kWordBits) {
        const uint64_t offset = at - region->base();
        written.write(
            offset, WrittenBytes::kWordBits,
            written.missing_in(offset, WrittenBytes::kWordBits) & ~touch.bytes.word(at % kPageBytes / 64));
      }
    }
  }
}

Allocations::Pointer Allocations::containing(uint64_t address) const {
  const std::shared_lock lock(mutex_);
  const auto found = first_from(address);
  return found != regions_.end() && found->second->allocation.contains(address, 1) ? found->second : nullptr;
}

Allocations::Pointer Allocations::nearest(uint64_t address) const {
  constexpr uint64_t kFarthest = 1 << 30;
  const std::shared_lock lock(mutex_);
  const auto after = first_from(address);
  if (after != regions_.end() && after->first <= address) return after->second;
  const uint64_t ahead = after == regions_.end() ? kFarthest : after->first - address;
  if (after != regions_.begin() &&
      address - std::prev(after)->second->range().end < std::min(ahead, kFarthest))
    return std::prev(after)->second;
  return ahead < kFarthest ? after->second : nullptr;
}

std::vector<Allocations::Pointer> Allocations::in_use(memory::Range range) const {
  const std::shared_lock lock(mutex_);
  std::vector<Pointer> found;
  for (auto entry = first_from(range.begin); entry != regions_.end() && entry->first < range.end; ++entry) {
    if (!entry->second->is_freed) found.push_back(entry->second);
  }
  return found;
}

}  // namespace softwarp::check
