// The memory that holds the checker's records. A plane has one for each word of a page.
#pragma once

#include <memory>
#include <vector>

#include "sim/tools/check/races/records.h"

namespace softwarp::check {

constexpr unsigned kPageWordBits = 10;
constexpr uint64_t kPageWords = 1 << kPageWordBits;

class PlanePool {
 public:
  // All zero. Throws std::bad_alloc.
  Record* take();
  void give_back(Record* plane) { spare_.push_back(plane); }
  // If no plane is in use, the host gets back all but a few, which spare small launches their page faults.
  void shrink();

 private:
  struct Unmap {
    void operator()(Record* slab) const;
  };

  std::vector<std::unique_ptr<Record, Unmap>> slabs_;
  size_t planes_ = 0;           // that have been taken from the slabs
  std::vector<Record*> spare_;  // with room for all, since giving back must not fail
};

}  // namespace softwarp::check
