// The operands and results of block barriers: PTX ISA 9.7.13.1. The sources are the barrier's number, the
// thread count (0 for the whole block) and, for a reduction, a predicate.
#pragma once

#include "sim/engine/grid/block.h"
#include "sim/engine/interpreter/lanes.h"

namespace softwarp::engine {

inline Arrival read_arrival(const Warp& warp, const Op* op, LaneMask lanes) {
  const bool reduces = op->instruction->opcode == Opcode::BarrierReduce;
  const Slot* sources = &op->slots[reduces ? 1 : 0];
  const unsigned lane = std::countr_zero(lanes);
  const Arrival arrival{
      .barrier = Source<uint32_t>(warp, sources[0])[lane],
      .expected_threads = Source<uint32_t>(warp, sources[1])[lane],
      .waits = !op->instruction->has(Modifier::Arrive),
      .threads = reduces ? static_cast<uint32_t>(std::popcount(lanes)) : 0,
      .votes = reduces ? static_cast<uint32_t>(std::popcount(*warp.source<LaneMask>(sources[2]) & lanes)) : 0,
  };
  if (arrival.barrier >= Block::kBarriers) {
    raise(Fault::Kind::IllegalInstruction, warp, op, lane, "a block's barriers are numbered 0 to 15");
  }
  return arrival;
}

inline void write_barrier_result(Warp& warp, const Op* op, LaneMask lanes, uint32_t votes, uint32_t threads) {
  const ir::Instruction& barrier = *op->instruction;
  if (barrier.opcode != Opcode::BarrierReduce) return;
  if (barrier.has(Modifier::Popc)) {
    write_row(warp, op->slots[0], lanes, [=](unsigned) { return votes; });
  } else {
    const bool outcome = barrier.has(Modifier::And) ? votes == threads : votes != 0;
    write_predicate(warp, op->slots[0], lanes, outcome ? kAllLanes : 0);
  }
}

}  // namespace softwarp::engine
