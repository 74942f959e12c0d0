// Picks the handler that executes an instruction. Each family of instructions has its own file.
#pragma once

#include "sim/engine/program/op.h"
#include "support/host/simd.h"

namespace softwarp::exec {

// Fills in the handlers of an Op that has its instruction.
void select_handlers(Op& op, SimdLevel simd);

// True if executing it changes nothing, though tools and the timing model still see it.
bool has_no_effect(ir::Opcode opcode);

// Each returns null for an instruction of another family.
Handler select_integer(const ir::Instruction& instruction, SimdLevel simd);
Handler select_bitwise(const ir::Instruction& instruction, SimdLevel simd);
Handler select_float(const ir::Instruction& instruction, SimdLevel simd);
Handler select_half(const ir::Instruction& instruction, SimdLevel simd);
Handler select_compare(const ir::Instruction& instruction, SimdLevel simd);
Handler select_convert(const ir::Instruction& instruction, SimdLevel simd);
Handler select_move(const ir::Instruction& instruction, SimdLevel simd);
Handler select_load_store(const ir::Instruction& instruction, SimdLevel simd);
Handler select_atomic(const ir::Instruction& instruction, SimdLevel simd);
Handler select_collective(const ir::Instruction& instruction, SimdLevel simd);
Handler select_control(const ir::Instruction& instruction, SimdLevel simd);
Handler select_stack(const ir::Instruction& instruction, SimdLevel simd);
Handler select_video(const ir::Instruction& instruction, SimdLevel simd);
Handler select_texture(const ir::Instruction& instruction, SimdLevel simd);
Handler select_surface(const ir::Instruction& instruction, SimdLevel simd);
Handler select_product(const ir::Instruction& instruction, SimdLevel simd);
Handler select_matrix_transfer(const ir::Instruction& instruction, SimdLevel simd);
Handler select_copy(const ir::Instruction& instruction, SimdLevel simd);
Handler select_mbarrier(const ir::Instruction& instruction, SimdLevel simd);
Handler select_cluster(const ir::Instruction& instruction, SimdLevel simd);

// Nothing if it can be executed.
std::optional<std::string> why_unsupported(const ir::Instruction& instruction);

// The wrapper that sets the host's rounding mode for a floating-point instruction, if it needs one.
Handler select_rounding(const ir::Instruction& instruction);

}  // namespace softwarp::exec
