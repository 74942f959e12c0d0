#include "sim/tools/check/races/clocks.h"

#include <array>

#include "support/bits.h"

namespace softwarp::check {

struct Clocks::Node {
  ThreadKey first;
  unsigned bits;
  Clock epoch;  // holds for the whole range; only ranges within a block have one
  Clock most;   // here or below
  std::array<Pointer, 2> halves;

  bool contains(ThreadKey thread) const { return (thread ^ first) >> bits == 0; }
  unsigned half_of(ThreadKey thread) const { return thread >> (bits - 1) & 1; }
};

Clocks Clocks::of_range(ThreadKey thread, unsigned bits, Clock clock) {
  Clocks range;
  if (clock != 0) range.root_ = std::make_shared<Node>(Node{thread >> bits << bits, bits, clock, clock, {}});
  return range;
}

Clocks Clocks::of_lanes(ThreadKey lane_zero, uint32_t lanes, Clock clock) {
  Clocks all;
  while (lanes != 0) {
    const unsigned lane = std::countr_zero(lanes);
    const unsigned bits = std::min<unsigned>(std::countr_zero(lane),
                                             std::bit_width<unsigned>(std::countr_one(lanes >> lane)) - 1);
    all.join(of_range(lane_zero + lane, bits, clock));
    lanes &= ~(low_bits(1U << bits) << lane);
  }
  return all;
}

std::optional<Clocks::Range> Clocks::range_covering(ThreadKey thread, Clock clock) const {
  for (const Node* node = root_.get(); node && clock < node->most && node->contains(thread);
       node = node->halves[node->half_of(thread)].get()) {
    if (clock < node->epoch) return Range{node->first, node->bits, node->epoch};
  }
  return std::nullopt;
}

// Of two equal nodes the result is `b`, so that clocks which meet again and again come to share theirs.
Clocks::Pointer Clocks::joined(const Pointer& a, const Pointer& b) {
  if (!a || a == b) return b;
  if (!b) return a;
  const bool a_is_wider = a->bits > b->bits;
  const Pointer& wide = a_is_wider ? a : b;
  const Pointer& narrow = a_is_wider ? b : a;
  Node both{wide->first, wide->bits, wide->epoch, std::max(a->most, b->most), {}};
  if (!wide->contains(narrow->first)) {
    both.bits = std::bit_width(a->first ^ b->first);
    both.first = a->first >> both.bits << both.bits;
    both.epoch = 0;
    both.halves[both.half_of(a->first)] = a;
    both.halves[both.half_of(b->first)] = b;
    return std::make_shared<Node>(std::move(both));
  }
  if (narrow->most <= wide->epoch) return wide;
  if (a->bits == b->bits) {
    both.epoch = std::max(a->epoch, b->epoch);
    for (const unsigned half : {0, 1}) {
      both.halves[half] = joined(a->halves[half], b->halves[half]);
      if (both.halves[half] && both.halves[half]->most <= both.epoch) both.halves[half] = nullptr;
    }
    if (both.epoch == a->epoch && both.halves == a->halves &&
        (both.epoch != b->epoch || both.halves != b->halves))
      return a;
  } else {
    both.halves = wide->halves;
    Pointer& half = both.halves[wide->half_of(narrow->first)];
    half = a_is_wider ? joined(half, narrow) : joined(narrow, half);
  }
  if (both.epoch == wide->epoch && both.halves == wide->halves) return wide;
  return std::make_shared<Node>(std::move(both));
}

}  // namespace softwarp::check
