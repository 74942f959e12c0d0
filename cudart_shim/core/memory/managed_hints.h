// The advice and prefetches that the program gave for managed memory. They change nothing, since that memory
// is always where both sides can reach it, but the program can ask for them again.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <vector>

#include "sim/memory/range_allocator.h"

namespace softwarp::core {

struct Hints {
  using Location = std::pair<int, int>;  // the API layer's type and number; zeros for none

  bool is_read_mostly = false;
  Location preferred, last_prefetch;
  std::set<int> accessed_by;
};

// Thread-safe.
class ManagedHints {
 public:
  void change(memory::Range range, const std::function<void(Hints&)>& edit);
  // One for each stretch of the range that has its own.
  std::vector<Hints> within(memory::Range range);
  void forget(memory::Range range);

 private:
  using Stretches = std::map<uint64_t, Hints>;  // each reaches to the next

  Stretches::iterator split_at(uint64_t address);

  std::mutex mutex_;
  Stretches stretches_ = {{0, {}}};
};

}  // namespace softwarp::core
