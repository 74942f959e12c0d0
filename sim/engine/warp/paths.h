// Divergence and reconvergence: where a warp's lanes are, and which of them run next.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "sim/engine/warp/call_stack.h"

namespace softwarp::engine {

// Lanes that are at the same instruction of the same call.
struct Path {
  enum class State : uint8_t {
    Ready,
    AtBarrier,
    AtCollective,
    Asleep,     // until finish_wait lets it go on
    Gathering,  // until the whole warp is here, to execute the instruction together
  };

  const Op* op = nullptr;
  Frame* frame = nullptr;
  LaneMask lanes = 0;
  State state = State::Ready;
};

// A path chosen to run, and where it must stop so that others can join it.
struct Turn {
  Path path;
  const Op* meeting_point = nullptr;  // the nearest post-dominator shared with another path
  const Op* next_path = nullptr;      // where the nearest path ahead stands
};

// The paths that are not running. There is no reconvergence stack: a path waits where it is for as long as
// another is bound to come there. So paths may be run in any order, for example to let a spin wait end, and
// still merge afterwards.
class PathSet {
 public:
  PathSet() { paths_.reserve(kLanes); }

  void clear() { paths_.clear(); }
  void remove_in(const Frame& frame) {
    std::erase_if(paths_, [&](const Path& path) { return path.frame == &frame; });
  }
  // Merges it with a path in the same place and state.
  void add(Path path) {
    if (path.lanes == 0) return;
    for (Path& other : paths_) {
      if (other.op == path.op && other.frame == path.frame && other.state == path.state) {
        other.lanes |= path.lanes;
        return;
      }
    }
    paths_.push_back(path);
  }
  // Lets those of `lanes` that wait in `state` go on to their next instruction.
  void release(Path::State state, LaneMask lanes);

  // Makes a gathering path ready if it has all of `lanes`.
  void end_gathering(LaneMask lanes) {
    if (paths_.size() == 1 && paths_[0].state == Path::State::Gathering && paths_[0].lanes == lanes)
      paths_[0].state = Path::State::Ready;
  }

  // Removes the ready path that is first in program order and waits for no other. Paths with lanes in
  // `avoided` come last. Nothing if no path is ready.
  std::optional<Turn> take_next(LaneMask avoided);
  // Removes the first ready path with one of `lanes`, even if it should wait. There must be one.
  Turn take_one_of(LaneMask lanes);

  std::span<const Path> all() const { return paths_; }
  LaneMask lanes_in(Path::State state) const {
    LaneMask lanes = 0;
    for (const Path& path : paths_) lanes |= path.state == state ? path.lanes : 0;
    return lanes;
  }

 private:
  bool should_wait(const Path& path) const;
  Turn take(const Path& path);

  std::vector<Path> paths_;
};

}  // namespace softwarp::engine
