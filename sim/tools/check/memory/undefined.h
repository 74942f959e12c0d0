// Follows undefined values through one warp's registers and local memory, bit by bit.
#pragma once

#include <unordered_map>

#include "sim/engine/warp/warp.h"
#include "sim/tools/check/memory/unset_registers.h"

namespace softwarp::check {

// The read, or the shuffle from an absent lane, that gave an undefined value. Or else the use of an unset
// register.
struct Origin {
  const engine::Op* op = nullptr;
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
  bool is_clean() const { return rows_in_use_ == 0 && local_.empty() && unset_.empty(); }
  // For a warp that is about to start.
  void reset(std::span<const UnsetRegister> unset = {});
  void enter_kernel(const engine::Warp& warp);
  // Forgets all, if the kernel's own frame is the only one and none of those registers is undefined.
  bool reset_unless_in(const engine::Warp& warp, std::span<const uint32_t> live);
  // Slots are then those of this frame.
  void enter(const engine::Frame& frame) {
    if (&frame != frame_) switch_to(frame);
  }

  engine::LaneMask lanes(engine::Slot slot) const {
    return (slot & engine::kConstantSlot) == 0 && slot / 4 < registers_->masks.size()
               ? registers_->masks[slot / 4]
               : 0;
  }
  Undefined get(engine::Slot slot, unsigned lane) const;
  void set(engine::Slot slot, unsigned lane, const Undefined& value);
  void define(engine::Slot slot, engine::LaneMask lanes);
  void define_results(const engine::Op& op, engine::LaneMask lanes);
  void define_frame(engine::LaneMask lanes);

  // For an instruction that only computes, before it runs.
  void compute(const engine::Warp& warp, const engine::Op& op, engine::LaneMask lanes);

  // Of up to eight aligned bytes.
  Undefined load_local(unsigned lane, uint32_t offset, unsigned bytes) const;
  void store_local(unsigned lane, uint32_t offset, unsigned bytes, const Undefined& value);
  bool has_local() const { return !local_.empty(); }

 private:
  using Row = std::array<Undefined, engine::kLanes>;
  struct Registers {
    std::vector<engine::LaneMask> masks;  // by slot, in words
    std::unordered_map<engine::Slot, Row> rows;
  };

  void switch_to(const engine::Frame& frame);

  std::unordered_map<const engine::Frame*, Registers> frames_;
  const engine::Frame* frame_ = nullptr;
  Registers* registers_ = nullptr;
  size_t rows_in_use_ = 0;
  std::span<const UnsetRegister> unset_;           // until the kernel's frame exists
  std::unordered_map<uint64_t, Undefined> local_;  // by eight bytes and lane
};

}  // namespace softwarp::check
