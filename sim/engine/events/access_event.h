// The event of a load, a store or an atomic. Both engines raise it in this form.
#pragma once

#include <bit>

#include "sim/engine/program/op.h"
#include "support/host/simd.h"

namespace softwarp::engine {

// How each lane's address lies to that of the lane before it. It says nothing where either is not active.
struct AddressSteps {
  static constexpr unsigned kLongestStride = 64;

  LaneMask follows = 0;  // one stride further
  LaneMask repeats = 0;  // the same
  uint32_t stride = 0;   // a multiple of the access's alignment

  // For an access of that many bytes, in which two neighbours are `step` apart.
  static uint32_t stride_for(uint64_t step, unsigned bytes) {
    const unsigned alignment = std::bit_ceil(bytes);
    return step - 1 < kLongestStride && (step & (alignment - 1)) == 0 ? step : alignment;
  }
};

// Offsets in the block's shared memory at which an observer wants no more events of a load or an atomic, nor
// of others like it at the same address register. It holds until the block ends, or the interpreter runs any
// of its warps.
struct Waiver {
  uint32_t first = 0, count = 0;
};

struct AccessEvent {
  const Op* op = nullptr;
  LaneMask lanes = 0;
  AddressSteps steps = {};
  const uint64_t* addresses = nullptr;  // a row of generic ones
  // The pointers from which they were derived, if the instruction says: a row, or one for all lanes.
  const uint64_t* bases = nullptr;
  bool has_one_base = false;
  std::array<const std::byte*, 8> values{};  // of a store: a row for each element
  Waiver* waiver = nullptr;                  // for the observer to fill in, where compiled code would heed it
};

inline unsigned bytes_of_lane(const ir::Operation& access) {
  return ir::size_of(access.type) * access.vector;
}
AddressSteps find_steps(const uint64_t* addresses, LaneMask lanes, unsigned bytes, SimdLevel simd);
// One source of an Op that the interpreter is about to run. An offset that is out of range stays in its
// window.
void fill_addresses(const Warp& warp, const Op& op, unsigned source, ir::Space space, uint64_t* addresses);
// For such an Op. It points into the registers, and into `addresses`, which it fills.
AccessEvent access_event(const Warp& warp, const Op& op, LaneMask lanes, uint64_t* addresses, SimdLevel simd);

}  // namespace softwarp::engine
