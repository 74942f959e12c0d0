// Logic, shifts and bit fields: PTX ISA 9.7.1, 9.7.8 and prmt.
#include <functional>

#include "sim/engine/interpreter/lanes.h"
#include "sim/engine/interpreter/handlers.h"

namespace softwarp::exec {
namespace {

using ir::Instruction;

constexpr uint32_t kNotFound = ~uint32_t{0};

// Predicates are masks already, so their logic needs no lane loop.
template <class Logic>
const Op* combine_predicates(const Op* op, Warp& warp, LaneMask lanes) {
  write_predicate(warp, op->slots[0], lanes,
                  Logic{}(*warp.source<LaneMask>(op->slots[1]), *warp.source<LaneMask>(op->slots[2])));
  return op + 1;
}

const Op* negate_predicate(const Op* op, Warp& warp, LaneMask lanes) {
  write_predicate(warp, op->slots[0], lanes, ~*warp.source<LaneMask>(op->slots[1]));
  return op + 1;
}

template <class T>
T shift_right(T a, uint32_t amount) {
  using Wide = Stored<T>;
  const Wide shifted = static_cast<Wide>(a) >> static_cast<RawBits<T>>(std::min(amount, kBitsOf<Wide> - 1));
  return static_cast<T>(std::is_signed_v<T> || amount < kBitsOf<Wide> ? shifted : 0);
}

template <class T>
uint32_t find_top_bit(T a, bool as_shift_amount) {
  const auto bits = static_cast<std::make_unsigned_t<T>>(std::cmp_less(a, 0) ? ~a : a);
  if (bits == 0) return kNotFound;
  return as_shift_amount ? std::countl_zero(bits) : std::bit_width(bits) - 1;
}

uint32_t find_nth_set_bit(uint32_t mask, uint32_t base, int32_t offset) {
  if (offset == 0) return base < 32 && (mask >> base & 1) ? base : kNotFound;
  int64_t left = std::abs(int64_t{offset});
  for (uint32_t position = base; position < 32; position += offset > 0 ? 1 : -1) {
    if ((mask >> position & 1) && --left == 0) return position;
  }
  return kNotFound;
}

// Swaps neighbouring bits, then pairs, then nibbles and so on.
template <class T>
T reverse_bits(T a) {
#pragma GCC unroll 6
  for (unsigned width = 1; width < kBitsOf<T>; width *= 2) {
    const T lower = ~T{0} / ((T{1} << width) + 1);
    a = ((a & lower) << width) | (a >> width & lower);
  }
  return a;
}

template <class T>
T shift_left(T a, uint32_t amount) {
  return amount < kBitsOf<T> ? a << static_cast<T>(amount) : 0;
}

// A position or a length of bfe or bfi. The manual takes its low 8 bits, but for 64-bit values a card takes
// them all.
template <class T>
uint32_t field_count(uint32_t operand) {
  return sizeof(T) == 8 ? std::min(operand, 64U) : operand & 0xff;
}

template <class T>
T extract_field(T a, uint32_t position, uint32_t length) {
  using Bits = RawBits<T>;
  position = field_count<T>(position);
  length = field_count<T>(length);
  const Bits outside = shift_left(~Bits{0}, length);
  const auto shifted = static_cast<Bits>(shift_right(a, position));
  const bool negative =
      std::is_signed_v<T> && length != 0 && (shift_right(a, position + length - 1) & 1) != 0;
  return static_cast<T>(negative ? shifted | outside : shifted & ~outside);
}

template <class T>
T insert_field(T field, T into, uint32_t position, uint32_t length) {
  position = field_count<T>(position);
  const T mask = shift_left<T>(~shift_left(~T{0}, field_count<T>(length)), position);
  return (into & ~mask) | (shift_left(field, position) & mask);
}

uint32_t limited(const Instruction& instruction, uint32_t count) {
  return instruction.has(Modifier::Clamp) ? std::min(count, 32U) : count & 31;
}

uint32_t look_up(uint32_t a, uint32_t b, uint32_t c, uint32_t table) {
  uint32_t result = 0;
#pragma GCC unroll 8
  for (unsigned row = 0; row < 8; ++row) {
    result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c) & (0 - (table >> row & 1));
  }
  return result;
}

uint32_t permute(uint32_t a, uint32_t b, uint32_t selectors) {
  uint32_t result = 0;
#pragma GCC unroll 4
  for (unsigned i = 0; i < 4; ++i) {
    const uint32_t selector = selectors >> (4 * i);
    const uint32_t byte = (selector & 4 ? b : a) >> (8 * (selector & 3)) & 0xff;
    result |= (selector & 8 ? (byte >> 7) * 0xff : byte) << (8 * i);
  }
  return result;
}

// The manual's table of modes, as generic selectors.
uint32_t selectors_for_mode(const Instruction& prmt, uint32_t control) {
  using Table = std::array<uint32_t, 4>;
  Table table = {0x1010, 0x3232, 0x1010, 0x3232};
  if (prmt.has(Modifier::F4e)) table = {0x3210, 0x4321, 0x5432, 0x6543};
  if (prmt.has(Modifier::B4e)) table = {0x5670, 0x6701, 0x7012, 0x0123};
  if (prmt.has(Modifier::Rc8)) table = {0x0000, 0x1111, 0x2222, 0x3333};
  if (prmt.has(Modifier::Ecl)) table = {0x3210, 0x3211, 0x3222, 0x3333};
  if (prmt.has(Modifier::Ecr)) table = {0x0000, 0x1110, 0x2210, 0x3210};
  return table[control & 3];
}

template <bool kLeft, bool kClamp>
Handler funnel_shift(SimdLevel simd) {
  return vectorized(simd, [](uint32_t low, uint32_t high, uint32_t amount) {
    const uint32_t n = kClamp ? std::min(amount, 32U) : amount & 31;
    return kLeft ? shift_left(high, n) | shift_right(low, 32 - n)
                 : shift_left(high, 32 - n) | shift_right(low, n);
  });
}

Handler select_predicate_logic(Opcode opcode) {
  switch (opcode) {
    case Opcode::And: return combine_predicates<std::bit_and<>>;
    case Opcode::Or: return combine_predicates<std::bit_or<>>;
    case Opcode::Xor: return combine_predicates<std::bit_xor<>>;
    case Opcode::Not: return negate_predicate;
    default: return nullptr;
  }
}

Handler select_32_bit(const Instruction& instruction, SimdLevel simd) {
  using U = uint32_t;
  switch (instruction.opcode) {
    case Opcode::Lop3:
      return vectorized(simd, [](U a, U b, U c, U table) { return look_up(a, b, c, table); });
    case Opcode::Shf:
      if (instruction.has(Modifier::Left)) {
        return instruction.has(Modifier::Clamp) ? funnel_shift<true, true>(simd)
                                                : funnel_shift<true, false>(simd);
      }
      return instruction.has(Modifier::Clamp) ? funnel_shift<false, true>(simd)
                                              : funnel_shift<false, false>(simd);
    case Opcode::Prmt:
      if (instruction.modifiers == ir::Modifiers{})
        return vectorized(simd, [](U a, U b, U c) { return permute(a, b, c); });
      return per_lane(
          [](const Instruction& prmt, U a, U b, U c) { return permute(a, b, selectors_for_mode(prmt, c)); });
    case Opcode::Fns:
      return per_lane([](const Instruction&, U mask, U base, int32_t offset) {
        return find_nth_set_bit(mask, base, offset);
      });
    case Opcode::Szext:
      return per_lane([](const Instruction& szext, U a, U width) -> U {
        if (szext.type == Type::U32) return extract_field(a, 0, limited(szext, width));
        return extract_field(static_cast<int32_t>(a), 0, limited(szext, width));
      });
    case Opcode::Bmsk:
      return per_lane([](const Instruction& bmsk, U position, U width) {
        return static_cast<U>(low_bits(limited(bmsk, width)) << limited(bmsk, position));
      });
    default: return nullptr;
  }
}

template <class T>
Handler select_untyped(Opcode opcode, SimdLevel simd) {
  switch (opcode) {
    case Opcode::And: return vectorized(simd, [](T a, T b) -> T { return a & b; });
    case Opcode::Or: return vectorized(simd, [](T a, T b) -> T { return a | b; });
    case Opcode::Xor: return vectorized(simd, [](T a, T b) -> T { return a ^ b; });
    case Opcode::Not: return vectorized(simd, [](T a) -> T { return ~a; });
    case Opcode::Shl: return vectorized(simd, [](T a, uint32_t amount) { return shift_left(a, amount); });
    case Opcode::Popc: return vectorized(simd, [](T a) -> uint32_t { return std::popcount(a); });
    case Opcode::Clz: return vectorized(simd, [](T a) -> uint32_t { return std::countl_zero(a); });
    case Opcode::Brev: return vectorized(simd, [](T a) { return reverse_bits(a); });
    case Opcode::Bfi:
      return vectorized(simd, [](T a, T b, uint32_t position, uint32_t length) {
        return insert_field(a, b, position, length);
      });
    default: return nullptr;
  }
}

template <class T>
Handler select_typed(Opcode opcode, SimdLevel simd) {
  if (opcode == Opcode::Shr)
    return vectorized(simd, [](T a, uint32_t amount) { return shift_right(a, amount); });
  if (opcode == Opcode::Cnot) return per_lane([](const Instruction&, T a) -> T { return a == 0; });
  if constexpr (sizeof(T) >= 4) {
    if (opcode == Opcode::Bfe) {
      return vectorized(
          simd, [](T a, uint32_t position, uint32_t length) { return extract_field(a, position, length); });
    }
    if (opcode == Opcode::Bfind) {
      return per_lane(
          [](const Instruction& bfind, T a) { return find_top_bit(a, bfind.has(Modifier::ShiftAmt)); });
    }
  }
  return nullptr;
}

}  // namespace

Handler select_bitwise(const Instruction& instruction, SimdLevel simd) {
  const Opcode opcode = instruction.opcode;
  if (instruction.type == Type::Pred) return select_predicate_logic(opcode);
  if (const Handler handler = select_32_bit(instruction, simd)) return handler;
  if (const Handler handler =
          with_raw_bits(instruction.type, [&]<class T>() { return select_untyped<T>(opcode, simd); })) {
    return handler;
  }
  return with_integer(instruction.type, [&]<class T>() { return select_typed<T>(opcode, simd); });
}

}  // namespace softwarp::exec
