// Looks an arithmetic instruction up in its generation's table of expansions.
#pragma once

#include "sim/device/generation.h"
#include "sim/ir/instruction.h"

namespace softwarp::timing {

// The ALU of each machine instruction that it becomes. `absorbs_product` is for an addition that ptxas fuses
// with the multiplication before it.
const std::vector<device::Alu>& expansion_of(const ir::Instruction& instruction, bool absorbs_product,
                                             const device::Generation& generation);

// Throws InputError if the table names an opcode or a condition that does not exist.
void check_expansions(const device::Generation& generation);

}  // namespace softwarp::timing
