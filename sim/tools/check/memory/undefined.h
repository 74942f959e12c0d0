// Follows undefined values through one warp's registers and local memory, bit by bit.
#pragma once

#include <unordered_map>

#include "sim/engine/warp/warp.h"

namespace softwarp::check {

// The read, or the shuffle from an absent lane, that gave an undefined value.
struct Origin {
  const exec::Op* op = nullptr;
  uint64_t address = 0;  // a generic one; for a shuffle, the lane
  uint16_t warp = 0, lane = 0;
};

struct Undefined {
  uint64_t bits = 0;
  Origin origin = {};
};

// Between a mask of up to eight bytes and one of their bits.
uint64_t bits_of_bytes(uint64_t bytes);
uint64_t bytes_of_bits(uint64_t bits);

class UndefinedValues {
 public:
  // Then there is nothing to follow.
  bool is_clean() const { return rows_in_use_ == 0 && local_.empty(); }
  void reset();
  // Slots are then those of this frame.
  void enter(const exec::Frame& frame) {
    if (&frame != frame_) switch_to(frame);
  }

  exec::LaneMask lanes(exec::Slot slot) const {
    return (slot & exec::kConstantSlot) == 0 && slot / 4 < registers_->masks.size()
               ? registers_->masks[slot / 4]
               : 0;
  }
  Undefined get(exec::Slot slot, unsigned lane) const;
  void set(exec::Slot slot, unsigned lane, const Undefined& value);
  void define(exec::Slot slot, exec::LaneMask lanes);
  void define_results(const exec::Op& op, exec::LaneMask lanes);
  void define_frame(exec::LaneMask lanes);

  // For an instruction that only computes, before it runs.
  void compute(const exec::Warp& warp, const exec::Op& op, exec::LaneMask lanes);
  void multiply(const exec::Op& product);

  // Of up to eight aligned bytes.
  Undefined load_local(unsigned lane, uint32_t offset, unsigned bytes) const;
  void store_local(unsigned lane, uint32_t offset, unsigned bytes, const Undefined& value);
  bool has_local() const { return !local_.empty(); }

 private:
  using Row = std::array<Undefined, exec::kLanes>;
  struct Registers {
    std::vector<exec::LaneMask> masks;  // by slot, in words
    std::unordered_map<exec::Slot, Row> rows;
  };

  void switch_to(const exec::Frame& frame);

  std::unordered_map<const exec::Frame*, Registers> frames_;
  const exec::Frame* frame_ = nullptr;
  Registers* registers_ = nullptr;
  size_t rows_in_use_ = 0;
  std::unordered_map<uint64_t, Undefined> local_;  // by eight bytes and lane
};

}  // namespace softwarp::check
