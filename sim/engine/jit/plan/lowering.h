// What compiled code does with each kind of instruction.
#pragma once

#include <cstdint>

#include "sim/ir/instruction.h"
#include "support/host/simd.h"

namespace softwarp::jit {

enum class Lowering : uint8_t {
  Skip,
  Compute,     // vector or scalar code of its own
  Special,     // reads a special register
  Access,      // a plain load or store
  Collective,  // needs all its members present
  Handler,     // calls the interpreter's
  Jump,        // a branch, a return or an exit
  Call,        // stops, to go on when the runner has made the call
  Barrier,     // stops, to go on when the block says so
  Deoptimize,  // hands the warp to the interpreter
};

inline bool ends_segment(Lowering lowering) {
  return is_one_of(lowering, {Lowering::Jump, Lowering::Call, Lowering::Barrier, Lowering::Deoptimize});
}

Lowering lowering_of(const ir::Instruction& instruction, SimdLevel simd);
inline bool always_exits(const ir::Instruction& instruction) {
  return instruction.opcode == ir::Opcode::Exit && !instruction.is_guarded();
}
// False if executing it twice is as good as once.
bool has_side_effect(const ir::Instruction& instruction);

}  // namespace softwarp::jit
