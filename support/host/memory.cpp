#include "support/host/memory.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>
#include <chrono>
#include <mutex>
#include <optional>

#include "support/host/cores.h"
#include "support/text.h"

namespace softwarp {
namespace {

using Clock = std::chrono::steady_clock;
using std::filesystem::path;

constexpr uint64_t kMiB = 1 << 20;

uint64_t minus(uint64_t a, uint64_t b) { return a - std::min(a, b); }

// One of the kernel's small files, read without the heap, which may be full. Empty if it is not there.
class Figures {
 public:
  explicit Figures(const path& file) {
    const int descriptor = open(file.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return;
    size_ = std::max<ssize_t>(read(descriptor, bytes_.data(), bytes_.size()), 0);
    close(descriptor);
  }

  std::string_view contents() const { return {bytes_.data(), size_}; }
  // The number after `key` at the start of a line. Nothing for "max".
  std::optional<uint64_t> operator[](std::string_view key) const {
    size_t at = contents().find(key);
    while (at != 0 && at != std::string_view::npos && bytes_[at - 1] != '\n')
      at = contents().find(key, at + 1);
    if (at == std::string_view::npos) return std::nullopt;
    at = std::min(contents().find_first_not_of(" \t", at + key.size()), size_);
    uint64_t number = 0;
    if (std::from_chars(bytes_.data() + at, bytes_.data() + size_, number).ec != std::errc())
      return std::nullopt;
    return number;
  }
  uint64_t or_zero(std::string_view key) const { return (*this)[key].value_or(0); }

 private:
  std::array<char, 8192> bytes_;
  size_t size_ = 0;
};

uint64_t number_in(const path& file, uint64_t otherwise) { return Figures(file)[""].value_or(otherwise); }

void tighten(HostMemory& tightest, uint64_t limit, uint64_t free, std::string_view limited_by) {
  HostMemory other{0, limit, limited_by, tightest.resident};
  other.left = minus(free, other.margin());
  if (other.left < tightest.left) tightest = other;
}

// Linux drops cached files and swaps before it kills.
void tighten_by_group(HostMemory& tightest, const path& group, bool is_version_2, uint64_t host_bytes,
                      uint64_t free_swap) {
  const uint64_t limit =
      number_in(group / (is_version_2 ? "memory.max" : "memory.limit_in_bytes"), UINT64_MAX);
  if (limit >= host_bytes) return;
  const auto room = [&](const char* most, const char* used) {
    return minus(number_in(group / most, host_bytes), number_in(group / used, 0));
  };
  const Figures statistics(group / "memory.stat");
  uint64_t free = 0;
  if (is_version_2) {
    free = room("memory.max", "memory.current") +
           std::min(free_swap, room("memory.swap.max", "memory.swap.current")) +
           statistics.or_zero("active_file ") + statistics.or_zero("inactive_file ") +
           statistics.or_zero("slab_reclaimable ");
  } else {
    const bool swaps = number_in(group / "memory.swappiness", 1) != 0;
    free = std::min(room("memory.limit_in_bytes", "memory.usage_in_bytes") + (swaps ? free_swap : 0),
                    room("memory.memsw.limit_in_bytes", "memory.memsw.usage_in_bytes")) +
           statistics.or_zero("total_active_file ") + statistics.or_zero("total_inactive_file ");
  }
  tighten(tightest, limit, free, "its container or job may use");
}

struct Meter {
  std::mutex mutex;
  HostMemory latest;
  uint64_t resident_with_room = UINT64_MAX;
  std::atomic<Clock::time_point> valid_until;

  // A process that has stopped growing goes on, however little others leave.
  bool is_exhausted() const { return latest.left == 0 && minus(latest.resident, resident_with_room) > kMiB; }

  void measure() {
    constexpr uint64_t kBytesPerMicrosecond = 4096;  // that a core can touch, with some to spare
    constexpr uint64_t kMostMicroseconds = 100'000;
    latest = HostMemory::measure();
    resident_with_room = latest.left != 0 ? latest.resident : std::min(resident_with_room, latest.resident);
    const uint64_t lasts =
        ((latest.left / 2) + (latest.margin() / 4)) / (kBytesPerMicrosecond * usable_cores());
    valid_until =
        Clock::now() + std::chrono::microseconds(is_exhausted() ? 0 : std::min(lasts, kMostMicroseconds));
  }
};

Meter& meter() {
  static auto* const kMeter = new Meter;  // outlives static destructors
  return *kMeter;
}

}  // namespace

uint64_t HostMemory::margin() const { return std::clamp(limit / 16, 16 * kMiB, 256 * kMiB); }

HostMemory HostMemory::measure(const path& root) {
  HostMemory tightest;
  tightest.resident = Figures(root / "proc/self/status").or_zero("VmRSS:") << 10;

  const Figures host(root / "proc/meminfo");
  const uint64_t free_swap = host.or_zero("SwapFree:") << 10;
  uint64_t host_bytes = uint64_t{1} << 60;
  if (const std::optional<uint64_t> available = host["MemAvailable:"]) {
    host_bytes = (host.or_zero("MemTotal:") + host.or_zero("SwapTotal:")) << 10;
    tighten(tightest, host_bytes, (*available << 10) + free_swap, "the host has");
  }

  // Every group above ours limits it too. A container sees its own group at the top, whatever the name.
  const Figures groups(root / "proc/self/cgroup");
  for (const std::string_view line : split(groups.contents(), '\n')) {
    const bool is_version_2 = line.starts_with("0::");
    if (!is_version_2 && line.find(":memory:") == std::string_view::npos) continue;
    const path top = root / (is_version_2 ? "sys/fs/cgroup" : "sys/fs/cgroup/memory");
    for (path group = path(line.substr(line.find(':', line.find(':') + 1) + 1)).relative_path();;
         group = group.parent_path()) {
      tighten_by_group(tightest, top / group, is_version_2, host_bytes, free_swap);
      if (group.empty()) break;
    }
  }

  // Linux does not enforce this one, but batch systems set it to what they will.
  if (rlimit resident{}; getrlimit(RLIMIT_RSS, &resident) == 0 && resident.rlim_cur < host_bytes)
    tighten(tightest, resident.rlim_cur, minus(resident.rlim_cur, tightest.resident), "`ulimit -m` allows");
  return tightest;
}

HostMemory host_memory() {
  const std::scoped_lock lock(meter().mutex);
  if (Clock::now() >= meter().valid_until.load()) meter().measure();
  return meter().latest;
}

void claim_host_memory(uint64_t bytes) {
  const bool is_large = bytes > kMiB;
  if (!is_large && Clock::now() < meter().valid_until.load()) return;
  const std::scoped_lock lock(meter().mutex);
  const HostMemory& latest = meter().latest;
  if (bytes > latest.left / 2 || Clock::now() >= meter().valid_until.load()) meter().measure();
  if (!meter().is_exhausted() && (!is_large || bytes <= latest.left)) return;
  throw HostMemoryError(
      text("too little is left of the {} MiB that {}", with_commas(latest.limit / kMiB), latest.limited_by));
}

}  // namespace softwarp
