#include "sim/engine/jit/emit/registers.h"

#include "sim/engine/jit/state.h"
#include "sim/semantics/arithmetic/float_rules.h"
#include "support/bits.h"

namespace softwarp::jit {
namespace {

using Kind = ir::Operand::Kind;

Value canonical(const Value& bits) {
  const Value real = bits.as_real();
  const auto nan = std::bit_cast<uint32_t>(semantics::canonical_nan<float>());
  return real.compare("uno", real).choose(bits.like(nan), bits);
}

}  // namespace

void Registers::begin_segment(Value mask, bool has_waiting_lanes) {
  mask_ = std::move(mask);
  has_waiting_lanes_ = has_waiting_lanes;
  if (plan_.is_scalar) own_lane_ = lowest_bit(mask_);
  held_.clear();
}

Values Registers::reload(uint32_t reg) const {
  const RegisterPlan& own = plan_.registers[reg];
  const ir::RegisterClass kind = plan_.function().registers[reg];
  if (own.parameter != kNowhere)
    return {block_.load_fixed(offsetof(CompiledBlock, parameters), kPointer)
                .load_fixed(own.parameter, {bits_of(kind)})};
  if (own.uniformity.is_affine()) {
    Values parts;
    for (unsigned group = 0; group < own.uniformity.groups(); ++group)
      parts.push_back(state_.at(own.spill_slot + (8 * group)).load({bits_of(kind)}));
    return parts;
  }
  const Value spill_slot = state_.at(own.spill_slot);
  return {kind == ir::RegisterClass::Predicate ? spill_slot.load(kWord).as_flags()
                                               : spill_slot.load({bits_of(kind), kLanes})};
}

const Values& Registers::parts_of(uint32_t reg) {
  Held& held = held_[reg];
  if (held.parts.empty()) held.parts = reload(reg);
  return held.parts;
}

Value Registers::spread(const Uniformity& uniformity, const Values& parts, unsigned lane) const {
  if (lane != kWholeWarp) return parts[lane / uniformity.width] + uniformity.step(lane);
  Values groups;
  for (const Value& part : parts) groups.push_back(part.splat(uniformity.width));
  Value firsts = concatenate(groups);
  if (uniformity.flat_width() == uniformity.width) return firsts;
  return firsts +
         state_.builder->constants(firsts.type, [&](unsigned each) { return uniformity.step(each); });
}

Value Registers::read(const ir::Operand& operand, unsigned lane, bool takes_any_nan) {
  const Uniformity uniformity = plan_.uniformity_of(operand);
  if (operand.is(Kind::Register) && plan_.registers[operand.index].has_loose_nan && !takes_any_nan)
    return canonical(read(operand, lane, true));
  if (!uniformity.is_affine()) return parts_of(operand.index)[0];
  const bool is_flag = operand.type == ir::Type::Pred;
  if (is_flag && lane == kWholeWarp && !uniformity.is_constant() &&
      uniformity.flat_width() == uniformity.width) {
    Value mask = mask_.like(0);
    for (unsigned first = 0; first < kLanes; first += uniformity.width)
      mask = mask | (read(operand, first).resized(kLanes, true) & (low_bits(uniformity.width) << first));
    return mask.as_flags();
  }
  Value value;
  if (!uniformity.is_constant()) {
    value = spread(uniformity,
                   operand.is(Kind::Register) ? parts_of(operand.index) : Values{address_of(operand)}, lane);
  } else if (lane == kWholeWarp) {
    value = state_.builder->constants({uniformity.bits, kLanes},
                                      [&](unsigned each) { return uniformity.pattern[each]; });
  } else {
    value = state_.builder->constant({uniformity.bits}, uniformity.pattern[lane]);
  }
  return is_flag ? value.compare("ne", 0) : value;
}

std::vector<unsigned> Registers::lanes_held(uint32_t reg) const {
  const RegisterPlan& own = plan_.registers[reg];
  if (own.uniformity.is_constant() || own.parameter != kNowhere) return {};
  if (!own.uniformity.is_affine()) return {kWholeWarp};
  std::vector<unsigned> firsts;
  for (unsigned lane = 0; lane < kLanes; lane += own.uniformity.width) firsts.push_back(lane);
  return firsts;
}

void Registers::write(const ir::Instruction& instruction, size_t dest, const Result& result,
                      bool gives_any_nan) {
  const ir::Operand& operand = instruction.dests[dest];
  if (!operand.is(Kind::Register)) return;
  const RegisterPlan& own = plan_.registers[operand.index];
  if (own.uniformity.is_constant() || own.parameter != kNowhere) return;
  const auto finished = [&](unsigned lane) {
    Value value = result(lane);
    if (lane != kWholeWarp && value.type.count != 0) value = value.element(own_lane_);
    return gives_any_nan && !own.has_loose_nan ? canonical(value) : value;
  };

  Values parts;
  for (const unsigned lane : lanes_held(operand.index))
    parts.push_back(lane == kWholeWarp ? finished(lane) : finished(lane).resized(own.uniformity.bits));
  if (instruction.is_guarded() && (own.spill_slot != kNowhere || held_.contains(operand.index))) {
    const Value written = own.uniformity.is_affine() ? passes(instruction) : lanes_of(instruction).as_flags();
    for (size_t i = 0; i < parts.size(); ++i) parts[i] = written.choose(parts[i], parts_of(operand.index)[i]);
  }
  held_[operand.index] = {std::move(parts), true};
}

Value Registers::passes(const ir::Instruction& instruction) {
  const Value guard = read(instruction.guard, 0);
  return instruction.guard.negated ? ~guard : guard;
}

Value Registers::lanes_of(const ir::Instruction& instruction) {
  if (!instruction.is_guarded()) return mask_;
  const Uniformity uniformity = plan_.uniformity_of(instruction.guard);
  const Value passing = uniformity.is_uniform() ? read(instruction.guard, 0).resized(kLanes, true)
                                                : read(instruction.guard, kWholeWarp).as_mask();
  return mask_ & (instruction.guard.negated ? ~passing : passing);
}

void Registers::spill(const std::vector<uint32_t>& live) {
  for (auto& [reg, held] : held_) {
    if (!held.is_dirty || !std::ranges::binary_search(live, reg)) continue;
    held.is_dirty = false;
    const RegisterPlan& own = plan_.registers[reg];
    const bool blends = own.is_blended && has_waiting_lanes_;
    for (size_t group = 0; group < held.parts.size(); ++group) {
      const Value spill_slot = state_.at(own.spill_slot + (8 * static_cast<int64_t>(group)));
      const Value& value = held.parts[group];
      if (value.type.bits != 1) {
        blends ? spill_slot.blend(value, mask_.as_flags()) : spill_slot.store(value);
      } else {
        spill_slot.store(blends ? (value.as_mask() & mask_) | (spill_slot.load(kWord) & ~mask_)
                                : value.as_mask());
      }
    }
  }
}

}  // namespace softwarp::jit
