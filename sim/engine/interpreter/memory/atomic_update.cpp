// The inner loop of a warp's atomics, for both engines. Lanes go in order. Neighbours with one address take
// their turns on a copy, and change memory once.
#include <atomic>

#include "sim/engine/interpreter/lanes.h"
#include "sim/engine/interpreter/memory/atomic.h"
#include "sim/semantics/memory/atomic.h"

namespace softwarp::engine {
namespace {

// A rule is one of these two, or a function of the old value and the operands.
struct AddReals {};
struct AnyRule {};

template <class Bits, class Rule>
class Update {
 public:
  Update(const AtomicRows& rows, Row<Stored<Bits>>& olds) : rows_(rows), olds_(olds) {}

  void apply(LaneMask lanes) {
    const unsigned first = std::countr_zero(lanes);
    const LaneMask same =
        lanes_where([&](unsigned lane) { return rows_.offsets[lane] == rows_.offsets[first]; });
    if ((lanes & ~same) == 0) {
      apply_to_one_cell(lanes);
    } else if (is_private() && lanes == kAllLanes && are_consecutive()) {
      apply_to_row(&cell(0));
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
  static constexpr bool kAddsIntegers = std::is_same_v<Rule, AddIntegers>,
                        kAddsReals = std::is_same_v<Rule, AddReals>;
  using Real = std::conditional_t<sizeof(Bits) == 4, float, double>;

  static LaneMask lanes_where(auto holds) {
    LaneMask mask = 0;
    for_all_lanes([&](unsigned lane) { mask |= kLaneBits[lane] & (holds(lane) ? kAllLanes : 0); });
    return mask;
  }
  static Bits element(const std::byte* row, unsigned lane) {
    return reinterpret_cast<const Stored<Bits>*>(row)[lane];
  }
  bool are_consecutive() const {
    return lanes_where([&](unsigned lane) {
             return rows_.offsets[lane] - rows_.offsets[0] == static_cast<int32_t>(lane * sizeof(Bits));
           }) == kAllLanes;
  }
  bool is_private() const { return !rows_.in_global || rows_.is_alone; }
  Bits& cell(unsigned lane) const { return *reinterpret_cast<Bits*>(rows_.base + rows_.offsets[lane]); }

  // No NaN went into a sum of this size, and flushing a subnormal would not change it.
  static bool is_plain(Real sum) { return std::abs(sum) >= Real{0x1p-99}; }
  Real term(unsigned lane) const { return std::bit_cast<Real>(element(rows_.b, lane)); }

  void apply_to_row(Bits* cells) {
    if constexpr (kAddsReals) {
      const auto sum = [&](unsigned lane) { return std::bit_cast<Real>(cells[lane]) + term(lane); };
      if (lanes_where([&](unsigned lane) { return is_plain(sum(lane)); }) == kAllLanes)
        return for_all_lanes(
            [&](unsigned lane) { olds_[lane] = std::exchange(cells[lane], std::bit_cast<Bits>(sum(lane))); });
    }
    for_all_lanes([&](unsigned lane) { cells[lane] = step(cells[lane], lane); });
  }

  Bits step(Bits old, unsigned lane) {
    olds_[lane] = old;
    const Bits b = element(rows_.b, lane);
    if constexpr (std::is_invocable_v<Rule, Bits, Bits, Bits>) return Rule{}(old, b, element(rows_.c, lane));
    if constexpr (kAddsReals) {
      const Real sum = std::bit_cast<Real>(old) + std::bit_cast<Real>(b);
      if (is_plain(sum)) [[likely]] {
        return std::bit_cast<Bits>(sum);
      }
    }
    return combine(*rows_.atom, old, b, element(rows_.c, lane), rows_.in_global);
  }

  Bits after(Bits value, LaneMask run) {
    if (kAddsIntegers && !rows_.olds && !std::has_single_bit(run)) {
      for_all_lanes([&](unsigned lane) {
        value += element(rows_.b, lane) & ((run & kLaneBits[lane]) != 0 ? ~Bits{0} : 0);
      });
      return value;
    }
    if constexpr (kAddsReals) {
      auto sum = std::bit_cast<Real>(value);
      bool are_plain = !rows_.olds;
      for (const unsigned lane : SetBits(are_plain ? run : 0)) are_plain &= is_plain(sum += term(lane));
      if (are_plain) return std::bit_cast<Bits>(sum);
    }
    for (const unsigned lane : SetBits(run)) value = step(value, lane);
    return value;
  }

  void apply_to_one_cell(LaneMask run) {
    Bits& own = cell(std::countr_zero(run));
    const std::atomic_ref<Bits> atomic(own);
    if (is_private()) {
      own = after(own, run);
    } else if (kAddsIntegers) {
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

template <class Bits, class Rule>
[[gnu::flatten]] void update_portably(const AtomicRows& rows, LaneMask lanes) {
  Row<Stored<Bits>> olds{};
  Update<Bits, Rule>(rows, olds).apply(lanes);
}

template <class Bits, class Rule>
SOFTWARP_FOR_AVX2 void update_with_avx2(const AtomicRows& rows, LaneMask lanes) {
  Row<Stored<Bits>> olds{};
  Update<Bits, Rule>(rows, olds).apply(lanes);
}

template <class Bits, class Rule>
AtomicUpdate update_for(SimdLevel simd) {
  return simd == SimdLevel::Portable ? update_portably<Bits, Rule> : update_with_avx2<Bits, Rule>;
}

template <class Bits>
AtomicUpdate update_of(const ir::Operation& atom, SimdLevel simd) {
  if (!ir::is_float(atom.type))
    return with_integer_rule<Bits>(atom, [&]<class Rule>(Rule) { return update_for<Bits, Rule>(simd); });
  if (atom.type == Type::F32 || atom.type == Type::F64) return update_for<Bits, AddReals>(simd);
  if constexpr (sizeof(Bits) == 4) {
    if (atom.has(Modifier::Add))
      return atom.type == Type::F16x2 ? update_for<Bits, AddHalves<Half>>(simd)
                                      : update_for<Bits, AddHalves<BFloat>>(simd);
  }
  return update_for<Bits, AnyRule>(simd);
}

}  // namespace

AtomicUpdate select_update(const ir::Operation& atom, SimdLevel simd) {
  if (ir::size_of(atom.type) == 2) return update_for<uint16_t, AnyRule>(simd);
  return ir::size_of(atom.type) == 4 ? update_of<uint32_t>(atom, simd) : update_of<uint64_t>(atom, simd);
}

}  // namespace softwarp::engine
