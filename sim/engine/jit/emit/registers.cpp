#include "sim/engine/jit/emit/registers.h"

#include "sim/semantics/arithmetic/float_rules.h"
#include "sim/engine/jit/state.h"

namespace softwarp::jit {
namespace {

using Kind = ir::Operand::Kind;

Value canonical(const Value& bits) {
  const Value real = bits.as_real();
  const auto nan = std::bit_cast<uint32_t>(exec::canonical_nan<float>());
  return real.compare("uno", real).choose(bits.like(nan), bits);
}

}  // namespace

void Registers::begin_segment(Value mask, bool has_bystanders) {
  mask_ = std::move(mask);
  has_bystanders_ = has_bystanders;
  held_.clear();
}

Values Registers::load_home(uint32_t reg) const {
  const RegisterPlan& own = plan_.registers[reg];
  const ir::RegisterClass kind = plan_.function().registers[reg];
  if (own.parameter != kNowhere)
    return {
        block_.at(offsetof(BlockState, parameters)).load(kPointer).at(own.parameter).load({bits_of(kind)})};
  if (own.shape.is_regular()) {
    Values parts;
    for (unsigned group = 0; group < own.shape.groups(); ++group)
      parts.push_back(state_.at(own.home + (8 * group)).load({bits_of(kind)}));
    return parts;
  }
  const Value home = state_.at(own.home);
  return {kind == ir::RegisterClass::Predicate ? home.load(kWord).as_flags()
                                               : home.load({bits_of(kind), kLanes})};
}

const Values& Registers::parts_of(uint32_t reg) {
  Held& held = held_[reg];
  if (held.parts.empty()) held.parts = load_home(reg);
  return held.parts;
}

Value Registers::spread(const Shape& shape, const Values& parts, unsigned lane) const {
  if (lane != kWholeWarp) return parts[lane / shape.width] + shape.step(lane);
  Values groups;
  for (const Value& part : parts) groups.push_back(part.splat(shape.width));
  Value firsts = concatenate(groups);
  if (shape.flat_width() == shape.width) return firsts;
  return firsts + state_.builder->constants(firsts.type, [&](unsigned each) { return shape.step(each); });
}

Value Registers::read(const ir::Operand& operand, unsigned lane, ir::Type tolerated) {
  const Shape shape = plan_.shape_of(operand);
  if (!shape.is_regular()) {
    const ir::Type loose = plan_.registers[operand.index].loose_nan;
    const Value& value = parts_of(operand.index)[0];
    return loose == ir::Type::None || loose == tolerated ? value : canonical(value);
  }
  Value value;
  if (!shape.is_constant()) {
    value = spread(shape, operand.is(Kind::Register) ? parts_of(operand.index) : Values{address_of(operand)},
                   lane);
  } else if (lane == kWholeWarp) {
    value =
        state_.builder->constants({shape.bits, kLanes}, [&](unsigned each) { return shape.pattern[each]; });
  } else {
    value = state_.builder->constant({shape.bits}, shape.pattern[lane]);
  }
  return operand.type == ir::Type::Pred ? value.compare("ne", 0) : value;
}

void Registers::write(const ir::Instruction& instruction, size_t dest, const Result& result,
                      ir::Type loose_nan) {
  const ir::Operand& operand = instruction.dests[dest];
  if (!operand.is(Kind::Register)) return;
  const RegisterPlan& own = plan_.registers[operand.index];
  if (own.shape.is_constant() || own.parameter != kNowhere) return;
  const auto finished = [&](unsigned lane) {
    const Value value = result(lane);
    return loose_nan == ir::Type::None || loose_nan == own.loose_nan ? value : canonical(value);
  };

  Values parts;
  if (own.shape.is_regular()) {
    for (unsigned lane = 0; lane < kLanes; lane += own.shape.width)
      parts.push_back(finished(lane).resized(own.shape.bits));
  } else {
    parts = {finished(kWholeWarp)};
    if (instruction.is_guarded() && (own.home != kNowhere || held_.contains(operand.index)))
      parts[0] = lanes_of(instruction).as_flags().choose(parts[0], parts_of(operand.index)[0]);
  }
  held_[operand.index] = {std::move(parts), true};
}

Value Registers::lanes_of(const ir::Instruction& instruction) {
  if (!instruction.is_guarded()) return mask_;
  const Shape shape = plan_.shape_of(instruction.guard);
  const Value passing = shape.is_uniform() ? read(instruction.guard, 0).resized(kLanes, true)
                                           : read(instruction.guard, kWholeWarp).as_mask();
  return mask_ & (instruction.guard.negated ? ~passing : passing);
}

void Registers::send_home(const std::vector<uint32_t>& live) {
  for (auto& [reg, held] : held_) {
    if (!held.is_dirty || !std::ranges::binary_search(live, reg)) continue;
    held.is_dirty = false;
    const RegisterPlan& own = plan_.registers[reg];
    const bool blends = own.is_blended && has_bystanders_;
    for (size_t group = 0; group < held.parts.size(); ++group) {
      const Value home = state_.at(own.home + (8 * static_cast<int64_t>(group)));
      const Value& value = held.parts[group];
      if (value.type.bits != 1) {
        home.store(blends ? mask_.as_flags().choose(value, home.load(value.type)) : value);
      } else {
        home.store(blends ? (value.as_mask() & mask_) | (home.load(kWord) & ~mask_) : value.as_mask());
      }
    }
  }
}

}  // namespace softwarp::jit
