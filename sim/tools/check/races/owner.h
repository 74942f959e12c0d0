// Tells cheaply that a thread touches only what it has touched before, as in `y[i] += x[i]`.
#pragma once

#include "sim/tools/check/races/shadow_memory.h"

namespace softwarp::check {

// Two entries with one owner give each byte that they share to the same thread.
class Owner {
 public:
  Owner(const Entry& entry, ThreadKey thread, bool is_by_thread)
      : offset_(entry.offset), thread_(thread), size_(entry.size) {
    if (!is_by_thread || (entry.stride == 0 && entry.count > 1)) return;
    key_ = entry.count == 1 ? (thread << 8) + kOneOwner : at_stride(entry.stride);
  }

  // False if the line has another, and so none from now on.
  bool claim(Line& line) const {
    if (line.owner == 0) line.owner = key_;
    const uint64_t stride = line.owner & 0xff;
    if (line.owner == key_ || ((key_ & 0xff) == kOneOwner && stride >= size_ && stride < kManyOwners &&
                               line.owner == at_stride(stride)))
      return line.owner != kManyOwners;
    line.owner = kManyOwners;
    return false;
  }

 private:
  static constexpr uint64_t kManyOwners = 1 << 7, kOneOwner = kManyOwners + 1;  // beyond any stride

  uint64_t at_stride(uint64_t stride) const { return ((offset_ - (thread_ * stride)) << 8) + stride; }

  uint64_t offset_;
  ThreadKey thread_;
  unsigned size_;
  uint64_t key_ = kManyOwners;
};

}  // namespace softwarp::check
