#include "sim/timing/costing/alignment.h"

#include <algorithm>
#include <bit>

#include "sim/ir/analysis/liveness.h"

namespace softwarp::timing {

using ir::Opcode;
using Kind = ir::Operand::Kind;

unsigned Alignments::LowBits::zeros() const { return std::min<unsigned>(count, std::countr_zero(value)); }

// A register has one answer for the whole function, which every write must agree with. Answers only get
// weaker, and a few rounds settle nested loops.
Alignments::Alignments(const ir::Kernel& kernel, const ir::Function& function)
    : kernel_(kernel), registers_(function.registers.size()) {
  constexpr int kMostRounds = 16;
  bool has_changed = true;
  for (int round = 0; has_changed && round < kMostRounds; ++round) {
    has_changed = false;
    for (const ir::Instruction& instruction : function.code) has_changed |= learn(instruction);
  }
}

bool Alignments::is_aligned(const ir::Operand& base, int64_t offset, unsigned bytes) const {
  const LowBits bits = bits_of(base);
  return 1U << bits.count >= bytes && (bits.value + offset) % bytes == 0;
}

Alignments::LowBits Alignments::bits_of(const ir::Operand& operand) const {
  if (operand.is(Kind::Register)) return registers_[operand.index].value_or(LowBits{});
  if (operand.is(Kind::Immediate)) return {kBits, operand.value};
  if (operand.is(Kind::Symbol) && kernel_.symbols[operand.index].kind == ir::Symbol::Kind::Known)
    return {kBits, kernel_.symbols[operand.index].value + operand.value};
  return {};
}

Alignments::LowBits Alignments::result_of(const ir::Instruction& instruction) const {
  const auto source = [&](size_t i) { return bits_of(instruction.sources[i]); };
  const auto sum = [](LowBits a, LowBits b) {
    return LowBits{std::min(a.count, b.count), a.value + b.value};
  };
  const auto product = [](LowBits a, LowBits b) {
    return LowBits{std::min({a.count + b.zeros(), b.count + a.zeros(), kBits}), a.value * b.value};
  };
  switch (instruction.opcode) {
    case Opcode::Mov: return source(0);
    case Opcode::Cvt:
      return ir::is_float(instruction.type) || ir::is_float(instruction.second_type) ? LowBits{} : source(0);
    case Opcode::Add: return sum(source(0), source(1));
    case Opcode::Sub: return sum(source(0), {source(1).count, -source(1).value});
    case Opcode::MulLo:
    case Opcode::MulWide: return product(source(0), source(1));
    case Opcode::MadLo:
    case Opcode::MadWide: return sum(product(source(0), source(1)), source(2));
    case Opcode::Shl:
      if (!instruction.sources[1].is(Kind::Immediate)) return {source(0).zeros(), 0};
      return product(source(0),
                     {kBits, uint64_t{1} << std::min<uint64_t>(instruction.sources[1].value, kBits)});
    case Opcode::And:
      return {std::max({std::min(source(0).count, source(1).count), source(0).zeros(), source(1).zeros()}),
              source(0).value & source(1).value};
    case Opcode::Or: return {std::min(source(0).count, source(1).count), source(0).value | source(1).value};
    case Opcode::Xor: return {std::min(source(0).count, source(1).count), source(0).value ^ source(1).value};
    case Opcode::Selp: return {std::min(source(0).zeros(), source(1).zeros()), 0};
    default: return {};
  }
}

bool Alignments::learn(const ir::Instruction& instruction) {
  const LowBits result = result_of(instruction);
  bool has_changed = false;
  ir::for_each_register_written(instruction, [&](uint32_t reg) {
    std::optional<LowBits>& known = registers_[reg];
    const unsigned count =
        known ? std::min<unsigned>({known->count, result.count,
                                    static_cast<unsigned>(std::countr_zero(known->value ^ result.value))})
              : result.count;
    has_changed |= !known || count != known->count;
    known = {count, result.value};
  });
  return has_changed;
}

}  // namespace softwarp::timing
