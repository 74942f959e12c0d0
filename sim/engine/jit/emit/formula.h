// An arithmetic instruction's definition, in the form that writes its code.
#pragma once

#include "sim/engine/jit/emit/builder.h"
#include "sim/ir/instruction.h"

namespace softwarp::jit {

struct Formula {
  // From registers' values to registers' values.
  Values (*emit)(const Values& sources);
  uint32_t float_sources;  // a bit for each that is a float whose NaN may have any bits
  bool gives_any_nan;      // which stands for the canonical one
};

// Null if only the interpreter's handler can compute it.
const Formula* formula_of(const ir::Instruction& instruction);

}  // namespace softwarp::jit
