#include "sim/semantics/definitions/integer.h"
#include "sim/engine/interpreter/arithmetic/defined.h"
#include "sim/semantics/definitions/bitwise.h"
#include "sim/semantics/definitions/comparison.h"

namespace softwarp::engine {

Handler select_integer(const Instruction& instruction, SimdLevel simd) {
  return apply_definition<Plain, ir::Unit::Integer>(instruction, Interpreter{simd});
}

}  // namespace softwarp::engine
