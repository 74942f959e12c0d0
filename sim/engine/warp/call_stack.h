// A warp's function activations and its threads' local memory.
#pragma once

#include <memory>
#include <vector>

#include "sim/engine/program/program.h"
#include "sim/engine/warp/local_memory.h"

namespace softwarp::engine {

// One call, made together by some lanes. Diverged lanes make their own, so frames form a tree.
struct alignas(kCacheLine) Frame {
  const Routine* routine = nullptr;
  Frame* caller = nullptr;
  const Op* call = nullptr;  // in the caller
  LaneMask lanes = 0;        // those that have not yet returned
  uint32_t depth = 0;
  uint32_t local_begin = 0, local_end = 0;
  RowBuffer registers;
  // After an alloca, each lane's own end of the frame; `local_end` is then the highest of them.
  std::unique_ptr<std::array<uint32_t, kLanes>> tops = {};
  const Op* first_call = nullptr;  // the one in the kernel that has led here
  uint32_t least_stack = 0;        // what a card needs for the calls so far, without this one's allocas
};

class CallStack {
 public:
  static constexpr uint32_t kDeepestCall = 10'000;
  static constexpr uint32_t kMostLocalMemory = 512 << 10;  // per thread, as on every CUDA device

  explicit CallStack(ir::Dim3 block) : local_(block) {}

  // Forgets all frames, but keeps their storage.
  void clear();
  // Null if that would pass one of the limits.
  Frame* push(const Routine& routine, Frame* caller, const Op* call, LaneMask lanes);
  void leave(Frame& frame, LaneMask lanes);
  // One lane's stack pointer. Setting it fails if that would leave the frame or pass the limit.
  static uint32_t top(const Frame& frame, unsigned lane) {
    return frame.tops ? (*frame.tops)[lane] : frame.local_end;
  }
  bool set_top(Frame& frame, unsigned lane, uint64_t top);
  // What a card's stack holds at least, for each of `lanes`.
  static uint32_t least_stack(const Frame& frame, LaneMask lanes);

  const LocalMemory& local_memory() const { return local_; }

 private:
  std::vector<std::unique_ptr<Frame>> frames_;
  std::vector<Frame*> spare_;
  LocalMemory local_;
};

}  // namespace softwarp::engine
