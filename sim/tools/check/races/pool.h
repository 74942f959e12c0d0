// Keeps pieces of shadow memory for the next launch, which is spared their page faults. Thread-safe.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

namespace softwarp::check {

template <class T>
class Pool {
 public:
  struct GiveBack {
    Pool* pool = nullptr;
    void operator()(T* piece) const { pool->give_back(piece); }
  };
  using Pointer = std::unique_ptr<T, GiveBack>;

  // It holds whatever it held last. Throws std::bad_alloc.
  Pointer take() {
    const std::scoped_lock lock(mutex_);
    if (spare_.empty()) {
      spare_.reserve(std::bit_ceil(count_ + 1));
      spare_.push_back(std::make_unique_for_overwrite<T>());
      ++count_;
    }
    Pointer piece(spare_.back().release(), {this});
    spare_.pop_back();
    return piece;
  }

  void shrink_to(size_t bytes) {
    const std::scoped_lock lock(mutex_);
    for (; spare_.size() > bytes / sizeof(T); --count_) spare_.pop_back();
  }

 private:
  void give_back(T* piece) {
    const std::scoped_lock lock(mutex_);
    spare_.emplace_back(piece);
  }

  std::mutex mutex_;
  size_t count_ = 0;
  std::vector<std::unique_ptr<T>> spare_;  // with room for all, since giving back must not fail
};

}  // namespace softwarp::check
