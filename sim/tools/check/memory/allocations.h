// The checker's own picture of global memory.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <variant>

#include "sim/memory/address_space.h"
#include "sim/tools/check/host_calls.h"
#include "sim/tools/check/memory/written_bytes.h"

namespace softwarp::check {

struct TrackedAllocation {
  memory::Allocation allocation;
  memory::Watcher::Source source;
  uint64_t serial;
  HostCall allocated_by;
  std::optional<HostCall> freed_by = {};
  bool is_touched = false;    // by a kernel
  WrittenBytes written = {};  // from `base` on

  uint64_t base() const { return allocation.address / WrittenBytes::kWordBits * WrittenBytes::kWordBits; }
  // The host writes the others behind our back, so they count as written.
  bool is_on_device() const { return allocation.kind == memory::Kind::Device; }
  Defect::Memory describe() const;
};

// Host threads only queue their news. So they never wait for a kernel, nor a kernel's instruction for a lock.
class Allocations final : public memory::Watcher {
 public:
  void on_allocate(const memory::Allocation& allocation, Source source) override;
  void on_release(uint64_t address, uint64_t bytes) override;
  void on_write(uint64_t to, uint64_t bytes, uint64_t from) override;

  // Whoever calls the rest holds this lock.
  void lock();
  void unlock() { is_locked_.clear(std::memory_order_release); }

  // Any pointer to a TrackedAllocation may then be stale.
  void catch_up() {
    if (has_news_.load(std::memory_order_acquire)) read_news();
  }
  // Freed or not, and also if the address is just before or after it.
  TrackedAllocation* nearest(uint64_t address);
  TrackedAllocation* containing(uint64_t address);
  std::map<uint64_t, TrackedAllocation>& all() { return regions_; }

 private:
  struct Release {
    uint64_t address, bytes;
    HostCall call;
  };
  struct Write {
    uint64_t to, bytes, from;
  };
  using News = std::variant<TrackedAllocation, Release, Write>;

  void post(News news);
  void read_news();
  void apply(TrackedAllocation& region);
  void apply(const Release& release);
  void apply(const Write& write);

  std::mutex news_mutex_;
  std::vector<News> news_;
  std::atomic<bool> has_news_ = false;
  std::atomic<uint64_t> serials_ = 0;

  std::atomic_flag is_locked_;
  std::atomic<unsigned> waiting_ = 0;
  std::map<uint64_t, TrackedAllocation> regions_;
  std::deque<std::pair<uint64_t, uint64_t>> freed_;  // addresses and serials, oldest first
};

}  // namespace softwarp::check
