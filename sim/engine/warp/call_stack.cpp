#include "sim/engine/warp/call_stack.h"

#include <algorithm>
#include <cstring>

#include "support/bits.h"

namespace softwarp::engine {

void CallStack::clear() {
  spare_.clear();
  for (const auto& frame : frames_) spare_.push_back(frame.get());
}

Frame* CallStack::push(const Routine& routine, Frame* caller, const Op* call, LaneMask lanes) {
  const uint32_t depth = caller ? caller->depth + 1 : 0;
  const uint32_t slack = routine.function->frame_alignment - 1;
  const uint32_t local_begin = caller ? (caller->local_end + slack) & ~slack : 0;
  const uint64_t local_end = uint64_t{local_begin} + routine.function->frame_size;
  if (depth > kDeepestCall || local_end > kMostLocalMemory) return nullptr;
  local_.grow_to(local_end);

  if (spare_.empty()) spare_.push_back(frames_.emplace_back(std::make_unique<Frame>()).get());
  Frame& frame = *spare_.back();
  spare_.pop_back();
  if (frame.registers.size() < routine.registers.size) frame.registers = RowBuffer(routine.registers.size);
  for (const auto& row : routine.registers.to_clear)
    std::memset(frame.registers.data() + row.slot, 0, row.size);
  frame.routine = &routine;
  frame.caller = caller;
  frame.call = call;
  frame.lanes = lanes;
  frame.depth = depth;
  frame.local_begin = local_begin;
  frame.local_end = local_end;
  frame.tops.reset();
  frame.first_call = depth > 1 ? caller->first_call : call;
  frame.least_stack = caller ? least_stack(*caller, lanes) + routine.least_frame_size : 0;
  return &frame;
}

uint32_t CallStack::least_stack(const Frame& frame, LaneMask lanes) {
  if (!frame.tops) return frame.least_stack;
  uint32_t lowest = frame.local_end;
  for (const unsigned lane : SetBits(lanes)) lowest = std::min(lowest, top(frame, lane));
  return frame.least_stack + (lowest - frame.local_begin - frame.routine->function->frame_size);
}

void CallStack::leave(Frame& frame, LaneMask lanes) {
  frame.lanes &= ~lanes;
  if (frame.lanes == 0) spare_.push_back(&frame);
}

bool CallStack::set_top(Frame& frame, unsigned lane, uint64_t top) {
  if (top < frame.local_begin + frame.routine->function->frame_size || top > kMostLocalMemory) return false;
  local_.grow_to(top);
  if (!frame.tops) {
    frame.tops = std::make_unique<std::array<uint32_t, kLanes>>();
    frame.tops->fill(frame.local_end);
  }
  (*frame.tops)[lane] = top;
  frame.local_end = std::ranges::max(*frame.tops);
  return true;
}

}  // namespace softwarp::engine
