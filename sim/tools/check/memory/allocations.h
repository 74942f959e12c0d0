// The checker's own picture of global memory.
#pragma once

#include <atomic>
#include <map>
#include <shared_mutex>

#include "sim/memory/address_space.h"
#include "sim/tools/check/footprint.h"
#include "sim/tools/check/host_calls.h"
#include "sim/tools/check/memory/written_bytes.h"

namespace softwarp::check {

struct TrackedAllocation {
  memory::Allocation allocation;
  memory::Watcher::Source source;
  uint64_t serial;
  HostCall allocated_by;
  HostCall freed_by = {};  // once it is freed
  std::atomic<bool> is_freed = false;
  std::atomic<bool> is_touched = false;                                       // by a kernel
  WrittenBytes written{allocation.address + allocation.size - base(), true};  // from `base` on

  uint64_t base() const { return allocation.address / WrittenBytes::kWordBits * WrittenBytes::kWordBits; }
  memory::Range range() const { return {allocation.address, allocation.address + allocation.size}; }
  // The host writes the others behind our back, so they count as written.
  bool is_on_device() const { return allocation.kind == memory::Kind::Device; }
  Defect::Memory describe() const;
};

// Thread-safe.
class Allocations {
 public:
  using Pointer = std::shared_ptr<TrackedAllocation>;

  // It takes the place of whatever it overlaps.
  void add(const memory::Allocation& allocation, memory::Watcher::Source source, const HostCall& call);
  void release(memory::Range range, const HostCall& call);
  // `from` is 0 unless it is a copy.
  void write(uint64_t to, uint64_t bytes, uint64_t from) const;
  void write(const Footprint& footprint) const;

  // Changes whenever one that was in use ceases to be.
  uint64_t version() const { return version_.load(std::memory_order_relaxed); }
  // Whether any that are in use are pinned, managed or registered.
  bool has_some_on_host() const { return on_host_ != 0; }

  // Freed or not, and also if the address is just before or after it.
  Pointer nearest(uint64_t address) const;
  Pointer containing(uint64_t address) const;
  // Those that are not freed.
  std::vector<Pointer> in_use(memory::Range range = {0, UINT64_MAX}) const;

 private:
  using Regions = std::map<uint64_t, Pointer>;

  // The first that ends after the address.
  Regions::const_iterator first_from(uint64_t address) const;
  void retire(TrackedAllocation& region);

  mutable std::shared_mutex mutex_;
  Regions regions_;
  std::deque<std::pair<uint64_t, uint64_t>> freed_;  // addresses and serials, oldest first
  uint64_t serials_ = 0;
  std::atomic<uint64_t> version_ = 0, on_host_ = 0;
};

}  // namespace softwarp::check
