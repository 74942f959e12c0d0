#include "sim/engine/interpreter/arithmetic/defined.h"
#include "sim/semantics/definitions/conversion.h"

namespace softwarp::engine {

Handler select_convert(const Instruction& instruction, SimdLevel simd) {
  return apply_definition<Plain, ir::Unit::Convert>(instruction, Interpreter{simd});
}

}  // namespace softwarp::engine
