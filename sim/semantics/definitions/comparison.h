// Comparison and selection: PTX ISA 9.7.6, in the plain forms that the legalize pass leaves.
#pragma once

#include "sim/semantics/arithmetic/float_rules.h"
#include "sim/semantics/definitions/definition.h"

namespace softwarp::semantics {

template <template <class> class Of, class T, bool kFlushes = false>
auto comparison(const Instruction& setp, const auto& engine) {
  const auto of = [&]<class Relation>(Relation) {
    return engine.on_lanes([](Of<T> a, Of<T> b) -> Of<bool> {
      if constexpr (kFlushes) return Relation{}(flush_subnormal(a), flush_subnormal(b));
      return Relation{}(a, b);
    });
  };
  if constexpr (std::is_floating_point_v<T>) {
    // C++'s != is true of a NaN, PTX's ne is not.
    if (setp.has(Modifier::Ne)) return of([](Of<T> a, Of<T> b) { return (a < b) | (a > b); });
    if (setp.has(Modifier::Equ)) return of([](Of<T> a, Of<T> b) { return !((a < b) | (a > b)); });
    if (setp.has(Modifier::Ltu)) return of([](Of<T> a, Of<T> b) { return !(a >= b); });
    if (setp.has(Modifier::Leu)) return of([](Of<T> a, Of<T> b) { return !(a > b); });
    if (setp.has(Modifier::Gtu)) return of([](Of<T> a, Of<T> b) { return !(a <= b); });
    if (setp.has(Modifier::Geu)) return of([](Of<T> a, Of<T> b) { return !(a < b); });
    if (setp.has(Modifier::Num)) return of([](Of<T> a, Of<T> b) { return !(is_nan(a) | is_nan(b)); });
    if (setp.has(Modifier::Unordered)) return of([](Of<T> a, Of<T> b) { return is_nan(a) | is_nan(b); });
  }
  if (setp.has(Modifier::Eq)) return of([](Of<T> a, Of<T> b) { return a == b; });
  if (setp.has(Modifier::Ne, Modifier::Neu)) return of([](Of<T> a, Of<T> b) { return a != b; });
  if (setp.has(Modifier::Lt, Modifier::Lo)) return of([](Of<T> a, Of<T> b) { return a < b; });
  if (setp.has(Modifier::Le, Modifier::Ls)) return of([](Of<T> a, Of<T> b) { return a <= b; });
  if (setp.has(Modifier::Gt, Modifier::Hi)) return of([](Of<T> a, Of<T> b) { return a > b; });
  return of([](Of<T> a, Of<T> b) { return a >= b; });
}

DEFINITION(Selp) {
  return with_raw_bits(instruction.type, [&]<class T>() {
    return engine.on_lanes([](Of<T> a, Of<T> b, Of<bool> condition) { return choose(condition, a, b); });
  });
}

DEFINITION(Setp) {
  if (instruction.type == Type::F32 && instruction.has(Modifier::Ftz))
    return comparison<Of, float, true>(instruction, engine);
  const auto select = [&]<class T>() { return comparison<Of, T>(instruction, engine); };
  return ir::is_float(instruction.type) ? with_float(instruction.type, select)
                                        : with_integer(instruction.type, select);
}

}  // namespace softwarp::semantics
