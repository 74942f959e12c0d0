// Comparison and selection: PTX ISA 9.7.6, in the plain forms that the legalize pass leaves.
#include "sim/engine/interpreter/handlers.h"
#include "sim/engine/interpreter/lanes.h"
#include "sim/semantics/arithmetic/float_rules.h"

namespace softwarp::engine {
namespace {

template <class T, bool kFlush = false>
Handler select_setp(const Instruction& setp, SimdLevel simd) {
  const auto of = [&]<class Relation>(Relation) {
    if constexpr (kFlush) {
      return vectorized(simd,
                        [](T a, T b) -> bool { return Relation{}(flush_subnormal(a), flush_subnormal(b)); });
    } else {
      return vectorized(simd, [](T a, T b) -> bool { return Relation{}(a, b); });
    }
  };
  if constexpr (std::is_floating_point_v<T>) {
    // C++'s != is true of a NaN, PTX's ne is not.
    if (setp.has(Modifier::Ne)) return of([](T a, T b) { return (a < b) | (a > b); });
    if (setp.has(Modifier::Equ)) return of([](T a, T b) { return !((a < b) | (a > b)); });
    if (setp.has(Modifier::Ltu)) return of([](T a, T b) { return !(a >= b); });
    if (setp.has(Modifier::Leu)) return of([](T a, T b) { return !(a > b); });
    if (setp.has(Modifier::Gtu)) return of([](T a, T b) { return !(a <= b); });
    if (setp.has(Modifier::Geu)) return of([](T a, T b) { return !(a < b); });
    if (setp.has(Modifier::Num)) return of([](T a, T b) { return !std::isunordered(a, b); });
    if (setp.has(Modifier::Unordered)) return of([](T a, T b) { return std::isunordered(a, b); });
  }
  if (setp.has(Modifier::Eq)) return of([](T a, T b) { return a == b; });
  if (setp.has(Modifier::Ne, Modifier::Neu)) return of([](T a, T b) { return a != b; });
  if (setp.has(Modifier::Lt, Modifier::Lo)) return of([](T a, T b) { return a < b; });
  if (setp.has(Modifier::Le, Modifier::Ls)) return of([](T a, T b) { return a <= b; });
  if (setp.has(Modifier::Gt, Modifier::Hi)) return of([](T a, T b) { return a > b; });
  return of([](T a, T b) { return a >= b; });
}

}  // namespace

HANDLER(Selp) {
  return with_raw_bits(instruction.type, [&]<class T>() {
    return vectorized(simd, [](T a, T b, bool condition) { return condition ? a : b; });
  });
}

HANDLER(Setp) {
  if (instruction.type == Type::F32 && instruction.has(Modifier::Ftz))
    return select_setp<float, true>(instruction, simd);
  const auto select = [&]<class T>() { return select_setp<T>(instruction, simd); };
  return ir::is_float(instruction.type) ? with_float(instruction.type, select)
                                        : with_integer(instruction.type, select);
}

}  // namespace softwarp::engine
