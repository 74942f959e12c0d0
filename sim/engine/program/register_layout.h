// Assigns a function's virtual registers to rows.
#pragma once

#include <vector>

#include "sim/engine/program/op.h"
#include "sim/ir/analysis/liveness.h"

namespace softwarp::engine {

constexpr uint32_t row_size(ir::RegisterClass kind) {
  if (kind == ir::RegisterClass::Predicate) return sizeof(LaneMask);
  return kLanes * (kind == ir::RegisterClass::Wide ? 8 : 4);
}

struct RegisterLayout {
  static constexpr Slot kSink = 0;  // takes results that nobody wants

  struct Row {
    Slot slot;
    uint32_t size;
  };

  std::vector<Slot> slots;        // by register
  std::vector<Row> to_clear;      // the rows that may be read before they are written
  uint32_t size = 0;              // of a frame's registers
  uint32_t words_per_thread = 0;  // the most 32-bit values live at once
};

// Registers that are never live together share a row, so that a block's state stays in the host's cache.
// Only registers of one class share: lanes of a diverged warp must not overlap each other's bytes.
RegisterLayout lay_out_registers(const ir::Function& function, const std::vector<ir::LiveRange>& ranges);
// Undoes that sharing, and clears every row.
void give_each_a_row(const ir::Function& function, RegisterLayout& layout);

}  // namespace softwarp::engine
