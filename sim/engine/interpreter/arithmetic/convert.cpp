// Handlers for cvt: vector code for the common pairs of types, convert_bits for the rest.
#include "sim/engine/interpreter/handlers.h"
#include "sim/engine/interpreter/lanes.h"
#include "sim/semantics/arithmetic/conversion.h"
#include "sim/semantics/arithmetic/float_rules.h"
#include "sim/semantics/arithmetic/half_formats.h"

namespace softwarp::engine {
namespace {

template <class Select>
Handler with_any_integer(Type type, Select select) {
  if (ir::size_of(type) > 1) return with_integer(type, select);
  return with_type<int8_t, uint8_t>(1, ir::is_signed(type), select);
}

// Only the narrower of the two types matters, so most pairs share a handler.
Handler select_between_integers(const Instruction& cvt, SimdLevel simd) {
  const bool widens = ir::size_of(cvt.type) > ir::size_of(cvt.second_type);
  // A negative value made unsigned must not carry its sign beyond the new type.
  if (widens && ir::size_of(cvt.type) < 4 && ir::is_signed(cvt.second_type) && !ir::is_signed(cvt.type))
    return nullptr;
  return with_any_integer(widens ? cvt.second_type : cvt.type, [&]<class Narrower>() {
    if constexpr (sizeof(Narrower) < 8) {
      if (ir::size_of(cvt.type) == 8) return vectorized(simd, [](Narrower a) -> int64_t { return a; });
      if (ir::size_of(cvt.second_type) == 8)
        return vectorized(simd, [](uint64_t a) { return static_cast<Narrower>(a); });
    }
    return vectorized(simd, [](Narrower a) { return a; });
  });
}

template <class T, class Select>
Handler with_integer_rounding(const Instruction& cvt, Select select) {
  if (cvt.has(Modifier::Rni)) return select([](T a) { return std::rint(a); });
  if (cvt.has(Modifier::Rzi)) return select([](T a) { return std::trunc(a); });
  if (cvt.has(Modifier::Rmi)) return select([](T a) { return std::floor(a); });
  return cvt.has(Modifier::Rpi) ? select([](T a) { return std::ceil(a); }) : nullptr;
}

// Clamps an integral value to To's range.
template <class To, class From>
To to_integer(From value) {
  constexpr auto kLeast = static_cast<From>(std::numeric_limits<To>::min());
  constexpr auto kBeyond = static_cast<From>(uint64_t{std::numeric_limits<To>::max()} + 1);
  constexpr To kForNan = sizeof(From) == 8 ? static_cast<To>(0x80000000) : 0;
  const To inside = static_cast<To>(((value > kLeast) & (value < kBeyond)) ? value : kLeast);
  const To clamped = value >= kBeyond ? std::numeric_limits<To>::max() : inside;
  return std::isnan(value) ? kForNan : clamped;
}

template <class From>
Handler select_from_float(const Instruction& cvt, SimdLevel simd) {
  const Handler to_integral = with_integer_rounding<From>(cvt, [&]<class Round>(Round) -> Handler {
    if (cvt.type == cvt.second_type)
      return vectorized(simd, [](From a) { return unless_nan(a, Round{}(a)); });
    if (cvt.type == Type::S32)
      return vectorized(simd, [](From a) { return to_integer<int32_t>(Round{}(a)); });
    if (cvt.type == Type::U32)
      return vectorized(simd, [](From a) { return to_integer<uint32_t>(Round{}(a)); });
    return nullptr;
  });
  if (cvt.has(Modifier::Rni, Modifier::Rzi, Modifier::Rmi, Modifier::Rpi)) return to_integral;
  switch (cvt.type) {
    case Type::F16: return vectorized(simd, [](From a) { return Half::narrow(a); });
    case Type::BF16: return vectorized(simd, [](From a) { return BFloat::narrow(a); });
    // These keep a NaN's sign and the top of its payload, on a card as on the host.
    case Type::F32: return vectorized(simd, [](From a) { return static_cast<float>(a); });
    case Type::F64: return vectorized(simd, [](From a) { return static_cast<double>(a); });
    default: return nullptr;
  }
}

Handler select_common(const Instruction& cvt, SimdLevel simd) {
  const Type to = cvt.type;
  const Type from = cvt.second_type;
  if (to == Type::F32 && from == Type::F32 && cvt.modifiers == ir::Modifiers{Modifier::Sat}) {
    return vectorized(simd, [](float a) { return saturate_to_unit(a); });
  }
  if (cvt.has(Modifier::Sat, Modifier::SatFinite, Modifier::Relu, Modifier::Rz, Modifier::Rm, Modifier::Rp))
    return nullptr;
  // Flushing a subnormal does not change the integer that is nearest, or next towards zero.
  if (cvt.has(Modifier::Ftz) && !cvt.has(Modifier::Rni, Modifier::Rzi)) return nullptr;

  if (!ir::is_float(from)) {
    if (!ir::is_float(to)) return select_between_integers(cvt, simd);
    return with_float(to, [&]<class To>() {
      return with_any_integer(
          from, [&]<class From>() { return vectorized(simd, [](From a) { return static_cast<To>(a); }); });
    });
  }
  if (to == Type::F32 && !cvt.has(Modifier::Rni, Modifier::Rzi, Modifier::Rmi, Modifier::Rpi)) {
    if (from == Type::F16)
      return vectorized(simd, [](uint32_t a) { return canonical(static_cast<float>(Half::widen(a))); });
    if (from == Type::BF16) return vectorized(simd, [](uint32_t a) { return a << 16; });
  }
  return with_float(from, [&]<class From>() { return select_from_float<From>(cvt, simd); });
}

uint32_t convert_pair(const Instruction& cvt, uint32_t upper, uint32_t lower) {
  return static_cast<uint32_t>(convert_bits(cvt, upper) << (4 * ir::size_of(cvt.type)) |
                               convert_bits(cvt, lower));
}

// PTX ISA 9.7.9.22.
uint32_t saturate_and_pack(const Instruction& cvt, int32_t a, int32_t b, uint32_t rest) {
  unsigned width = 8 * ir::size_of(cvt.type);
  bool is_signed = ir::is_signed(cvt.type);
  if (cvt.has(Modifier::U2, Modifier::S2, Modifier::U4, Modifier::S4)) {
    width = cvt.has(Modifier::U2, Modifier::S2) ? 2 : 4;
    is_signed = cvt.has(Modifier::S2, Modifier::S4);
  }
  const auto field = [&](int32_t value) {
    return saturate_to_bits(value, width, is_signed) & low_bits(width);
  };
  return static_cast<uint32_t>(uint64_t{rest} << (2 * width) | field(a) << width | field(b));
}

}  // namespace

HANDLER(Cvt) {
  if (const Handler handler = select_common(instruction, simd)) return handler;
  return with_raw_bits(instruction.type, [&]<class To>() {
    return with_raw_bits(instruction.second_type, []<class From>() {
      return per_lane([](const Instruction& cvt, From a) { return static_cast<To>(convert_bits(cvt, a)); });
    });
  });
}

HANDLER(CvtPair) {
  return per_lane([](const Instruction& cvt, uint32_t a, uint32_t b) { return convert_pair(cvt, a, b); });
}

HANDLER(CvtPacked) {
  return per_lane([](const Instruction& cvt, uint32_t a) {
    return convert_pair(cvt, a >> (4 * ir::size_of(cvt.second_type)), a);
  });
}

HANDLER(CvtPack) {
  return per_lane(
      [](const Instruction& cvt, int32_t a, int32_t b) { return saturate_and_pack(cvt, a, b, 0); });
}

HANDLER(CvtPackInto) {
  return per_lane([](const Instruction& cvt, int32_t a, int32_t b, uint32_t c) {
    return saturate_and_pack(cvt, a, b, c);
  });
}

}  // namespace softwarp::engine
