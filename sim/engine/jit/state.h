// What compiled code and its runner share.
#pragma once

#include <array>
#include <cstdint>

#include "sim/engine/jit/plan/uniformity.h"

namespace softwarp::jit {

// The masks of waiting lanes and the registers' spill slots follow it, where the Plan says.
struct CompiledWarp {
  // Where to start, and with which lanes; afterwards, where it stopped.
  uint32_t segment = 0;
  LaneMask lanes = 0;
  LaneMask alive = 0;
  uint32_t instruction = 0;  // for Stop::Deoptimize, or the barrier or call
  int32_t spin_budget = 0;
  LaneMask returned = 0;
  uint32_t index = 0;                       // in the block
  uint32_t meeting_point = 0;               // scalar code stops there or at the next segment that it comes to
  uint32_t frame_begin = 0, frame_end = 0;  // in each thread's local memory
  const uint32_t* thread_indices = nullptr;  // rows of x, y and z
  std::byte* local_memory = nullptr;
  uint64_t callee = 0;  // for Stop::Call
};

enum class Stop : uint8_t {
  Done,        // no lanes are left in this call
  Barrier,     // all live lanes are at one
  Call,        // the running lanes all make the same one
  OutOfFuel,   // or out of spin budget
  Deoptimize,  // the interpreter must go on
  Meeting,     // scalar code has come to where other lanes wait
  Fault,       // a handler threw
};

enum class Verdict : uint8_t { GoOn, Interpret, Threw };

// The addresses of a site's groups that are known to be valid: `count` of them from `first` on, one for each
// multiple of the access's size. It starts empty.
struct SiteRange {
  uint64_t first = 0, count = 0;
  uint64_t to_host = 0;  // added to an address
};

// One for each function and Block. The scratch rows follow it, then a SiteRange for each site, and then a
// Waiver for each.
struct alignas(engine::kCacheLine) CompiledBlock {
  std::array<uint32_t, 3> index{}, grid{};
  const std::byte* parameters = nullptr;
  const std::byte* constants = nullptr;
  // Runs an instruction on the scratch rows. False if it threw.
  uint32_t (*run_handler)(CompiledBlock*, const CompiledWarp*, uint32_t instruction,
                          LaneMask lanes) = nullptr;
  // For `addresses` outside the site's range: turns them into the host's, and renews the range. False if only
  // the interpreter can deal with them.
  uint32_t (*locate)(CompiledBlock*, uint32_t site, LaneMask lanes) = nullptr;
  // Runs an atomic on the scratch rows, whose addresses have become 32-bit offsets from `base`.
  void (*update)(CompiledBlock*, uint32_t instruction, std::byte* base, LaneMask lanes) = nullptr;
  // Raises an instruction's event, whose operands are on the scratch rows. Gives a Verdict.
  uint32_t (*observe)(CompiledBlock*, const CompiledWarp*, uint32_t instruction, LaneMask lanes) = nullptr;
  std::array<uint64_t, Uniformity::kMostGroups> addresses{};
  CompiledWarp* first_warp = nullptr;  // of the block, if all its warps may pass barriers here
  CompiledWarp* last_warp = nullptr;   // to run
  CompiledWarp* warp = nullptr;        // that ran last
  CompiledWarp* leader = nullptr;      // those before it have finished, or stopped at the barrier
  uint32_t barrier = 0;                // its instruction
  int32_t fuel = 0;                    // each round of a loop costs some
  void* owner = nullptr;
};

// Added to the segment of a warp that has come to a barrier ahead of the leader, and has yet to stop there.
constexpr uint32_t kAheadAtBarrier = 1U << 31;

// Runs the warps from the given leader up to the last, while they finish or come to the same barrier, and on
// past that if there is a first warp. Gives the Stop of the one that ran last.
using CompiledFunction = uint32_t (*)(CompiledBlock*, CompiledWarp*);

}  // namespace softwarp::jit
