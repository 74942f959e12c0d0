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
  const uint32_t local_begin = caller ? round_up(caller->local_end, routine.function->frame_alignment) : 0;
  const uint64_t local_end = uint64_t{local_begin} + routine.function->frame_size;
  if (depth > kDeepestCall || local_end > kMostLocalMemory) return nullptr;
  if (local_end > local_stride_) grow_local_memory(local_end);

  if (spare_.empty()) spare_.push_back(frames_.emplace_back(std::make_unique<Frame>()).get());
  Frame& frame = *spare_.back();
  spare_.pop_back();
  RowBuffer registers = std::move(frame.registers);
  if (registers.size() < routine.registers.size) registers = RowBuffer(routine.registers.size);
  for (const auto& row : routine.registers.to_clear) std::memset(registers.data() + row.slot, 0, row.size);
  frame = {&routine,
           caller,
           call,
           lanes,
           depth,
           local_begin,
           static_cast<uint32_t>(local_end),
           std::move(registers)};
  frame.first_call = depth > 1 ? caller->first_call : call;
  if (caller) frame.least_stack = least_stack(*caller, lanes) + routine.least_frame_size;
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
  if (top > local_stride_) grow_local_memory(top);
  if (!frame.tops) {
    frame.tops = std::make_unique<std::array<uint32_t, kLanes>>();
    frame.tops->fill(frame.local_end);
  }
  (*frame.tops)[lane] = top;
  frame.local_end = std::ranges::max(*frame.tops);
  return true;
}

// Threads hold offsets, never host addresses, so their memory can move.
void CallStack::grow_local_memory(uint32_t size) {
  // An odd number of lines keeps the lanes from competing for one set of the host's cache.
  const uint32_t stride = round_up(std::max(size, 2 * local_stride_), kCacheLine) | kCacheLine;
  RowBuffer grown(size_t{stride} * kLanes);
  std::memset(grown.data(), 0, grown.size());
  for (unsigned lane = 0; lane < kLanes && local_stride_ != 0; ++lane) {
    std::memcpy(grown.data() + (size_t{lane} * stride), local_memory(lane), local_stride_);
  }
  local_ = std::move(grown);
  local_stride_ = stride;
}

}  // namespace softwarp::engine
