// Which words of a warp's local variables nothing has written. One byte counts for its word.
#pragma once

#include "sim/engine/warp/call_stack.h"
#include "support/bits.h"

namespace softwarp::check {

class LocalWords {
 public:
  // For a new frame.
  void enter(const ir::Function& function, uint32_t begin, engine::LaneMask lanes) {
    if (function.local_variables.empty() && begin / 4 >= unwritten_.size()) return;
    const size_t end = divide_up(begin + function.frame_size, 4);
    if (!function.local_variables.empty() && unwritten_.size() < end) unwritten_.resize(end);
    write(begin, function.frame_size, lanes);
    for (const ir::FrameSlot& variable : function.local_variables) {
      const uint32_t first = begin + variable.offset;
      for (uint32_t word = divide_up(first, 4); word < divide_up(first + variable.size, 4); ++word)
        unwritten_[word] |= lanes;
    }
  }

  void write(uint32_t offset, uint32_t bytes, engine::LaneMask lanes) {
    for (size_t word = offset / 4; word < end_of(offset, bytes); ++word) unwritten_[word] &= ~lanes;
  }
  engine::LaneMask lanes_lacking(uint32_t offset, uint32_t bytes) const {
    engine::LaneMask lanes = 0;
    for (size_t word = offset / 4; word < end_of(offset, bytes); ++word) lanes |= unwritten_[word];
    return lanes;
  }

 private:
  size_t end_of(uint32_t offset, uint32_t bytes) const {
    return std::min<size_t>((offset + bytes + 3) / 4, unwritten_.size());
  }

  std::vector<engine::LaneMask> unwritten_;
};

}  // namespace softwarp::check
