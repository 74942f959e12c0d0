// A stretch of addresses that CUDA knows, and which devices may touch it.
#pragma once

#include <cstdint>
#include <string_view>

#include "support/host/cores.h"

namespace softwarp::memory {

// As on the hardware, memory is mapped and protected in pages of 2 MiB.
constexpr unsigned kPageBits = 21;
constexpr uint64_t kPageBytes = uint64_t{1} << kPageBits;

constexpr uint64_t kHostPage = 4096;

// A bit for each device that may read, and above those, one for each that may write.
using Rights = uint32_t;
constexpr Rights kReading = (1U << kMostGpus) - 1;
constexpr Rights kWriting = kReading << kMostGpus;
constexpr Rights kAllRights = kReading | kWriting;
static_assert(kAllRights == UINT32_MAX);
constexpr Rights all_rights_of(int device) { return (1U | (1U << kMostGpus)) << device; }

// `all`, but with that device's bits from `own`.
constexpr Rights with_rights(Rights all, int device, Rights own) {
  return (all & ~all_rights_of(device)) | (own & all_rights_of(device));
}

// Allocations of one domain have the same rights, and only they share pages.
using Domain = uint64_t;
// That of its device for device memory, and one that is open to all for the other kinds.
constexpr Domain kUsualDomain = 0;
constexpr Domain domain_of_device(int device) { return 1 + device; }
constexpr Domain fixed_domain(Rights rights) { return (Domain{1} << 32) | rights; }

enum class Kind : uint8_t {
  Device,   // the host faults on it, as with a real card
  Managed,  // these three have one address for host and device
  Pinned,
  Registered,
};

// The owner of what outlives a reset of any device.
constexpr int kNoDevice = -1;

struct Allocation {
  uint64_t address = 0;
  uint64_t size = 0;
  Kind kind = Kind::Device;
  int device = 0;
  unsigned flags = 0;          // the allocating call's, kept for whoever asks
  bool internal = false;       // a module's variable, a heap or a pool's block: not the program's to free
  bool constant = false;       // a module's __constant__ variable
  std::string_view name = {};  // of a variable; it lasts as long as its module
  Domain domain = kUsualDomain;
  bool is_reservation = false;  // only addresses, onto which memory may be mapped
  bool is_pooled = false;       // which no reset takes away
  bool is_counted = false;      // against its device's memory, by itself
  uint64_t context = 0;         // in which the program made it, if it did
  uint64_t id = 0;              // never given twice

  bool contains(uint64_t first, uint64_t bytes) const {
    return first - address <= size && bytes <= size - (first - address);
  }
};

}  // namespace softwarp::memory
