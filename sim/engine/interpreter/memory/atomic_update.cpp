// The inner loop of a warp's atomics, for both engines. Lanes go in order. Neighbours with one address take
// their turns on a copy, and change memory once.
#include <atomic>

#include "sim/engine/interpreter/lanes.h"
#include "sim/engine/interpreter/memory/atomic.h"
#include "sim/semantics/memory/atomic.h"

namespace softwarp::engine {
namespace {

// The commonest operations get loops of their own.
enum class Rule : uint8_t { AddIntegers, AddReals, Any };

template <class Bits, Rule kRule>
class Update {
 public:
  Update(const AtomicRows& rows, Row<Stored<Bits>>& olds) : rows_(rows), olds_(olds) {}

  void apply(LaneMask lanes) {
    const unsigned first = std::countr_zero(lanes);
    const LaneMask same =
        lanes_where([&](unsigned lane) { return rows_.offsets[lane] == rows_.offsets[first]; });
    if ((lanes & ~same) == 0) {
      apply_to_one_cell(lanes);
    } else if (is_private() && lanes == kAllLanes) {
#pragma GCC unroll 4
      for (unsigned lane = 0; lane < kLanes; ++lane) cell(lane) = step(cell(lane), lane);
    } else if (is_private()) {
      for (const unsigned lane : SetBits(lanes)) cell(lane) = step(cell(lane), lane);
    } else {
      for (LaneMask left = lanes, run = 0; left != 0; apply_to_one_cell(std::exchange(run, 0))) {
        const int32_t offset = rows_.offsets[std::countr_zero(left)];
        for (; left != 0 && rows_.offsets[std::countr_zero(left)] == offset; left &= left - 1)
          run |= left & -left;
      }
    }
    if (rows_.olds) blend(reinterpret_cast<Stored<Bits>*>(rows_.olds), olds_.data(), lanes);
  }

 private:
  static LaneMask lanes_where(auto holds) {
    LaneMask mask = 0;
    for_all_lanes([&](unsigned lane) { mask |= kLaneBits[lane] & (holds(lane) ? kAllLanes : 0); });
    return mask;
  }
  static Bits element(const std::byte* row, unsigned lane) {
    return reinterpret_cast<const Stored<Bits>*>(row)[lane];
  }
  bool is_private() const { return !rows_.in_global || rows_.is_alone; }
  Bits& cell(unsigned lane) const { return *reinterpret_cast<Bits*>(rows_.base + rows_.offsets[lane]); }

  Bits step(Bits old, unsigned lane) {
    olds_[lane] = old;
    const Bits b = element(rows_.b, lane);
    if constexpr (kRule == Rule::AddIntegers) return old + b;
    if constexpr (kRule == Rule::AddReals) {
      // No NaN went into a sum of this size, and flushing a subnormal would not change it.
      using Real = std::conditional_t<sizeof(Bits) == 4, float, double>;
      const Real sum = std::bit_cast<Real>(old) + std::bit_cast<Real>(b);
      if (std::abs(sum) >= Real{0x1p-99}) [[likely]] {
        return std::bit_cast<Bits>(sum);
      }
    }
    return combine(*rows_.atom, old, b, element(rows_.c, lane), rows_.in_global);
  }

  Bits after(Bits value, LaneMask run) {
    if (kRule == Rule::AddIntegers && !rows_.olds && !std::has_single_bit(run)) {
      for_all_lanes([&](unsigned lane) {
        value += element(rows_.b, lane) & ((run & kLaneBits[lane]) != 0 ? ~Bits{0} : 0);
      });
      return value;
    }
    for (const unsigned lane : SetBits(run)) value = step(value, lane);
    return value;
  }

  void apply_to_one_cell(LaneMask run) {
    Bits& own = cell(std::countr_zero(run));
    const std::atomic_ref<Bits> atomic(own);
    if (is_private()) {
      own = after(own, run);
    } else if (kRule == Rule::AddIntegers) {
      const Bits old = atomic.fetch_add(after(0, run));
      for (const unsigned lane : SetBits(rows_.olds ? run : 0)) olds_[lane] += old;
    } else {
      Bits old = atomic.load();
      for (Bits next = 0; (next = after(old, run)) != old && !atomic.compare_exchange_weak(old, next);) {
      }
    }
  }

  const AtomicRows rows_;
  Row<Stored<Bits>>& olds_;
};

template <class Bits, Rule kRule>
[[gnu::flatten]] void update_portably(const AtomicRows& rows, LaneMask lanes) {
  Row<Stored<Bits>> olds{};
  Update<Bits, kRule>(rows, olds).apply(lanes);
}

template <class Bits, Rule kRule>
SOFTWARP_FOR_AVX2 void update_with_avx2(const AtomicRows& rows, LaneMask lanes) {
  Row<Stored<Bits>> olds{};
  Update<Bits, kRule>(rows, olds).apply(lanes);
}

template <class Bits, Rule kRule>
AtomicUpdate update_for(SimdLevel simd) {
  return simd == SimdLevel::Portable ? update_portably<Bits, kRule> : update_with_avx2<Bits, kRule>;
}

template <class Bits>
AtomicUpdate update_of(const ir::Operation& atom, SimdLevel simd) {
  if (atom.has(Modifier::Add) && !ir::is_float(atom.type)) return update_for<Bits, Rule::AddIntegers>(simd);
  const bool adds_reals = atom.has(Modifier::Add) && (atom.type == Type::F32 || atom.type == Type::F64);
  return adds_reals ? update_for<Bits, Rule::AddReals>(simd) : update_for<Bits, Rule::Any>(simd);
}

}  // namespace

AtomicUpdate select_update(const ir::Operation& atom, SimdLevel simd) {
  if (ir::size_of(atom.type) == 2) return update_for<uint16_t, Rule::Any>(simd);
  return ir::size_of(atom.type) == 4 ? update_of<uint32_t>(atom, simd) : update_of<uint64_t>(atom, simd);
}

}  // namespace softwarp::engine
