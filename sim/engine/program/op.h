// An instruction decoded for execution.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>

#include "sim/ir/instruction.h"

namespace softwarp::engine {

// Rows always have this many lanes. A narrower warp leaves the upper ones inactive.
constexpr unsigned kLanes = 32;
using LaneMask = uint32_t;
constexpr LaneMask kAllLanes = ~LaneMask{0};

// State that a host thread writes all the time keeps to lines of its own.
constexpr size_t kCacheLine = 64;

// Where an operand's row is: a byte offset into the running frame's registers or, with kConstantSlot set,
// into the program's constants. A predicate's row is one LaneMask.
using Slot = uint32_t;
constexpr Slot kConstantSlot = 1;

class Warp;
struct Op;

// Executes `op` in `lanes`, never none, and returns the next Op. A handler that sends lanes different ways
// hands them to Warp::suspend and returns null.
using Handler = const Op* (*)(const Op* op, Warp& warp, LaneMask lanes);

struct Op {
  // Each wraps the next, or is the same handler when there is nothing to add.
  Handler run = nullptr;        // applies the guard
  Handler unguarded = nullptr;  // sets the rounding mode
  Handler semantics = nullptr;

  // Destinations, then sources. Most handlers need only the first few, and find those right here.
  std::array<Slot, 8> slots{};
  const Slot* all_slots = nullptr;
  Slot guard = 0;
  LaneMask guard_flip = 0;
  int64_t offset = 0;     // of a memory access; for a branch, how many Ops ahead its target is
  int32_t spin_cost = 0;  // what taking this branch costs the warp's spin budget
  uint32_t number = 0;    // among all of the program's, routine by routine
  const ir::Instruction* instruction = nullptr;
  bool may_sleep = false;  // a test of an mbarrier, which would only be tried again if it failed
};

// Uninitialised storage for rows, aligned for the widest vector unit.
class RowBuffer {
 public:
  RowBuffer() = default;
  explicit RowBuffer(size_t size)
      : bytes_(static_cast<std::byte*>(::operator new(size, kAlignment))), size_(size) {}

  std::byte* data() const { return bytes_.get(); }
  size_t size() const { return size_; }

 private:
  static constexpr std::align_val_t kAlignment{kCacheLine};
  struct Free {
    void operator()(std::byte* bytes) const { ::operator delete(bytes, kAlignment); }
  };
  std::unique_ptr<std::byte, Free> bytes_;
  size_t size_ = 0;
};

}  // namespace softwarp::engine
