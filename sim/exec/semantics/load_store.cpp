// ld and st: PTX ISA 9.7.9.8 to 9.7.9.11.
#include <atomic>
#include <cstring>

#include "sim/exec/semantics/select.h"
#include "sim/exec/semantics/spaces.h"

namespace softwarp::exec {
namespace {

using ir::Instruction;

// Patterns are recognised in groups of lanes, so that blocks only 8 or 16 threads wide have them too.
constexpr unsigned kGroup = 8;
constexpr unsigned kGroups = kLanes / kGroup;

template <class T, unsigned kCount>
using Vector [[gnu::vector_size(kCount * sizeof(T)), gnu::aligned(1)]] = T;

// Whether the addresses step by kStride within each group.
template <unsigned kStride, class Address>
bool has_stride(const Address* row) {
  constexpr unsigned kWidth = 32 / sizeof(Address);
  using Addresses = Vector<Address, kWidth>;
  Addresses steps{};
  for (unsigned i = 0; i < kWidth; ++i) steps[i] = i * kStride;
  Addresses differences{};
#pragma GCC unroll 8
  for (unsigned lane = 0; lane < kLanes; lane += kWidth) {
    const Address first = row[lane / kGroup * kGroup];
    differences |=
        *reinterpret_cast<const Addresses*>(row + lane) - (steps + (lane % kGroup * kStride)) - first;
  }
  const auto words = reinterpret_cast<Vector<uint64_t, 4>>(differences);
  return (words[0] | words[1] | words[2] | words[3]) == 0;
}

// Finds each group's memory in one piece, if its addresses step by kStride and all are valid.
template <unsigned kBytes, unsigned kStride, class Space>
bool find_groups(const Warp& warp, const Addresses<Space>& addresses,
                 std::array<std::byte*, kGroups>& starts) {
  if (std::is_same_v<Space, LocalSpace> || addresses.row()[1] - addresses.row()[0] != kStride) return false;
  if (!has_stride<kStride>(addresses.row())) return false;
#pragma GCC unroll 4
  for (unsigned group = 0; group < kGroups; ++group) {
    const auto address = addresses[group * kGroup];
    starts[group] = Space::find(warp, address, ((kGroup - 1) * kStride) + kBytes, kEveryLane);
    if (!starts[group] || address % kBytes != 0) return false;
  }
  return true;
}

template <class Visit>
void for_active_lanes(LaneMask lanes, Visit visit) {
  if (lanes == kAllLanes) {
#pragma GCC unroll 2
    for (unsigned lane = 0; lane < kLanes; ++lane) visit(lane);
  } else {
    for (const unsigned lane : SetBits(lanes)) visit(lane);
  }
}

template <class Space, class T, unsigned kCount>
struct Load {
  static constexpr unsigned kBytes = kCount * sizeof(T);

  static const Op* run(const Op* op, Warp& warp, LaneMask lanes) {
    const Addresses<Space> addresses(warp, op, op->slots[kCount]);
    std::array<Stored<T>*, kCount> rows;
    for (unsigned i = 0; i < kCount; ++i) rows[i] = warp.dest<Stored<T>>(op->slots[i]);

    std::array<std::byte*, kGroups> starts;
    if (lanes == kAllLanes && find_groups<kBytes, kBytes>(warp, addresses, starts)) {
      copy_groups<kCount>(starts, rows);
    } else if (lanes == kAllLanes && find_groups<kBytes, 0>(warp, addresses, starts)) {
      copy_groups<0>(starts, rows);
    } else {
      for_active_lanes(lanes, [&](unsigned lane) {
        const T* from = reinterpret_cast<const T*>(addresses.checked(lane, kBytes));
        for (unsigned i = 0; i < kCount; ++i) rows[i][lane] = from[i];
      });
    }
    return op + 1;
  }

  template <unsigned kStep>
  static void copy_groups(const std::array<std::byte*, kGroups>& starts,
                          const std::array<Stored<T>*, kCount>& rows) {
    constexpr unsigned kWidth = 32 / sizeof(Stored<T>);
#pragma GCC unroll 8
    for (unsigned lane = 0; lane < kLanes; lane += kWidth) {
      const T* from = reinterpret_cast<const T*>(starts[lane / kGroup]) + (lane % kGroup * kStep);
#pragma GCC unroll 4
      for (unsigned i = 0; i < kCount; ++i) {
        [&]<size_t... kLane>(std::index_sequence<kLane...>) {
          *reinterpret_cast<Vector<Stored<T>, kWidth>*>(rows[i] + lane) =
              Vector<Stored<T>, kWidth>{from[(kLane * kStep) + i]...};
        }(std::make_index_sequence<kWidth>{});
      }
    }
  }
};

template <class Space, class T, unsigned kCount>
struct Store {
  static constexpr unsigned kBytes = kCount * sizeof(T);

  static const Op* run(const Op* op, Warp& warp, LaneMask lanes) {
    const Addresses<Space> addresses(warp, op, op->slots[0]);
    std::array<const Stored<T>*, kCount> rows;
    for (unsigned i = 0; i < kCount; ++i) rows[i] = warp.source<Stored<T>>(op->slots[1 + i]);

    std::array<std::byte*, kGroups> starts;
    if (lanes == kAllLanes && find_groups<kBytes, kBytes>(warp, addresses, starts)) {
#pragma GCC unroll 4
      for (unsigned group = 0; group < kGroups; ++group) {
        std::array<T, size_t{kGroup} * kCount> values;
#pragma GCC unroll 32
        for (unsigned i = 0; i < values.size(); ++i)
          values[i] = static_cast<T>(rows[i % kCount][(group * kGroup) + (i / kCount)]);
#pragma GCC unroll 32
        for (unsigned i = 0; i < values.size(); ++i) reinterpret_cast<T*>(starts[group])[i] = values[i];
      }
    } else {
      for_active_lanes(lanes, [&](unsigned lane) {
        T* to = reinterpret_cast<T*>(addresses.checked(lane, kBytes));
        for (unsigned i = 0; i < kCount; ++i) to[i] = static_cast<T>(rows[i][lane]);
      });
    }
    return op + 1;
  }
};

// An address that is a constant, as a kernel parameter's usually is, needs checking only once.
template <class Space, class T>
struct Broadcast {
  static const Op* run(const Op* op, Warp& warp, LaneMask lanes) {
    const Addresses<Space> addresses(warp, op, op->slots[1]);
    const T value = *reinterpret_cast<const T*>(addresses.checked(std::countr_zero(lanes), sizeof(T)));
    write_row(warp, op->slots[0], lanes, [=](unsigned) { return value; });
    return op + 1;
  }
};

// Moves up to 16 aligned bytes in one host access: libraries publish a flag and a value with one vector
// store.
[[gnu::noinline]] void copy_indivisibly(void* to, const void* from, unsigned bytes) {
  const auto copy_as = [&]<class T>() {
    *static_cast<volatile T*>(to) = *static_cast<const volatile T*>(from);
  };
  using SixteenBytes [[gnu::vector_size(16)]] = uint64_t;
  switch (bytes) {
    case 2: copy_as.operator()<uint16_t>(); break;
    case 4: copy_as.operator()<uint32_t>(); break;
    case 8: copy_as.operator()<uint64_t>(); break;
    case 16:
      *static_cast<volatile SixteenBytes*>(to) = *static_cast<const volatile SixteenBytes*>(from);
      break;
    default: std::memcpy(to, from, bytes);
  }
}

// Any access at all, including those that order memory. Strong accesses acquire and release.
template <class Space, class T>
const Op* load_in_order(const Op* op, Warp& warp, LaneMask lanes) {
  const unsigned count = op->instruction->vector;
  const Addresses<Space> addresses(warp, op, op->slots[count]);
  for (const unsigned lane : SetBits(lanes)) {
    alignas(16) std::array<T, 32 / sizeof(T)> values{};
    copy_indivisibly(values.data(), addresses.checked(lane, count * sizeof(T)), count * sizeof(T));
    for (unsigned i = 0; i < count; ++i) write_lane(warp, op->slots[i], lane, values[i]);
  }
  std::atomic_thread_fence(std::memory_order_acquire);
  return op + 1;
}

template <class Space, class T>
const Op* store_in_order(const Op* op, Warp& warp, LaneMask lanes) {
  const unsigned count = op->instruction->vector;
  const Addresses<Space> addresses(warp, op, op->slots[0]);
  std::atomic_thread_fence(std::memory_order_release);
  for (const unsigned lane : SetBits(lanes)) {
    alignas(16) std::array<T, 32 / sizeof(T)> values{};
    for (unsigned i = 0; i < count; ++i) values[i] = Source<T>(warp, op->slots[1 + i])[lane];
    copy_indivisibly(addresses.checked(lane, count * sizeof(T)), values.data(), count * sizeof(T));
  }
  return op + 1;
}

// Only the host thread that runs a block sees its shared memory, so there is nothing to order there.
bool needs_order(const Instruction& access) {
  return access.space != ir::Space::Shared &&
         access.has(Modifier::Volatile, Modifier::Relaxed, Modifier::Acquire, Modifier::Release, Modifier::Cg,
                    Modifier::Cv);
}

template <template <class, class, unsigned> class Access, class Space, class T>
Handler select_fast(const Instruction& access, SimdLevel simd) {
  if (needs_order(access)) return nullptr;
  const auto select = [&]<unsigned kCount>() -> Handler {
    // Copies for each vector unit take long to compile, and gain nothing where lanes go one by one.
    if constexpr (std::is_same_v<Space, LocalSpace> || std::is_same_v<Space, ParameterSpace>) {
      return compiled::portable<Access<Space, T, kCount>>;
    } else {
      return compiled_for<Access<Space, T, kCount>>(simd);
    }
  };
  if (access.vector == 1) return select.template operator()<1>();
  if constexpr (sizeof(T) >= 4) {
    if (access.vector == 2) return select.template operator()<2>();
    if constexpr (sizeof(T) == 4) return select.template operator()<4>();
  }
  return nullptr;
}

template <class Space, class T>
Handler select_load(const Instruction& load, SimdLevel simd) {
  if constexpr (sizeof(T) >= 4 && !std::is_same_v<Space, LocalSpace> &&
                !std::is_same_v<Space, GenericSpace<false>>) {
    if (!load.sources[0].is(ir::Operand::Kind::Register) && load.vector == 1 && !needs_order(load)) {
      return compiled_for<Broadcast<Space, T>>(simd);
    }
  }
  const Handler fast = select_fast<Load, Space, T>(load, simd);
  return fast ? fast : load_in_order<Space, T>;
}

template <class Space, class T>
Handler select_store(const Instruction& store, SimdLevel simd) {
  const Handler fast = select_fast<Store, Space, T>(store, simd);
  return fast ? fast : store_in_order<Space, T>;
}

}  // namespace

Handler select_load_store(const Instruction& instruction, SimdLevel simd) {
  const unsigned size = ir::size_of(instruction.type);
  if (instruction.opcode == Opcode::Load) {
    return with_space<false>(instruction, [&]<class Space>() {
      return with_type<int8_t, uint8_t, int16_t, uint16_t, uint32_t, uint64_t>(
          size, size < 4 && ir::is_signed(instruction.type),
          [&]<class T>() { return select_load<Space, T>(instruction, simd); });
    });
  }
  if (instruction.opcode != Opcode::Store) return nullptr;
  return with_space<true>(instruction, [&]<class Space>() {
    return with_type<uint8_t, uint16_t, uint32_t, uint64_t>(
        size, false, [&]<class T>() { return select_store<Space, T>(instruction, simd); });
  });
}

}  // namespace softwarp::exec
