#include "sim/timing/gpu/issue_queue.h"

namespace softwarp::timing {

// The warp that can issue first does. The policy settles ties.
void IssueQueue::choose() {
  using enum device::SchedulingPolicy;
  const auto count = static_cast<unsigned>(entries_.size());
  if (policy_ == GreedyThenOldest && count != 0 && time_of(entries_[last_]) == free_) {
    next_time_ = free_;
    next_position_ = last_;
    return;
  }
  Ticks best_time = kNever;
  uint32_t best_rank = 0;
  unsigned best = 0;
  for (unsigned position = 0; position < count; ++position) {
    const Ticks time = time_of(entries_[position]);
    uint32_t rank = position;
    if (policy_ == GreedyThenOldest) rank = position == last_ ? 0 : entries_[position].birth;
    if (policy_ == RoundRobin) rank = position > last_ ? position : position + count;
    const bool is_better = time - best_time - (rank < best_rank ? 1 : 0) < 0;
    best_time = is_better ? time : best_time;
    best_rank = is_better ? rank : best_rank;
    best = is_better ? position : best;
  }
  next_time_ = best_time;
  next_position_ = best;
}

}  // namespace softwarp::timing
