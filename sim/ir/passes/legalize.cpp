#include "sim/ir/passes/legalize.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace softwarp::passes {
namespace {

using ir::Instruction;
using ir::Modifier;
using ir::Opcode;
using ir::Operand;
using ir::Operation;
using ir::Type;
using Kind = Operand::Kind;

Type element_of(Type type) {
  if (type == Type::F16x2) return Type::F16;
  return type == Type::BF16x2 ? Type::BF16 : type;
}

bool is_half(Type type) { return type == Type::F16 || type == Type::BF16; }

// What `set` writes for true, in one element of its result.
uint64_t truth_in(Type type) {
  switch (element_of(type)) {
    case Type::F16: return 0x3c00;
    case Type::BF16: return 0x3f80;
    case Type::F32: return std::bit_cast<uint32_t>(1.0F);
    default: return ~uint64_t{0};
  }
}

class Legalizer {
 public:
  explicit Legalizer(ir::Function& function) : function_(function) {}

  void run() {
    std::vector<uint32_t> new_index;
    for (Instruction& instruction : std::exchange(function_.code, {})) {
      const size_t first = function_.code.size();
      new_index.push_back(first);
      location_ = instruction.location;
      const bool counted = !std::exchange(instruction.implicit, true);
      function_.code[rewrite(std::move(instruction))].implicit = !counted;
    }
    for (Instruction& instruction : function_.code) {
      for (Operand& source : instruction.sources) {
        if (source.is(Kind::Label)) source.index = new_index[source.index];
      }
    }
  }

 private:
  // Returns the index of the instruction that stands for the original.
  size_t rewrite(Instruction instruction) {
    if (instruction.opcode == Opcode::Mov && instruction.vector == 1 &&
        instruction.sources[0].is(Kind::Special))
      instruction.opcode = Opcode::ReadSpecial;
    if (instruction.opcode != Opcode::ReadSpecial) {
      for (Operand& source : instruction.sources) source = plain_source(source);
    }
    widen_address(instruction);

    // Results that need more work go through temporaries, and reach their registers last of all.
    std::vector<std::pair<Operand, Operand>> results;
    const bool is_compound = instruction.opcode == Opcode::Setp || instruction.opcode == Opcode::Lop3 ||
                             instruction.opcode == Opcode::Mov;
    const bool has_several =
        is_compound && std::ranges::count(instruction.dests, Kind::Register, &Operand::kind) > 1;
    for (Operand& dest : instruction.dests) {
      if (!has_several && !is_too_wide(dest)) continue;
      results.emplace_back(dest, function_.new_register(dest.type));
      dest = results.back().second;
    }
    if (!results.empty() && instruction.is_guarded()) {
      instruction.guard.index =
          compute({Opcode::Mov, Type::Pred}, {Operand::reg(instruction.guard.index, Type::Pred)}).index;
    }
    guard_ = instruction.guard;

    const size_t main = expand(std::move(instruction));
    for (const auto& [dest, value] : results) {
      if (is_too_wide(dest)) {
        const Type wide = ir::is_signed(dest.type) ? Type::S64 : Type::U64;
        write(dest.as(wide),
              {Opcode::Cvt, wide, ir::integer_type(ir::size_of(dest.type), ir::is_signed(dest.type))},
              {value});
      } else {
        write(dest, {Opcode::Mov, dest.type}, {value});
      }
    }
    return main;
  }

  size_t expand(Instruction instruction) {
    const std::vector<Operand>& sources = instruction.sources;
    switch (instruction.opcode) {
      case Opcode::Setp: return expand_setp(instruction);
      case Opcode::Set: return expand_set(instruction);
      case Opcode::Lop3: return expand_lop3(instruction);
      case Opcode::Slct: {
        Operation at_least{
            .opcode = Opcode::Setp, .type = instruction.second_type, .modifiers = instruction.modifiers};
        at_least.modifiers.set(Modifier::Ge);
        const Operand condition =
            compute(at_least, {sources[2], Operand::immediate(0, at_least.type)}, Type::Pred);
        return write(instruction.dests[0], {Opcode::Selp, instruction.type},
                     {sources[0], sources[1], condition});
      }
      case Opcode::Cvta: {
        const Operand window = Operand::immediate(ir::window_of(instruction.space), instruction.type);
        return write(instruction.dests[0],
                     {instruction.has(Modifier::To) ? Opcode::Sub : Opcode::Add, instruction.type},
                     {sources[0], window});
      }
      case Opcode::Mov:
        for (size_t i = 0; i < sources.size(); ++i)
          write(instruction.dests[i], {Opcode::Mov, instruction.type}, {sources[i]});
        return function_.code.size() - 1;
      default: function_.code.push_back(std::move(instruction)); return function_.code.size() - 1;
    }
  }

  size_t expand_setp(const Instruction& setp) {
    const bool packed = element_of(setp.type) != setp.type;
    const bool has_second = setp.dests.size() > 1 && !setp.dests[1].is(Kind::None);
    if (!has_second && setp.sources.size() == 2 && !is_half(element_of(setp.type))) {
      return write(setp.dests[0], setp, setp.sources);
    }
    const Operand first = compare(setp, setp.type, 0);
    if (has_second) {
      const Operand second =
          packed ? compare(setp, setp.type, 1) : compute({Opcode::Not, Type::Pred}, {first});
      write(setp.dests[1], {Opcode::Mov, Type::Pred}, {combine(setp, second)});
    }
    return write(setp.dests[0], {Opcode::Mov, Type::Pred}, {combine(setp, first)});
  }

  size_t expand_set(const Instruction& set) {
    const auto element = [&](unsigned index) {
      return compute({Opcode::Selp, Type::B32},
                     {Operand::immediate(truth_in(set.type), Type::B32), Operand::immediate(0, Type::B32),
                      combine(set, compare(set, set.second_type, index))});
    };
    if (element_of(set.second_type) == set.second_type)
      return write(set.dests[0], {Opcode::Mov, Type::B32}, {element(0)});
    return write(set.dests[0], {Opcode::Pack, Type::B32}, {element(0), element(1)});
  }

  size_t expand_lop3(const Instruction& lop3) {
    const std::vector<Operand> inputs(lop3.sources.begin(), lop3.sources.begin() + 4);
    if (!lop3.has(Modifier::And, Modifier::Or)) return write(lop3.dests[0], lop3, inputs);
    const Operand value = compute(lop3, inputs);
    const Operand nonzero = compute({.opcode = Opcode::Setp, .type = Type::B32, .modifiers = {Modifier::Ne}},
                                    {value, Operand::immediate(0, Type::B32)}, Type::Pred);
    write(lop3.dests[1], {Opcode::Mov, Type::Pred}, {combine(lop3, nonzero)});
    return write(lop3.dests[0], {Opcode::Mov, Type::B32}, {value});
  }

  // Compares one element of the instruction's first two sources. Halves are compared as floats.
  Operand compare(const Instruction& instruction, Type type, unsigned index) {
    const Type element = element_of(type);

    const auto input = [&](Operand value) {
      if (!is_half(element)) return value;
      if (index == 1) value = compute({Opcode::Shr, Type::U32}, {value, Operand::immediate(16, Type::U32)});
      if (instruction.has(Modifier::Ftz)) {
        value = compute({.opcode = Opcode::FAdd, .type = element, .modifiers = {Modifier::Ftz}},
                        {value, Operand::immediate(0, element)});
      }
      return compute({Opcode::Cvt, Type::F32, element}, {value});
    };
    return compute({.opcode = Opcode::Setp,
                    .type = is_half(element) ? Type::F32 : type,
                    .modifiers = instruction.modifiers},
                   {input(instruction.sources[0]), input(instruction.sources[1])}, Type::Pred);
  }

  // Applies the instruction's .and, .or or .xor, with its last source.
  Operand combine(const Instruction& instruction, Operand condition) {
    if (!instruction.has(Modifier::And, Modifier::Or, Modifier::Xor)) return condition;
    Opcode logic = Opcode::Xor;
    if (instruction.has(Modifier::And)) logic = Opcode::And;
    if (instruction.has(Modifier::Or)) logic = Opcode::Or;
    return compute({logic, Type::Pred}, {condition, instruction.sources.back()});
  }

  // ld, st and cvt may name a register that is wider than their type.
  bool is_too_wide(const Operand& operand) const {
    return operand.is(Kind::Register) && function_.registers[operand.index] != ir::class_of(operand.type);
  }

  Operand plain_source(Operand source) {
    if (source.is(Kind::Special)) return compute({Opcode::ReadSpecial, source.type}, {source});
    if (std::exchange(source.negated, false)) return compute({Opcode::Not, Type::Pred}, {source});
    if (is_too_wide(source))
      return compute({Opcode::Cvt, Type::U32, Type::U64}, {source.as(Type::U64)}).as(source.type);
    return source;
  }

  // Only shared memory has handlers for 32-bit addresses.
  void widen_address(Instruction& access) {
    if (ir::unit_of(access.opcode) != ir::Unit::Memory || access.sources.empty() ||
        access.space == ir::Space::Shared)
      return;
    Operand& address = access.sources[0];
    if (ir::size_of(address.type) < 8) address = compute({Opcode::Cvt, Type::U64, Type::U32}, {address});
  }

  Operand compute(const Operation& operation, std::vector<Operand> sources, Type result_type = Type::None) {
    const Operand result = function_.new_register(result_type == Type::None ? operation.type : result_type);
    function_.code.push_back({operation, {}, {result}, std::move(sources), 0, location_, true});
    return result;
  }

  size_t write(Operand dest, const Operation& operation, std::vector<Operand> sources) {
    function_.code.push_back({operation, guard_, {dest}, std::move(sources), 0, location_, true});
    return function_.code.size() - 1;
  }

  ir::Function& function_;
  ir::SourceLocation location_;  // of the instruction being rewritten
  Operand guard_;                // likewise
};

}  // namespace

void legalize(ir::Function& function) { Legalizer(function).run(); }

}  // namespace softwarp::passes
