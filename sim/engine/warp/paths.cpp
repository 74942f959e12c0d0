#include "sim/engine/warp/paths.h"

#include <algorithm>

namespace softwarp::engine {
namespace {

constexpr uint32_t kNowhere = ir::ControlFlow::kNowhere;

uint32_t index_of(const Op* op, const Frame& frame) { return op - frame.routine->ops.data(); }

// Where `other` stands in `frame`: at its own instruction, or at the call that it is inside. kNowhere if
// it is outside the frame, or cannot move.
uint32_t position_in(const Frame& frame, const Path& other) {
  if (other.state != Path::State::Ready) return kNowhere;
  const Op* op = other.op;
  const Frame* own = other.frame;
  for (; own->depth > frame.depth; own = own->caller) op = own->call;
  return own == &frame ? index_of(op, frame) : kNowhere;
}

// Calls run before their callers; within a function, program order decides.
bool comes_before(const Path& a, const Path& b) {
  if (a.frame->depth != b.frame->depth) return a.frame->depth > b.frame->depth;
  return index_of(a.op, *a.frame) < index_of(b.op, *b.frame);
}

}  // namespace

void PathSet::release(Path::State state, LaneMask lanes) {
  if (paths_.size() == 1 && paths_[0].state == state && (paths_[0].lanes & ~lanes) == 0) {
    ++paths_[0].op;
    paths_[0].state = Path::State::Ready;
    return;
  }
  const auto is_released = [&](const Path& path) { return path.state == state && (path.lanes & lanes) != 0; };
  for (auto path = paths_.begin(); (path = std::ranges::find_if(paths_, is_released)) != paths_.end();) {
    const Path released{path->op + 1, path->frame, path->lanes & lanes};
    path->lanes &= ~lanes;
    if (path->lanes == 0) paths_.erase(path);
    add(released);
  }
}

bool PathSet::should_wait(const Path& path) const {
  const uint32_t own = index_of(path.op, *path.frame);
  return std::ranges::any_of(paths_, [&](const Path& other) {
    const uint32_t position = position_in(*path.frame, other);
    return position != kNowhere && position != own &&
           path.frame->routine->flow->meeting_point(own, position) == own;
  });
}

std::optional<Turn> PathSet::take_next(LaneMask avoided) {
  if (paths_.size() == 1 && paths_[0].state == Path::State::Ready) {
    const Turn only{.path = paths_[0]};
    paths_.clear();
    return only;
  }

  const auto is_better = [&](const Path& a, const Path& b) {
    const bool a_avoided = (a.lanes & avoided) != 0;
    const bool b_avoided = (b.lanes & avoided) != 0;
    return a_avoided == b_avoided ? comes_before(a, b) : b_avoided;
  };
  const Path* best = nullptr;
  for (const Path& path : paths_) {
    if (path.state != Path::State::Ready || (best && !is_better(path, *best))) continue;
    if (!should_wait(path)) best = &path;
  }
  if (!best) return std::nullopt;
  return take(*best);
}

Turn PathSet::take_one_of(LaneMask lanes) {
  const auto qualifies = [&](const Path& path) {
    return path.state == Path::State::Ready && (path.lanes & lanes) != 0;
  };
  return take(*std::ranges::min_element(paths_, [&](const Path& a, const Path& b) {
    return qualifies(a) && (!qualifies(b) || comes_before(a, b));
  }));
}

Turn PathSet::take(const Path& path) {
  Turn turn{.path = path};
  paths_.erase(paths_.begin() + (&path - paths_.data()));

  const Frame& frame = *turn.path.frame;
  const ir::ControlFlow& flow = *frame.routine->flow;
  const uint32_t own = index_of(turn.path.op, frame);
  uint32_t meeting = kNowhere;
  uint32_t ahead = kNowhere;
  for (const Path& other : paths_) {
    const uint32_t position = position_in(frame, other);
    if (position == kNowhere) continue;
    if (position > own) ahead = std::min(ahead, position);
    const uint32_t point = flow.meeting_point(own, position);
    if (point == kNowhere || point == own) continue;
    if (meeting == kNowhere || flow.meeting_point(point, meeting) == meeting) meeting = point;
  }
  if (meeting != kNowhere) turn.meeting_point = &frame.routine->ops[meeting];
  if (ahead != kNowhere) turn.next_path = &frame.routine->ops[ahead];
  return turn;
}

}  // namespace softwarp::engine
