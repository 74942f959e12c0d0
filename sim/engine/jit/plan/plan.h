// Everything that is decided about a function before code is made for it. The code generator and the
// runner both follow it.
#pragma once

#include <vector>

#include "sim/engine/jit/emit/formula.h"
#include "sim/engine/jit/plan/lowering.h"
#include "sim/engine/jit/plan/schedule.h"
#include "sim/engine/jit/plan/uniformity.h"
#include "sim/engine/jit/plan/version.h"

namespace softwarp::jit {

struct RegisterPlan {
  Uniformity uniformity;
  bool is_read = false;
  // Lanes that wait elsewhere may still need their value, so writes go under the mask.
  bool is_blended = false;
  // It holds floats, and any NaN in it stands for the canonical one.
  bool has_loose_nan = false;
  // Its spill slot in the warp's state: a row, a mask, or 8 bytes for each group. Constants, and values that
  // are needed for a moment only, have none.
  uint32_t spill_slot = kNowhere;
  // If it only ever holds the kernel parameter at this offset, it needs no spill slot either.
  uint32_t parameter = kNowhere;
  // If it only ever holds the address of the function's frame plus this.
  std::optional<uint64_t> past_frame;
};

// Loads and stores of one size at constant offsets from one affine address, which one check covers. Or a
// single access at scattered addresses.
struct AccessSite {
  uint32_t instruction = 0;  // the first of them
  uint32_t bytes = 0;
  int64_t lowest_offset = 0, highest_offset = 0;
  bool writes = false;
  // In a loop: where the warp's state has its latest host address, from which the stride is guessed.
  uint32_t latest = kNowhere;
};

struct InstructionPlan {
  Lowering lowering = Lowering::Skip;
  uint32_t segment = kNowhere;  // none for an exit that lanes take as soon as they are bound for it
  const Formula* formula = nullptr;
  uint32_t site = kNowhere;
  // Compiled code tests some assumptions as it runs. If one fails, the interpreter goes on from the last
  // checkpoint, where all registers were in their spill slots. Nothing since then has had a side effect.
  bool is_checkpoint = false;
};

struct SegmentPlan {
  std::vector<uint32_t> live;   // the registers needed at its start, in order
  uint32_t waiting = kNowhere;  // the place of the mask of lanes that wait here
  // For a loop's end: what one round costs in fuel and in spin budget.
  int32_t length = 0, spin_cost = 0;
  // For a loop's end: the block's next warp goes round before this one does again.
  bool passes_turn = false;
  // Whether entering compiled code here gains more than moving the registers costs.
  bool is_worth_entering = false;
  // In scalar code: lanes outside it may be waiting here, so it looks whether it should stop.
  bool may_meet_others = false;
};

struct Plan : Version {
  Plan(const engine::Program& program, const Version& version);

  bool is_entry() const { return routine == 0; }
  bool is_single_thread() const { return geometry.block.count() == 1; }

  const ir::Function& function() const { return *decoded->function; }
  Uniformity uniformity_of(const ir::Operand& operand) const;
  // The registers needed before `instruction`, which may be the segment's end. In order.
  std::vector<uint32_t> live_before(uint32_t segment, uint32_t instruction) const;
  bool ends_in_call(uint32_t position) const {
    const Segment& segment = segments[position];
    return !segment.is_loop_end && !segment.deoptimizes && steps[segment.end - 1].lowering == Lowering::Call;
  }
  // In place of a segment's position: where a warp goes on that has finished, or has made a segment's call.
  uint32_t entry_when_done() const { return segments.size(); }
  uint32_t entry_after_call(uint32_t position) const { return segments.size() + 1 + position; }
  // Where the interpreter takes over from a segment that deoptimises.
  uint32_t deoptimization_point(const Segment& segment) const;
  // Whether compiled code must make sure that a source which it widens does not wrap around.
  bool checks_wrap(const ir::Instruction& instruction, unsigned source) const;
  bool is_affine_access(uint32_t instruction) const;
  // Whether compiled code looks for an access's addresses in local memory.
  bool may_be_local(const ir::Instruction& access) const;
  // For an access that is known to lie in the function's own frame: where.
  std::optional<uint32_t> place_in_frame(const ir::Instruction& access) const;
  // Whether compiled code may call the instruction's handler. A scattered access does so only for addresses
  // outside its site's range.
  bool calls_handler(uint32_t instruction) const;
  // Whether compiled code tells an observer of it first.
  bool raises_event(uint32_t instruction) const;
  // Whether it looks at its site's Waiver first.
  bool heeds_waiver(uint32_t instruction) const;
  // A shuffle in which every lane reads the same one.
  bool broadcasts(const ir::Instruction& shfl) const;
  bool is_read(const ir::Operand& operand) const {
    return operand.is(ir::Operand::Kind::Register) && registers[operand.index].is_read;
  }

  const ir::Kernel* kernel;
  const engine::Routine* decoded;

  std::vector<Segment> segments;
  std::vector<SegmentPlan> segment_plans;
  std::vector<InstructionPlan> steps;  // by instruction
  std::vector<RegisterPlan> registers;
  std::vector<AccessSite> sites;
  bool outlines_accesses = false;  // scattered ones, which are too many to compile each
  bool takes_turns = false;        // some loop passes the turn
  uint32_t header_size = 0;        // of a CompiledWarp with its masks of waiting lanes
  uint32_t state_size = 0;         // of a CompiledWarp with its spill slots
  uint32_t scratch_size = 0;       // of the rows through which handlers get their operands
};

// A load of a kernel parameter that is known to be valid.
bool reads_fixed_parameter(const ir::Kernel& kernel, const ir::Instruction& access);
uint32_t spill_slot_size(const Plan& plan, uint32_t reg);
inline bool may_be_global(const ir::Instruction& access) {
  return is_one_of(access.space, {ir::Space::Global, ir::Space::Generic});
}
// The row of a handler's operand, counting destinations first.
constexpr engine::Slot scratch_slot(size_t operand) {
  return (operand + 1) * engine::row_size(ir::RegisterClass::Wide);
}

// The passes that fill in a Plan, in their order.
void find_live_registers(Plan& plan);
void find_uniformity(Plan& plan);
void find_fixed_registers(Plan& plan);
void find_loose_nans(Plan& plan);
void find_sites_and_checkpoints(Plan& plan);
void assign_spill_slots(Plan& plan);

}  // namespace softwarp::jit
