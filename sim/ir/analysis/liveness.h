// Where each register of a function holds a value that is still needed.
#pragma once

#include <cstdint>
#include <vector>

#include "sim/ir/analysis/control_flow.h"

namespace softwarp::ir {

struct LiveRange {
  uint32_t first = ControlFlow::kNowhere, last = 0;  // instruction indices, inclusive
  bool live_at_entry = false;                        // may be read before it is written
  bool is_read = false;
};

// One range per register. Registers whose ranges are disjoint can share storage.
std::vector<LiveRange> find_live_ranges(const Function& function, const ControlFlow& flow);

template <class Visit>
void for_each_register_read(const Instruction& instruction, Visit visit) {
  if (instruction.guard.is(Operand::Kind::Register)) visit(instruction.guard.index);
  for (const Operand& source : instruction.sources) {
    if (source.is(Operand::Kind::Register)) visit(source.index);
  }
}

template <class Visit>
void for_each_register_written(const Instruction& instruction, Visit visit) {
  for (const Operand& dest : instruction.dests) {
    if (dest.is(Operand::Kind::Register)) visit(dest.index);
  }
}

}  // namespace softwarp::ir
