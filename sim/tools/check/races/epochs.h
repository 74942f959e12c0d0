// A fast test that one access happens before another, from their two records alone. A barrier starts a new
// epoch, and all that its threads did in earlier epochs is ordered. The idea is FastTrack's (Flanagan and
// Freund, PLDI 2009).
#pragma once

namespace softwarp::check {

// T is a Record, or a Quad of them. Records differ below `thread_unit` if they are of the same thread, and so
// on.
template <class T>
struct Epochs {
  T thread_unit, warp_unit, block_unit;
  T clock_mask, warp_epoch, block_epoch;

  // False means "ask the vector clocks".
  auto is_before(T past, T own) const {
    const T difference = past ^ own;
    const T clock = past & clock_mask;
    const auto same_thread = difference < thread_unit;
    const auto same_warp = difference < warp_unit;
    const auto same_block = difference < block_unit;
    return past == 0 ||
           (same_block && (clock < block_epoch || same_thread || (same_warp && clock < warp_epoch)));
  }

  // Whether `second` is in a further warp or block from `first` than `own` is.
  auto is_further(T first, T second, T own) const {
    return ((own ^ first) < warp_unit && (second ^ first) >= warp_unit) ||
           ((own ^ first) < block_unit && (second ^ first) >= block_unit);
  }
};

}  // namespace softwarp::check
