// Hands out stretches of an address range.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <utility>

namespace softwarp::memory {

struct Range {
  uint64_t begin = 0, end = 0;
};

// Best fit, and the lowest address among equals, so the same calls always give the same offsets.
class RangeAllocator {
 public:
  explicit RangeAllocator(Range whole) { add_free(whole); }

  std::optional<uint64_t> allocate(uint64_t size, uint64_t alignment);
  // Returns the whole free stretch that now contains `range`.
  Range release(Range range);

 private:
  void add_free(Range range);
  void remove_free(Range range);

  std::map<uint64_t, uint64_t> end_by_begin_;
  std::set<std::pair<uint64_t, uint64_t>> by_size_;  // size, begin
};

}  // namespace softwarp::memory
