// The memory that holds the checker's records. It hands out arrays with a cell for each word of a page.
#pragma once

#include <memory>
#include <vector>

#include "sim/tools/check/races/records.h"

namespace softwarp::check {

constexpr unsigned kPageWordBits = 10;
constexpr uint64_t kPageWords = 1 << kPageWordBits;

class ShadowPool {
 public:
  // All zero. Throws std::bad_alloc.
  Record* take();
  void give_back(Record* cells) { spare_.push_back(cells); }
  // If no array is in use, the host gets back all but a few, which spare small launches their page faults.
  void shrink();

 private:
  struct Unmap {
    void operator()(Record* slab) const;
  };

  std::vector<std::unique_ptr<Record, Unmap>> slabs_;
  size_t arrays_ = 0;           // that have been taken from the slabs
  std::vector<Record*> spare_;  // with room for all, since giving back must not fail
};

}  // namespace softwarp::check
