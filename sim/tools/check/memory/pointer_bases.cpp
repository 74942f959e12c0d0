// Each register that leads to an address gets a companion, which goes through the same sums with 0 in place
// of each plain number. So that of `a + (b - a)`, which compilers make, is `b`.
#include "sim/tools/check/memory/pointer_bases.h"

#include <map>
#include <set>

#include "sim/ir/analysis/liveness.h"

namespace softwarp::check {
namespace {

using ir::Instruction;
using ir::Opcode;
using ir::Operand;
using ir::Type;
using OperandKind = ir::Operand::Kind;

bool is_long_integer(Type type) { return is_one_of(type, {Type::U64, Type::S64, Type::B64}); }

// Which source is a global address.
std::optional<size_t> address_source(const Instruction& access) {
  if (access.opcode == Opcode::CopyAsync) return 1;
  if (ir::is_simple_access(access.opcode) &&
      is_one_of(access.space, {ir::Space::Global, ir::Space::Generic, ir::Space::Const}))
    return 0;
  return std::nullopt;
}

// The sources whose bases make that of the result. None for a plain number, and for a pointer that starts
// here.
std::vector<size_t> carriers_of(const Instruction& instruction) {
  if (instruction.dests.size() != 1 || ir::class_of(instruction.dests[0].type) != ir::RegisterClass::Wide ||
      ir::is_float(instruction.type))
    return {};
  switch (instruction.opcode) {
    case Opcode::Mov: return {0};
    case Opcode::Cvt:
      return is_long_integer(instruction.second_type) ? std::vector<size_t>{0} : std::vector<size_t>{};
    case Opcode::Add:
    case Opcode::Sub:
    case Opcode::Selp: return {0, 1};
    case Opcode::MadLo:
    case Opcode::MadWide: return {2};
    case Opcode::And: {
      const Operand& mask = instruction.sources[1];
      const bool aligns = mask.is(OperandKind::Immediate) && ~mask.value < 4096;
      return aligns ? std::vector<size_t>{0} : std::vector<size_t>{};
    }
    default: return {};
  }
}

class BaseTracker {
 public:
  BaseTracker(const ir::Kernel& kernel, ir::Function& function)
      : kernel_(kernel),
        function_(function),
        code_(std::exchange(function.code, {})),
        bases_(function.registers.size()) {}

  void run() {
    classify();
    for (const Instruction& instruction : code_) {
      if (const auto source = address_source(instruction)) demand(instruction.sources[*source]);
    }
    std::vector<uint32_t> positions;
    for (uint32_t index = 0; index < code_.size(); ++index) {
      positions.push_back(function_.code.size());
      rewrite(index);
    }
    for (Instruction& instruction : function_.code) {
      for (Operand& source : instruction.sources) {
        if (source.is(OperandKind::Label)) source.index = positions[source.index];
      }
    }
  }

 private:
  // One that is Fixed stays the same through the launch, so all registers with it share one companion.
  struct Base {
    enum class Kind : uint8_t { Unset, None, Fixed, Varying };
    Kind kind = Kind::Unset;
    uint32_t instruction = 0;  // that gives a Fixed one

    bool operator==(const Base&) const = default;
  };
  using Kind = Base::Kind;

  bool names_variable(const Instruction& instruction) const {
    return instruction.opcode == Opcode::Mov && instruction.sources[0].is(OperandKind::Symbol) &&
           kernel_.symbols[instruction.sources[0].index].kind == ir::Symbol::Kind::Variable &&
           is_long_integer(instruction.type);
  }
  bool starts_pointer(const Instruction& instruction) const {
    return (ir::is_load(instruction.opcode) && is_long_integer(instruction.type)) ||
           names_variable(instruction);
  }
  bool is_fixed(const Instruction& start) const {
    return start.dests.size() == 1 && !start.is_guarded() &&
           (names_variable(start) ||
            (start.space == ir::Space::KernelParam && !start.sources[0].is(OperandKind::Register)));
  }

  Base base_of(const Operand& operand) const {
    return operand.is(OperandKind::Register) ? bases_[operand.index] : Base{Kind::None};
  }
  static Base either(Base a, Base b) {
    if (a.kind == Kind::Unset || a == b) return b;
    return b.kind == Kind::Unset ? a : Base{Kind::Varying};
  }

  Base result_of(uint32_t index) const {
    const Instruction& instruction = code_[index];
    if (starts_pointer(instruction))
      return is_fixed(instruction) ? Base{Kind::Fixed, index} : Base{Kind::Varying};
    const std::vector<size_t> carriers = carriers_of(instruction);
    if (carriers.empty()) return {Kind::None};
    const Base first = base_of(instruction.sources[carriers[0]]);
    if (carriers.size() == 1) return first;
    const Base second = base_of(instruction.sources[1]);
    if (instruction.opcode == Opcode::Selp) return either(first, second);
    if (first.kind == Kind::Unset || second.kind == Kind::Unset) return {};
    if (second.kind == Kind::None) return first;
    return first.kind == Kind::None && instruction.opcode == Opcode::Add ? second : Base{Kind::Varying};
  }

  void classify() {
    for (bool changed = true; std::exchange(changed, false);) {
      for (uint32_t index = 0; index < code_.size(); ++index) {
        ir::for_each_register_written(code_[index], [&](uint32_t reg) {
          if (function_.registers[reg] != ir::RegisterClass::Wide) return void(bases_[reg] = {Kind::None});
          const Base merged = either(bases_[reg], result_of(index));
          changed |= std::exchange(bases_[reg], merged) != merged;
        });
      }
    }
    for (uint32_t index = 0; index < code_.size(); ++index) {
      ir::for_each_register_written(code_[index], [&](uint32_t reg) {
        if (bases_[reg].kind == Kind::Varying) writers_.emplace(reg, index);
      });
    }
  }

  void demand(const Operand& address) {
    for (std::vector<Operand> left = {address}; !left.empty();) {
      const Operand next = left.back();
      left.pop_back();
      const Base base = base_of(next);
      if (base.kind == Kind::Fixed && !fixed_.contains(base.instruction))
        fixed_[base.instruction] = function_.new_register(Type::U64);
      if (base.kind != Kind::Varying || varying_.contains(next.index)) continue;
      varying_[next.index] = function_.new_register(Type::U64);
      for (auto [writer, end] = writers_.equal_range(next.index); writer != end; ++writer) {
        for (const size_t source : carriers_of(code_[writer->second]))
          left.push_back(code_[writer->second].sources[source]);
      }
    }
  }

  Operand companion_of(const Operand& operand) const {
    const Base base = base_of(operand);
    if (base.kind == Kind::Fixed) return fixed_.at(base.instruction);
    return base.kind == Kind::Varying ? varying_.at(operand.index) : Operand::immediate(0, Type::U64);
  }

  void append(const Instruction& beside, const ir::Operation& operation, const Operand& dest,
              std::vector<Operand> sources) {
    function_.code.push_back({operation, beside.guard, {dest}, std::move(sources), 0, beside.location, true});
  }

  void start_base(const Instruction& start, const Operand& pointer, const Operand& companion) {
    const Operand is_address = function_.new_register(Type::Pred);
    append(start, {.opcode = Opcode::Setp, .type = Type::S64, .modifiers = {ir::Modifier::Ge}}, is_address,
           {pointer.as(Type::S64), Operand::immediate(kLowestDeviceAddress, Type::S64)});
    append(start, {Opcode::Selp, Type::U64}, companion,
           {pointer.as(Type::U64), Operand::immediate(0, Type::U64), is_address});
  }

  void carry_base(const Instruction& instruction, const Operand& companion) {
    std::vector<Operand> sources;
    for (const size_t source : carriers_of(instruction))
      sources.push_back(companion_of(instruction.sources[source]));
    const Opcode opcode = sources.size() == 2 ? instruction.opcode : Opcode::Mov;
    if (sources.empty()) sources.push_back(Operand::immediate(0, Type::U64));
    if (opcode == Opcode::Selp) sources.push_back(instruction.sources[2]);
    append(instruction, {opcode, Type::U64}, companion, std::move(sources));
  }

  void rewrite(uint32_t index) {
    Instruction instruction = code_[index];
    const bool starts = starts_pointer(instruction);
    const auto source = address_source(instruction);
    if (source && is_one_of(base_of(instruction.sources[*source]).kind, {Kind::Fixed, Kind::Varying})) {
      instruction.sources.push_back(companion_of(instruction.sources[*source]));
      instruction.modifiers.set(ir::Modifier::Derived);
    }
    function_.code.push_back(instruction);
    if (const auto own = fixed_.find(index); own != fixed_.end())
      start_base(instruction, instruction.dests[0], own->second);
    for (const Operand& dest : instruction.dests) {
      if (!dest.is(OperandKind::Register) || !varying_.contains(dest.index)) continue;
      starts ? start_base(instruction, dest, varying_[dest.index])
             : carry_base(instruction, varying_[dest.index]);
    }
  }

  const ir::Kernel& kernel_;
  ir::Function& function_;
  std::vector<Instruction> code_;
  std::vector<Base> bases_;                      // by register
  std::multimap<uint32_t, uint32_t> writers_;    // of the Varying registers
  std::map<uint32_t, Operand> fixed_, varying_;  // the companions, by instruction and by register
};

// False if a pointer may come from elsewhere.
bool add_written_parameters(const ir::Kernel& kernel, const ir::Function& function,
                            std::set<uint32_t>& offsets) {
  std::multimap<uint32_t, const Instruction*> writers;
  std::vector<Operand> left;
  for (const Instruction& instruction : function.code) {
    ir::for_each_register_written(instruction, [&](uint32_t reg) { writers.emplace(reg, &instruction); });
    const Opcode opcode = instruction.opcode;
    if (is_one_of(opcode, {Opcode::BulkStore, Opcode::TensorMapCopy, Opcode::TensorMapReplace})) return false;
    if (has(opcode, ir::Trait::Writes) && (ir::is_simple_access(opcode) || opcode == Opcode::FragmentStore) &&
        is_one_of(instruction.space, {ir::Space::Global, ir::Space::Generic}))
      left.push_back(instruction.sources[0]);
  }
  while (!left.empty()) {
    const Operand next = left.back();
    left.pop_back();
    if (next.is(OperandKind::Symbol) && kernel.symbols[next.index].kind == ir::Symbol::Kind::Variable)
      return false;
    if (!next.is(OperandKind::Register)) continue;
    for (auto [entry, end] = writers.equal_range(next.index); entry != end; entry = writers.erase(entry)) {
      const Instruction& writer = *entry->second;
      const std::vector<size_t> carriers = carriers_of(writer);
      for (const size_t source : carriers) left.push_back(writer.sources[source]);
      const bool is_number =
          is_one_of(writer.opcode, {Opcode::MulLo, Opcode::MulWide, Opcode::Shl, Opcode::Shr, Opcode::Cvt,
                                    Opcode::Neg, Opcode::ReadSpecial}) ||
          (writer.opcode == Opcode::And && writer.sources[1].is(OperandKind::Immediate) &&
           writer.sources[1].value < kLowestDeviceAddress);
      if (!carriers.empty() || is_number || (ir::is_load(writer.opcode) && !is_long_integer(writer.type)))
        continue;
      if (writer.opcode != Opcode::Load || writer.space != ir::Space::KernelParam ||
          !writer.sources[0].is(OperandKind::Immediate))
        return false;
      const uint64_t offset = writer.sources[0].value + writer.offset;
      if (offset > kernel.parameter_size || offset + (8 * writer.dests.size()) > kernel.parameter_size)
        return false;
      for (size_t element = 0; element < writer.dests.size(); ++element)
        offsets.insert(offset + (8 * element));
    }
  }
  return true;
}

}  // namespace

std::optional<std::vector<uint32_t>> find_written_parameters(const ir::Kernel& kernel) {
  std::set<uint32_t> offsets;
  for (const ir::Function& function : kernel.functions) {
    if (kernel.word_addressed || !add_written_parameters(kernel, function, offsets)) return std::nullopt;
  }
  return std::vector(offsets.begin(), offsets.end());
}

std::shared_ptr<const ir::Kernel> with_pointer_bases(const ir::Kernel& kernel) {
  const auto copy = std::make_shared<ir::Kernel>(kernel);
  for (ir::Function& function : copy->functions) {
    if (!kernel.word_addressed) BaseTracker(kernel, function).run();
  }
  return copy;
}

}  // namespace softwarp::check
