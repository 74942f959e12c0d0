// The address operands of instructions that have several, or that reach more than one value through each.
#pragma once

#include "sim/engine/grid/cluster.h"
#include "sim/engine/interpreter/memory/spaces.h"

namespace softwarp::engine {

inline Slot source_slot(const Op* op, unsigned source) {
  return op->all_slots[op->instruction->dests.size() + source];
}

template <class T = uint32_t>
T source_value(const Warp& warp, const Op* op, unsigned source, unsigned lane) {
  return Source<T>(warp, source_slot(op, source))[lane];
}

// Of 32 or 64 bits. The first source has the instruction's offset.
class SourceAddresses {
 public:
  SourceAddresses(const Warp& warp, const Op* op, unsigned source)
      : row_(warp.source<std::byte>(source_slot(op, source))),
        offset_(source == 0 ? op->offset : 0),
        is_wide_(op->instruction->sources[source].type == Type::U64) {}

  uint64_t operator[](unsigned lane) const {
    if (is_wide_) return reinterpret_cast<const uint64_t*>(row_)[lane] + offset_;
    return static_cast<uint32_t>(reinterpret_cast<const uint32_t*>(row_)[lane] + offset_);
  }

 private:
  const std::byte* row_;
  int64_t offset_;
  bool is_wide_;
};

inline uint64_t source_address(const Warp& warp, const Op* op, unsigned source, unsigned lane) {
  return SourceAddresses(warp, op, source)[lane];
}

// As a generic address, for a source in the instruction's own state space.
inline uint64_t generic_address(const Warp& warp, const Op* op, unsigned source, unsigned lane) {
  return source_address(warp, op, source, lane) + ir::window_of(op->instruction->space);
}

// The host's memory for one thread's accesses. Each throws Fault where a card would.
struct Reach {
  const Warp& warp;
  const Op* op;
  unsigned lane;

  template <bool kWrites>
  std::byte* generic(uint64_t address, unsigned bytes, unsigned alignment) const {
    std::byte* host =
        address % alignment == 0 ? GenericSpace<kWrites>::find(warp, address, bytes, kEveryLane) : nullptr;
    if (!host) [[unlikely]] {
      raise_bad_access(warp, op, lane,
                       {address, ir::Space::Generic, bytes, alignment, kWrites ? "write" : "read"});
    }
    return host;
  }

  template <bool kWrites>
  std::byte* shared(uint64_t address, unsigned bytes, unsigned alignment) const {
    std::byte* host =
        address % alignment == 0 ? SharedSpace<uint64_t>::find(warp, address, bytes, lane) : nullptr;
    if (!host) [[unlikely]] {
      raise_bad_access(warp, op, lane,
                       {address, ir::Space::Shared, bytes, alignment, kWrites ? "write" : "read"});
    }
    return host;
  }

  // From a source in the instruction's own state space.
  uint64_t shared_address(unsigned source) const {
    const uint64_t address = source_address(warp, op, source, lane);
    if (op->instruction->space == ir::Space::Shared) return address;
    if (ir::space_of(address) != ir::Space::Shared)
      refuse(Fault::Kind::IllegalAddress, "this instruction needs an address in shared memory");
    return address % ir::kWindowSize;
  }

  [[noreturn]] void refuse(Fault::Kind kind, std::string_view why) const { raise(kind, warp, op, lane, why); }
};

}  // namespace softwarp::engine
