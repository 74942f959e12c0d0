// A vector clock over all threads of a grid.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

namespace softwarp::check {

// A thread's number: its agent, block, warp and lane, from the top down.
using ThreadKey = uint64_t;
// Each block counts its own synchronisations.
using Clock = uint32_t;

// An immutable trie, in which a node speaks for a whole aligned range of threads. Copies share their nodes,
// so a chain of a million locks or look-backs costs a path for each link, not a vector.
class Clocks {
 public:
  // All that 2^bits threads did before `clock`.
  struct Range {
    ThreadKey first = 0;
    unsigned bits = 0;
    Clock clock = 0;

    bool covers(ThreadKey thread, Clock then) const { return (thread ^ first) >> bits == 0 && then < clock; }
  };

  Clocks() = default;
  // All that the 2^bits threads around `thread` did before `clock`.
  static Clocks of_range(ThreadKey thread, unsigned bits, Clock clock);
  static Clocks of_lanes(ThreadKey lane_zero, uint32_t lanes, Clock clock);

  bool empty() const { return !root_; }
  bool is_same_as(const Clocks& other) const { return root_ == other.root_; }
  std::optional<Range> range_covering(ThreadKey thread, Clock clock) const;
  void join(const Clocks& other) {
    if (other.root_ && other.root_ != root_) root_ = joined(root_, other.root_);
  }

 private:
  struct Node;
  using Pointer = std::shared_ptr<const Node>;
  static Pointer joined(const Pointer& a, const Pointer& b);

  Pointer root_;
};

}  // namespace softwarp::check
