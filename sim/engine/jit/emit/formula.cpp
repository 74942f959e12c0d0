#include "sim/engine/jit/emit/formula.h"

#include "sim/engine/jit/emit/symbolic.h"
#include "sim/semantics/definitions/bitwise.h"
#include "sim/semantics/definitions/comparison.h"
#include "sim/semantics/definitions/conversion.h"
#include "sim/semantics/definitions/floating.h"
#include "sim/semantics/definitions/integer.h"

namespace softwarp::jit {
namespace {

template <class T>
Symbolic<T> from_register(const Value& value) {
  const ValueType type = type_like<T>(value);
  return {value.resized(type.bits).convert("bitcast", type)};
}

template <class T>
Values to_registers(const Symbolic<T>& result) {
  return {result.value.as_integer().resized(
      std::is_same_v<T, bool> ? 1 : std::max(semantics::kBitsOf<T>, 32U), std::is_signed_v<T>)};
}

Values to_registers(const semantics::AnyNan<Symbolic<float>>& result) { return to_registers(result.value); }

template <class... Results>
Values to_registers(const std::tuple<Results...>& results) {
  return std::apply([](const Results&... each) { return Values{to_registers(each)[0]...}; }, results);
}

template <class Semantics, class Result, class... Inputs, size_t... kInput>
const Formula* formula_for(Result (* /*signature*/)(Symbolic<Inputs>...), std::index_sequence<kInput...>) {
  static constexpr Formula kFormula{
      [](const Values& sources) {
        return to_registers(Semantics{}(from_register<Inputs>(sources[kInput])...));
      },
      ((uint32_t{std::is_same_v<Inputs, float>} << kInput) | ...),
      std::is_same_v<Result, semantics::AnyNan<Symbolic<float>>>};
  return &kFormula;
}

struct Compiler {
  using Result = const Formula*;

  template <class Semantics>
  Result on_lanes(Semantics semantics) const {
    return []<class Results, class... Inputs>(Results (*signature)(Inputs...)) {
      return formula_for<Semantics>(signature, std::index_sequence_for<Inputs...>{});
    }(+semantics);
  }

  Result rarely(auto semantics) const { return on_lanes(semantics); }
  Result per_lane(auto /*semantics*/) const { return nullptr; }

  template <size_t kSources, class Logic>
  Result on_flags(Logic) const {
    if constexpr (kSources == 1) {
      return on_lanes([](Symbolic<bool> a) { return Logic{}(a); });
    } else {
      return on_lanes([](Symbolic<bool> a, Symbolic<bool> b) { return Logic{}(a, b); });
    }
  }
};

}  // namespace

const Formula* formula_of(const ir::Instruction& instruction) {
  using enum ir::Unit;
  return semantics::apply_definition<Symbolic, Integer, Float, Special, Convert>(instruction, Compiler{});
}

}  // namespace softwarp::jit
