// How much more memory the host can give. Linux promises more than it has, and kills a process that takes it
// at its word, so whatever touches fresh pages asks here as it goes. Thread-safe.
#pragma once

#include <cstdint>
#include <filesystem>
#include <new>
#include <string>
#include <string_view>

namespace softwarp {

class HostMemoryError : public std::bad_alloc {
 public:
  explicit HostMemoryError(std::string reason) : reason_(std::move(reason)) {}
  const char* what() const noexcept override { return reason_.c_str(); }

 private:
  std::string reason_;
};

// Under the tightest of the limits: the host's memory and swap, the control groups' and `ulimit -m`.
struct HostMemory {
  uint64_t left = UINT64_MAX;  // without a margin, in which work under way can end
  uint64_t limit = UINT64_MAX;
  std::string_view limited_by;
  uint64_t resident = 0;  // of this process

  uint64_t margin() const;
  // Reads proc/ and sys/ under `root`.
  static HostMemory measure(const std::filesystem::path& root = "/");
};

// These two are cheap: they measure only as often as it takes to use up what was left.
HostMemory host_memory();
// For before `bytes` are taken, or with 0, between small steps. Throws HostMemoryError.
void claim_host_memory(uint64_t bytes = 0);

}  // namespace softwarp
