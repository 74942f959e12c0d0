#include "sim/tools/check/sites.h"

#include <map>
#include <set>

#include "sim/engine/events/traffic.h"
#include "sim/ir/operands/bulk.h"

namespace softwarp::check {
namespace {

using ir::Instruction;
using ir::Modifier;
using ir::Opcode;
using ir::Operand;

// Follows addresses from the names of shared variables through a function's registers.
class Provenance {
 public:
  Provenance(const ir::Kernel& kernel, const ir::Function& function)
      : kernel_(kernel), roots_(function.registers.size(), kUnset) {
    for (bool changed = !kernel.shared_variables.empty(); std::exchange(changed, false);) {
      for (const Instruction& instruction : function.code) {
        ir::for_each_register_written(instruction, [&](uint32_t reg) {
          const Root merged = either(roots_[reg], result_of(instruction));
          changed |= std::exchange(roots_[reg], merged) != merged;
        });
      }
    }
  }

  const ir::SharedVariable* variable_of(const Operand& address) const {
    const Root root = root_of(address);
    return root < 0 ? nullptr : &kernel_.shared_variables[root];
  }

 private:
  using Root = int32_t;  // a variable's index, or one of these
  static constexpr Root kUnset = -1, kNumber = -2, kMixed = -3;

  static Root either(Root a, Root b) {
    if (a == kUnset || a == b) return b;
    return b == kUnset ? a : kMixed;
  }
  static Root sum(Root a, Root b) {
    if (a == kUnset || b == kUnset) return kUnset;
    if (a == kNumber) return b;
    return b == kNumber ? a : kMixed;
  }

  Root root_of(const Operand& operand) const {
    if (operand.is(Operand::Kind::Register)) return roots_[operand.index];
    const auto& variables = kernel_.shared_variables;
    if (!operand.is(Operand::Kind::Symbol)) return kNumber;
    const auto found = std::ranges::find(variables, operand.index, &ir::SharedVariable::symbol);
    return found == variables.end() ? kNumber : static_cast<Root>(found - variables.begin());
  }

  Root result_of(const Instruction& instruction) const {
    const auto source = [&](size_t index) { return root_of(instruction.sources[index]); };
    const auto as_number = [](Root root) { return root >= 0 ? kMixed : root; };
    switch (instruction.opcode) {
      case Opcode::Mov:
      case Opcode::Cvt: return source(0);
      case Opcode::Add: return sum(source(0), source(1));
      case Opcode::Sub: return sum(source(0), as_number(source(1)));
      case Opcode::MadLo:
      case Opcode::MadWide: return sum(source(2), as_number(sum(source(0), source(1))));
      case Opcode::Selp: return either(source(0), source(1));
      default: break;
    }
    if (ir::unit_of(instruction.opcode) != ir::Unit::Integer || instruction.opcode == Opcode::Setp)
      return kNumber;
    Root all = kNumber;
    for (const Operand& operand : instruction.sources) all = sum(all, as_number(root_of(operand)));
    return all;
  }

  const ir::Kernel& kernel_;
  std::vector<Root> roots_;
};

// A plain load that an atomic follows up, as at the start of a compare-and-swap loop, is only a guess at the
// value. Gives their indices.
std::set<uint32_t> find_guesses(const ir::Function& function) {
  // Through moves and changes of state space.
  std::vector<Operand> origins(function.registers.size());
  const auto origin_of = [&](const Operand& operand) {
    return operand.is(Operand::Kind::Register) && !origins[operand.index].is(Operand::Kind::None)
               ? origins[operand.index]
               : operand;
  };
  using Address = std::tuple<Operand::Kind, uint32_t, uint64_t>;
  std::multimap<Address, uint32_t> loads;
  std::set<uint32_t> guesses;
  for (uint32_t index = 0; index < function.code.size(); ++index) {
    const Instruction& instruction = function.code[index];
    const Opcode opcode = instruction.opcode;
    if (has(opcode, ir::Trait::BlockBarrier)) loads.clear();
    const bool copies = opcode == Opcode::Mov || opcode == Opcode::Cvt ||
                        ((opcode == Opcode::Add || opcode == Opcode::Sub) &&
                         instruction.sources[1].is(Operand::Kind::Immediate) &&
                         instruction.sources[1].value % ir::kWindowSize == 0);
    ir::for_each_register_written(instruction, [&](uint32_t reg) {
      origins[reg] = copies ? origin_of(instruction.sources[0]) : Operand{};
    });
    if (!ir::is_load(opcode) && !ir::is_atomic(opcode)) continue;
    const Operand base = origin_of(instruction.sources[0]);
    const Address address{base.kind, base.index, base.value + instruction.offset};
    if (ir::is_load(opcode)) {
      loads.emplace(address, index);
    } else if (!instruction.has(Modifier::Add, Modifier::Inc, Modifier::Dec)) {
      for (auto [load, end] = loads.equal_range(address); load != end; load = loads.erase(load))
        guesses.insert(load->second);
    }
  }
  return guesses;
}

}  // namespace

Agent agent_of(Opcode opcode) {
  switch (opcode) {
    case Opcode::CopyAsync: return Agent::Copy;
    case Opcode::BulkLoad:
    case Opcode::BulkSend: return Agent::BulkLoad;
    case Opcode::BulkStore: return Agent::BulkStore;
    case Opcode::Wgmma: return Agent::Product;
    default: return Agent::Thread;
  }
}

Sites::Sites(const engine::Program& program) {
  for (const engine::Routine& routine : program.routines()) add_routine(program.kernel(), routine);
}

// The teaching ISA has no fences, so each of its atomics is one.
void Sites::add_routine(const ir::Kernel& kernel, const engine::Routine& routine) {
  const Provenance provenance(kernel, *routine.function);
  const std::set<uint32_t> guesses = find_guesses(*routine.function);
  for (const engine::Op& op : routine.ops) {
    const Instruction& access = *op.instruction;
    numbers_.push_back(sites_.size());
    const bool is_single = ir::is_simple_access(access.opcode);
    if (!is_single && !ir::is_compound_access(access.opcode) && !ir::uses_mbarrier(access.opcode) &&
        access.opcode != Opcode::TensorMapCopy)
      continue;
    Site& site = sites_.emplace_back(Site{&op, numbers_.back()});
    if (!is_single) {
      site.is_strong =
          ir::uses_mbarrier(access.opcode) ? access.opcode != Opcode::MbarrierInit : ir::is_reduction(access);
      has_agents_ |= agent_of(access.opcode) != Agent::Thread;
      continue;
    }
    const bool is_ordered =
        is_atomic(access.opcode) || access.has(Modifier::Volatile, Modifier::Relaxed, Modifier::Acquire,
                                               Modifier::Release, Modifier::Cg, Modifier::Cv);
    site.is_strong = is_ordered || guesses.contains(&op - routine.ops.data());
    site.is_block_scoped = access.has(Modifier::Cta);
    site.observes = is_ordered && !access.dests.empty() && op.slots[0] != engine::RegisterLayout::kSink;
    site.releases =
        access.has(Modifier::Release, Modifier::AcquireRelease) || (kernel.word_addressed && is_ordered);
    site.variable = provenance.variable_of(access.sources[0]);
    has_block_scopes_ |= site.is_block_scoped;
  }
}

}  // namespace softwarp::check
