// The handlers of logic, shifts and bit fields: PTX ISA 9.7.1, 9.7.8 and prmt.
#include <functional>

#include "sim/engine/interpreter/handlers.h"
#include "sim/engine/interpreter/lanes.h"
#include "sim/semantics/arithmetic/bitwise.h"

namespace softwarp::engine {
namespace {

using U = uint32_t;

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

template <bool kLeft, bool kClamp>
Handler funnel_shift(SimdLevel simd) {
  return vectorized(simd, [](uint32_t low, uint32_t high, uint32_t amount) {
    const uint32_t n = kClamp ? std::min(amount, 32U) : amount & 31;
    return kLeft ? shift_left(high, n) | shift_right(low, 32 - n)
                 : shift_left(high, 32 - n) | shift_right(low, n);
  });
}

}  // namespace

HANDLER(And) {
  if (instruction.type == Type::Pred) return combine_predicates<std::bit_and<>>;
  return with_raw_bits(instruction.type,
                       [&]<class T>() { return vectorized(simd, [](T a, T b) -> T { return a & b; }); });
}

HANDLER(Or) {
  if (instruction.type == Type::Pred) return combine_predicates<std::bit_or<>>;
  return with_raw_bits(instruction.type,
                       [&]<class T>() { return vectorized(simd, [](T a, T b) -> T { return a | b; }); });
}

HANDLER(Xor) {
  if (instruction.type == Type::Pred) return combine_predicates<std::bit_xor<>>;
  return with_raw_bits(instruction.type,
                       [&]<class T>() { return vectorized(simd, [](T a, T b) -> T { return a ^ b; }); });
}

HANDLER(Not) {
  if (instruction.type == Type::Pred) return negate_predicate;
  return with_raw_bits(instruction.type,
                       [&]<class T>() { return vectorized(simd, [](T a) -> T { return ~a; }); });
}

HANDLER(Cnot) {
  return with_integer(instruction.type, []<class T>() {
    return per_lane([](const Instruction&, T a) -> T { return a == 0; });
  });
}

HANDLER(Lop3) {
  return vectorized(simd, [](U a, U b, U c, U table) { return look_up(a, b, c, table); });
}

HANDLER(Shl) {
  return with_raw_bits(instruction.type, [&]<class T>() {
    return vectorized(simd, [](T a, U amount) { return shift_left(a, amount); });
  });
}

HANDLER(Shr) {
  return with_integer(instruction.type, [&]<class T>() {
    return vectorized(simd, [](T a, U amount) { return shift_right(a, amount); });
  });
}

HANDLER(Shf) {
  const bool clamps = instruction.has(Modifier::Clamp);
  if (instruction.has(Modifier::Left))
    return clamps ? funnel_shift<true, true>(simd) : funnel_shift<true, false>(simd);
  return clamps ? funnel_shift<false, true>(simd) : funnel_shift<false, false>(simd);
}

HANDLER(Popc) {
  return with_raw_bits(instruction.type, [&]<class T>() {
    return vectorized(simd, [](T a) -> U { return std::popcount(a); });
  });
}

HANDLER(Clz) {
  return with_raw_bits(instruction.type, [&]<class T>() {
    return vectorized(simd, [](T a) -> U { return std::countl_zero(a); });
  });
}

HANDLER(Bfind) {
  return with_32_or_64_bits(instruction.type, []<class T>() {
    return per_lane(
        [](const Instruction& bfind, T a) { return find_top_bit(a, bfind.has(Modifier::ShiftAmt)); });
  });
}

HANDLER(Fns) {
  return per_lane([](const Instruction&, U mask, U base, int32_t offset) {
    return find_nth_set_bit(mask, base, offset);
  });
}

HANDLER(Brev) {
  return with_raw_bits(instruction.type,
                       [&]<class T>() { return vectorized(simd, [](T a) { return reverse_bits(a); }); });
}

HANDLER(Bfe) {
  return with_32_or_64_bits(instruction.type, [&]<class T>() {
    return vectorized(simd, [](T a, U position, U length) { return extract_field(a, position, length); });
  });
}

HANDLER(Bfi) {
  return with_raw_bits(instruction.type, [&]<class T>() {
    return vectorized(simd,
                      [](T a, T b, U position, U length) { return insert_field(a, b, position, length); });
  });
}

HANDLER(Szext) {
  return per_lane([](const Instruction& szext, U a, U width) -> U {
    if (szext.type == Type::U32) return extract_field(a, 0, limited(szext, width));
    return extract_field(static_cast<int32_t>(a), 0, limited(szext, width));
  });
}

HANDLER(Bmsk) {
  return per_lane([](const Instruction& bmsk, U position, U width) {
    return static_cast<U>(low_bits(limited(bmsk, width)) << limited(bmsk, position));
  });
}

HANDLER(Prmt) {
  if (instruction.modifiers == ir::Modifiers{})
    return vectorized(simd, [](U a, U b, U c) { return permute(a, b, c); });
  return per_lane(
      [](const Instruction& prmt, U a, U b, U c) { return permute(a, b, selectors_for_mode(prmt, c)); });
}

}  // namespace softwarp::engine
