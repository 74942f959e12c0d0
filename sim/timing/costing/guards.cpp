#include "sim/timing/costing/guards.h"

#include <set>

#include "sim/ir/analysis/liveness.h"
#include "sim/timing/costing/folding.h"

namespace softwarp::timing {
namespace {

using ir::Opcode;

bool is_global_load(const ir::Instruction& instruction) {
  return ir::is_load(instruction.opcode) && instruction.space == ir::Space::Global &&
         !is_ordered(instruction);
}

// Segments whose loads are under way together.
class Batch {
 public:
  explicit Batch(std::vector<Overlap>& overlaps) : overlaps_(overlaps) {}

  // Whether the instruction has to know what one of those loads gives.
  bool is_held_up(const ir::Instruction& instruction) const {
    const ir::Unit unit = ir::unit_of(instruction.opcode);
    if (unit == ir::Unit::Sync) return true;
    return (unit == ir::Unit::Control || is_global_load(instruction)) && reads_result(instruction);
  }

  void add(const ir::Instruction& instruction, uint32_t segment, bool is_guarded) {
    const bool joins = is_guarded && is_global_load(instruction);
    if (joins) segments_.insert(segment);
    if (joins || reads_result(instruction))
      ir::for_each_register_written(instruction, [&](uint32_t reg) { results_.insert(reg); });
  }

  int64_t size() const { return std::ssize(segments_); }

  void close_before(uint32_t segment) {
    segments_.erase(segment);
    if (segments_.size() > 1) {
      for (const uint32_t each : segments_) overlaps_[each].defers = true;
      overlaps_[segment].collects = true;
    }
    segments_.clear();
    results_.clear();
  }

 private:
  bool reads_result(const ir::Instruction& instruction) const {
    bool reads = false;
    ir::for_each_register_read(instruction, [&](uint32_t reg) { reads |= results_.contains(reg); });
    return reads;
  }

  std::vector<Overlap>& overlaps_;
  std::set<uint32_t> segments_, results_;
};

}  // namespace

bool becomes_guard(const ir::Function& function, uint32_t index, const device::CompilerHabits& compiler) {
  const ir::Instruction& instruction = function.code[index];
  return instruction.opcode == Opcode::Branch &&
         instruction.sources[0].index - index - 1 <= compiler.longest_guarded_jump;
}

std::vector<Overlap> find_overlaps(const ir::Function& function, const std::vector<uint32_t>& segment_of,
                                   const device::CompilerHabits& compiler) {
  std::vector<Overlap> overlaps(segment_of.back() + 1);
  Batch batch(overlaps);
  uint32_t guarded_until = 0;
  for (uint32_t i = 0; i < function.code.size(); ++i) {
    const ir::Instruction& instruction = function.code[i];
    const bool is_guard = becomes_guard(function, i, compiler);
    const bool leaves = ir::unit_of(instruction.opcode) == ir::Unit::Control && !is_guard;
    if (leaves || batch.is_held_up(instruction) ||
        (i >= guarded_until && batch.size() == compiler.guarded_loads_in_flight))
      batch.close_before(segment_of[i]);
    batch.add(instruction, segment_of[i], i < guarded_until);
    if (is_guard) guarded_until = std::max(guarded_until, instruction.sources[0].index);
  }
  return overlaps;
}

}  // namespace softwarp::timing
