// A function's registers while one segment runs: reloaded from their spill slots when first read, and spilled
// at checkpoints and at the segment's end.
#pragma once

#include <map>

#include "sim/engine/jit/emit/builder.h"
#include "sim/engine/jit/plan/plan.h"

namespace softwarp::jit {

// In place of a lane's number: all of them, as a vector.
constexpr unsigned kWholeWarp = kLanes;

// Values are integers of their register class's width, or truth values.
class Registers {
 public:
  using Result = std::function<Value(unsigned lane)>;

  Registers(const Plan& plan, Value block_state, Value warp_state)
      : plan_(plan), block_(std::move(block_state)), state_(std::move(warp_state)) {}

  void begin_segment(Value mask, bool has_waiting_lanes);
  // The one that scalar code runs, in 64 bits.
  const Value& own_lane() const { return own_lane_; }
  // Only an affine operand can be read in a single lane. With `takes_any_nan`, a float's NaN may have any
  // bits.
  Value read(const ir::Operand& operand, unsigned lane, bool takes_any_nan = false);
  // One lane of each group, or kWholeWarp if the register is varying, or none if its value is known.
  std::vector<unsigned> lanes_held(uint32_t reg) const;
  // Asks `result` for those lanes. With `gives_any_nan`, its NaNs are not yet canonical. In scalar code it
  // may give a whole vector.
  void write(const ir::Instruction& instruction, size_t dest, const Result& result,
             bool gives_any_nan = false);
  // The segment's lanes that pass the instruction's guard, as a mask.
  Value lanes_of(const ir::Instruction& instruction);
  // For a uniform guard.
  Value passes(const ir::Instruction& instruction);
  void spill(const std::vector<uint32_t>& live);

  // For a symbol, whose address is among the program's constants.
  std::function<Value(const ir::Operand&)> address_of;

 private:
  struct Held {
    Values parts;  // one vector, or a scalar for each group
    bool is_dirty = false;
  };

  const Values& parts_of(uint32_t reg);
  Values reload(uint32_t reg) const;
  Value spread(const Uniformity& uniformity, const Values& parts, unsigned lane) const;

  const Plan& plan_;
  Value block_, state_, mask_, own_lane_;
  bool has_waiting_lanes_ = false;
  std::map<uint32_t, Held> held_;
};

}  // namespace softwarp::jit
