// From an address in a state space to the host memory behind it.
#pragma once

#include <cstring>

#include "sim/engine/fault.h"
#include "sim/engine/interpreter/lanes.h"

namespace softwarp::engine {

// Only the host thread that runs a block sees its shared and local memory, so there is nothing to order
// there.
inline bool needs_order(const ir::Instruction& access) {
  return access.space != ir::Space::Shared && access.space != ir::Space::Local &&
         access.has(Modifier::Volatile, Modifier::Relaxed, Modifier::Acquire, Modifier::Release, Modifier::Cg,
                    Modifier::Cv);
}

// Asks for memory that is the same for every lane, which rules out local memory.
constexpr unsigned kEveryLane = kLanes;

// Each space has the type of its address registers, and a `find` that returns null where a kernel faults.
// One that takes in local memory says where that begins, and finds no more of it than a word.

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
  static constexpr Address kLocalBegin = 0;
  static std::byte* find(const Warp& warp, Address address, unsigned bytes, unsigned lane) {
    const bool is_in_word = (address % LocalMemory::kWord) + bytes <= LocalMemory::kWord;
    return lane != kEveryLane && is_in_word && warp.has_local(address, bytes)
               ? warp.local_memory().at(lane, address)
               : nullptr;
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
  static constexpr Address kLocalBegin = ir::kLocalWindow;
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

template <class Space>
concept HasLocalMemory = requires { Space::kLocalBegin; };

// Copies what a thread finds at a generic address. False if it may not read that.
inline bool read_generic(const Warp& warp, unsigned lane, uint64_t address, void* to, unsigned bytes) {
  if (warp.has_local(address - ir::kLocalWindow, bytes)) {
    warp.local_memory().read(lane, address - ir::kLocalWindow, to, bytes);
    return true;
  }
  const std::byte* host = GenericSpace<false>::find(warp, address, bytes, lane);
  if (host) std::memcpy(to, host, bytes);
  return host != nullptr;
}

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

  bool are_equal(LaneMask lanes) const {
    const Address first = row_[std::countr_zero(lanes)];
    LaneMask others = 0;
    for_all_lanes([&](unsigned lane) { others |= kLaneBits[lane] & (row_[lane] != first ? kAllLanes : 0); });
    return (others & lanes) == 0;
  }

  // Of a valid access to local memory.
  std::optional<uint64_t> local_offset(unsigned lane, unsigned bytes) const {
    if constexpr (HasLocalMemory<Space>) {
      const uint64_t offset = (*this)[lane] - Space::kLocalBegin;
      if (warp_.has_local(offset, bytes) && (offset & (bytes - 1)) == 0) return offset;
    }
    return std::nullopt;
  }

  // Calls `body` with a lane's bytes, which are a power of two. Throws Fault.
  template <bool kWrites, class Body>
  void visit(unsigned lane, unsigned bytes, Body body) const {
    const std::optional<uint64_t> local =
        bytes > LocalMemory::kWord ? local_offset(lane, bytes) : std::nullopt;
    alignas(32) std::array<std::byte, 32> copy;
    if (local) warp_.local_memory().read(lane, *local, copy.data(), bytes);
    body(local ? copy.data() : checked(lane, bytes));
    if (kWrites && local) warp_.local_memory().write(lane, *local, copy.data(), bytes);
  }

  // For no more than a word of local memory.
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
