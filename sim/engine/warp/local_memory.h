// The local memory of a warp's threads. It is interleaved by words, as on a card, so that one offset in all
// lanes is one row of host memory.
#pragma once

#include "sim/engine/program/op.h"

namespace softwarp::engine {

class LocalMemory {
 public:
  static constexpr unsigned kWord = 4;

  // In bytes. A block of one thread has nothing to interleave with.
  static unsigned row_size_for(ir::Dim3 block) { return block.count() == 1 ? kWord : kWord * kLanes; }
  explicit LocalMemory(ir::Dim3 block);

  // Threads hold offsets, never host addresses, so their memory can move.
  void grow_to(uint32_t size) {
    if (size > size_) reallocate(size);
  }

  unsigned row_size() const { return row_size_; }
  // The bytes are side by side up to the end of their word.
  std::byte* at(unsigned lane, uint64_t offset) const {
    return rows_.data() + (offset / kWord * row_size_) + (lane * kWord) + (offset % kWord);
  }
  void read(unsigned lane, uint64_t offset, void* to, size_t size) const;
  void write(unsigned lane, uint64_t offset, const void* from, size_t size) const;
  void copy(LaneMask lanes, uint32_t from, uint32_t to, uint32_t size) const {
    if (size != kWord || (from | to) % kWord != 0) return copy_any(lanes, from, to, size);
    copy_word_(reinterpret_cast<uint32_t*>(at(0, to)), reinterpret_cast<const uint32_t*>(at(0, from)), lanes);
  }

 private:
  void copy_any(LaneMask lanes, uint32_t from, uint32_t to, uint32_t size) const;
  void reallocate(uint32_t size);

  RowBuffer rows_;
  void (*copy_word_)(uint32_t* into, const uint32_t* from, LaneMask lanes);
  uint32_t row_size_;
  uint32_t size_ = 0;  // for each thread
};

}  // namespace softwarp::engine
