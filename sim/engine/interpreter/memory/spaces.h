// From an address in a state space to the host memory behind it.
#pragma once

#include "sim/engine/fault.h"
#include "sim/engine/interpreter/lanes.h"

namespace softwarp::engine {

// Only the host thread that runs a block sees its shared memory, so there is nothing to order there.
inline bool needs_order(const ir::Instruction& access) {
  return access.space != ir::Space::Shared &&
         access.has(Modifier::Volatile, Modifier::Relaxed, Modifier::Acquire, Modifier::Release, Modifier::Cg,
                    Modifier::Cv);
}

// Asks for memory that is the same for every lane, which rules out local memory.
constexpr unsigned kEveryLane = kLanes;

// Each space has the type of its address registers, and a `find` that returns null where a kernel faults.

template <class AddressType>
struct SharedSpace {
  using Address = AddressType;
  static std::byte* find(const Warp& warp, Address address, unsigned bytes, unsigned /*lane*/) {
    std::byte* own = warp.shared_memory().find(address, bytes);
    if (own) [[likely]] {
      return own;
    }
    return warp.find_in_cluster(address, bytes);
  }
};

struct LocalSpace {
  using Address = uint64_t;
  static std::byte* find(const Warp& warp, Address address, unsigned bytes, unsigned lane) {
    return lane == kEveryLane ? nullptr : warp.local_memory(lane).find(address, bytes);
  }
};

struct ParameterSpace {
  using Address = uint64_t;
  static std::byte* find(const Warp& warp, Address address, unsigned bytes, unsigned /*lane*/) {
    return warp.parameters().find(address, bytes);
  }
};

// The parameter window lies inside the global one, so a __grid_constant__ parameter can be read as global.
template <bool kWrites>
struct GlobalSpace {
  using Address = uint64_t;
  static std::byte* find(const Warp& warp, Address address, unsigned bytes, unsigned lane) {
    std::byte* host = warp.global_memory().translate(address, bytes, warp.right_to(kWrites));
    if (host || kWrites || ir::space_of(address) != ir::Space::KernelParam) [[likely]] {
      return host;
    }
    return ParameterSpace::find(warp, address % ir::kWindowSize, bytes, lane);
  }
};

template <bool kWrites>
struct GenericSpace {
  using Address = uint64_t;
  static std::byte* find(const Warp& warp, Address address, unsigned bytes, unsigned lane) {
    const uint64_t offset = address % ir::kWindowSize;
    switch (ir::space_of(address)) {
      case ir::Space::Shared: return SharedSpace<Address>::find(warp, offset, bytes, lane);
      case ir::Space::Local: return LocalSpace::find(warp, offset, bytes, lane);
      case ir::Space::KernelParam: return kWrites ? nullptr : ParameterSpace::find(warp, offset, bytes, lane);
      default: return warp.global_memory().translate(address, bytes, warp.right_to(kWrites));
    }
  }
};

// Calls select.operator()<Space>() with the space that `access` addresses.
template <bool kWrites, class Select>
Handler with_space(const ir::Instruction& access, Select select) {
  switch (access.space) {
    case ir::Space::Generic: return select.template operator()<GenericSpace<kWrites>>();
    case ir::Space::Global:
    case ir::Space::Const: return select.template operator()<GlobalSpace<kWrites>>();
    case ir::Space::Shared:
      if (ir::size_of(access.sources[0].type) == 8)
        return select.template operator()<SharedSpace<uint64_t>>();
      return select.template operator()<SharedSpace<uint32_t>>();
    case ir::Space::Local:
    case ir::Space::CallParam: return select.template operator()<LocalSpace>();
    case ir::Space::KernelParam:
      if constexpr (!kWrites) return select.template operator()<ParameterSpace>();
  }
  return nullptr;
}

// The addresses that one instruction's lanes access.
template <class Space>
class Addresses {
 public:
  using Address = typename Space::Address;

  Addresses(const Warp& warp, const Op* op, Slot slot)
      : warp_(warp), op_(op), row_(warp.source<Address>(slot)), offset_(static_cast<Address>(op->offset)) {}

  const Address* row() const { return row_; }  // without the instruction's offset
  Address operator[](unsigned lane) const { return row_[lane] + offset_; }

  // `bytes` is a power of two. Throws Fault.
  std::byte* checked(unsigned lane, unsigned bytes) const {
    const Address address = (*this)[lane];
    std::byte* host = (address & (bytes - 1)) == 0 ? Space::find(warp_, address, bytes, lane) : nullptr;
    if (!host) [[unlikely]] {
      raise_bad_access(warp_, op_, lane, address);
    }
    return host;
  }

 private:
  const Warp& warp_;
  const Op* op_;
  const Address* row_;
  Address offset_;
};

}  // namespace softwarp::engine
