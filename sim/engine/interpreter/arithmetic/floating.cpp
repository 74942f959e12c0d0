#include "sim/semantics/definitions/floating.h"
#include "sim/engine/interpreter/arithmetic/defined.h"

namespace softwarp::engine {

Handler select_floating(const Instruction& instruction, SimdLevel simd) {
  return apply_definition<Plain, ir::Unit::Float, ir::Unit::Special>(instruction, Interpreter{simd});
}

}  // namespace softwarp::engine
