#include "sim/timing/costing/machine_code.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "sim/engine/events/traffic.h"
#include "sim/ir/analysis/liveness.h"
#include "sim/ir/operands/bulk.h"
#include "sim/timing/costing/guards.h"
#include "sim/timing/costing/ordering.h"
#include "sim/timing/costing/selection.h"
#include "sim/timing/costing/spills.h"
#include "support/bits.h"

namespace softwarp::timing {
namespace {

using ir::Opcode;
using ir::Space;
using Kind = ir::Operand::Kind;

// The last slot is for the loads that guarded segments defer.
constexpr uint64_t kDeferredLoads = uint64_t{1} << (kSlots - 1);

// The interpreter executes a whole segment when its first step issues. So what depends on the moment is alone
// in one.
bool stands_alone(const ir::Instruction& instruction) {
  const Opcode opcode = instruction.opcode;
  using ir::Trait;
  return instruction.reads_clock() ||
         has(opcode, Trait::BlockBarrier | Trait::Fence | Trait::Mbarrier | Trait::BulkCopy) ||
         is_one_of(opcode, {Opcode::Nanosleep, Opcode::ClusterArrive, Opcode::ClusterWait});
}

bool ends_segment(const ir::Instruction& instruction) {
  const ir::Unit unit = ir::unit_of(instruction.opcode);
  return unit == ir::Unit::Control || unit == ir::Unit::Sync || stands_alone(instruction);
}

// By instruction, counted from 0.
std::vector<uint32_t> find_segments(const engine::Routine& routine) {
  constexpr uint32_t kLongestSegment = 1024;
  const std::vector<ir::Instruction>& code = routine.function->code;
  std::vector<uint32_t> segment_of(code.size());
  uint32_t count = 0;
  for (const ir::ControlFlow::Block& block : routine.flow->blocks()) {
    for (uint32_t i = block.begin, first = i; i < block.end; ++i) {
      if (i == block.begin || ends_segment(code[i - 1]) || stands_alone(code[i]) ||
          i - first == kLongestSegment) {
        first = i;
        ++count;
      }
      segment_of[i] = count - 1;
    }
  }
  return segment_of;
}

class RoutinePlanner {
 public:
  RoutinePlanner(const ir::Kernel& kernel, const engine::Routine& routine, const device::Profile& device,
                 int64_t registers)
      : routine_(routine),
        function_(*routine.function),
        code_(function_.code),
        device_(device),
        registers_(registers),
        segment_of_(find_segments(routine)),
        folding_(fold(kernel, function_, segment_of_)),
        overlaps_(find_overlaps(function_, segment_of_, device.generation().compiler)),
        classes_(function_.registers.size()),
        is_imported_(classes_.size()) {
    find_carried_registers();
  }

  void add_to(MachineCode& plan) {
    for (uint32_t begin = 0, end = 0; begin < code_.size(); begin = end) {
      while (end < code_.size() && segment_of_[end] == segment_of_[begin]) ++end;
      add_segment(begin, end, plan);
    }
  }

 private:
  // What a register's contents wait for.
  struct Value {
    std::vector<uint32_t> nodes;
    uint64_t slots = 0;

    void add(const Value& other) {
      constexpr size_t kMostNodes = 8;
      for (const uint32_t node : other.nodes) {
        if (nodes.size() < kMostNodes && std::ranges::count(nodes, node) == 0) nodes.push_back(node);
      }
      slots |= other.slots;
    }
  };

  uint32_t class_of(uint32_t reg) {
    while (classes_[reg] != reg) reg = classes_[reg] = classes_[classes_[reg]];
    return reg;
  }

  static bool is_slow(const ir::Instruction& instruction) {
    const ir::Unit unit = ir::unit_of(instruction.opcode);
    return unit != ir::Unit::Integer && (unit != ir::Unit::Float || instruction.type == ir::Type::F64);
  }

  // Registers that are copied to each other become one. Those that get a slow result and that a segment takes
  // over from another have an upper slot.
  void find_carried_registers() {
    std::iota(classes_.begin(), classes_.end(), 0);
    std::vector<uint32_t> written_in(classes_.size(), ~0U);
    for (uint32_t i = 0; i < code_.size(); ++i) {
      const ir::Instruction& instruction = code_[i];
      ir::for_each_register_read(instruction, [&](uint32_t reg) {
        is_imported_[reg] = is_imported_[reg] || written_in[reg] != segment_of_[i];
      });
      ir::for_each_register_written(instruction, [&](uint32_t reg) {
        written_in[reg] = segment_of_[i];
        if (instruction.opcode == Opcode::Mov && instruction.sources[0].is(Kind::Register))
          classes_[class_of(reg)] = class_of(instruction.sources[0].index);
      });
    }
    std::vector<bool> class_is_imported(classes_.size());
    for (uint32_t reg = 0; reg < classes_.size(); ++reg) {
      if (is_imported_[reg]) class_is_imported[class_of(reg)] = true;
    }
    for (uint32_t i = 0; i < code_.size(); ++i) {
      if (folding_.instructions[i].is_free || (!is_slow(code_[i]) && code_[i].opcode != Opcode::ReadSpecial))
        continue;
      ir::for_each_register_written(code_[i], [&](uint32_t reg) {
        if (class_is_imported[class_of(reg)])
          upper_slots_.try_emplace(
              class_of(reg),
              uint64_t{1} << (kLocalSlots + (upper_slots_.size() % (kSlots - kLocalSlots - 1))));
      });
    }
  }

  uint64_t upper_slot_of(uint32_t reg) {
    const auto found = upper_slots_.find(class_of(reg));
    return found == upper_slots_.end() ? 0 : found->second;
  }

  Value value_of(uint32_t reg) {
    const auto found = values_.find(reg);
    return found == values_.end() ? Value{{}, upper_slot_of(reg)} : found->second;
  }

  void add_segment(uint32_t begin, uint32_t end, MachineCode& plan) {
    IssueSegment segment;
    segment.end_op = routine_.ops[end - 1].number + 1;
    nodes_.clear();
    values_.clear();
    merged_.clear();
    stores_.clear();
    int instructions = 0;
    for (uint32_t i = begin; i < end; ++i) {
      plan.ops.push_back({.segment = static_cast<uint32_t>(plan.segments.size())});
      instructions += code_[i].implicit ? 0 : 1;
    }
    for (uint32_t i = begin; i < end; ++i) add_instruction(i, end, segment, plan);
    for (const auto& [reg, value] : values_) {
      for (const uint32_t node : value.nodes)
        nodes_[node].carried_slots |=
            is_imported_[reg] && !nodes_[node].has_fixed_latency ? upper_slot_of(reg) : 0;
    }
    const bool last_stays = ends_segment(code_[end - 1]) && !folding_.instructions[end - 1].is_free;
    if (nodes_.empty()) nodes_.push_back({.step = {.op = routine_.ops[begin].number}});
    const Overlap& overlap = overlaps_[segment_of_[begin]];
    if (overlap.defers) defer_loads();
    order_steps(std::move(nodes_), last_stays, spare_words(begin, end), device_.generation().compiler,
                segment);
    if (overlap.collects) segment.steps[0].waits |= kDeferredLoads;
    segment.instructions_per_step =
        static_cast<double>(instructions) / static_cast<double>(segment.steps.size());
    plan.segments.push_back(std::move(segment));
  }

  void defer_loads() {
    for (DependencyNode& node : nodes_) {
      const auto is_load = [&](uint32_t input) { return nodes_[input].load == DependencyNode::Load::Far; };
      std::ranges::copy_if(node.inputs, std::back_inserter(node.after), is_load);
      std::erase_if(node.inputs, is_load);
      if (node.load == DependencyNode::Load::Far) node.carried_slots |= kDeferredLoads;
    }
  }

  // Beside what the segment takes over, a thread needs some registers for addresses and for work in progress.
  int64_t spare_words(uint32_t begin, uint32_t end) const {
    const device::CompilerHabits& compiler = device_.generation().compiler;
    std::map<uint32_t, int64_t> kept;
    for (uint32_t i = begin; i < end; ++i) {
      ir::for_each_register_written(code_[i], [&](uint32_t reg) {
        if (is_imported_[reg] && !reaches_memory(code_[i]))
          kept[reg] = function_.registers[reg] == ir::RegisterClass::Wide ? 2 : 1;
      });
    }
    int64_t words = registers_ - compiler.working_registers;
    for (const auto& [reg, size] : kept) words -= size;
    return std::max(words, compiler.least_spare_registers);
  }

  void add_instruction(uint32_t index, uint32_t segment_end, IssueSegment& segment, MachineCode& plan) {
    const ir::Instruction& instruction = code_[index];
    const Folding::Instruction& folded = folding_.instructions[index];
    Value value;
    ir::for_each_register_read(instruction, [&](uint32_t reg) { value.add(value_of(reg)); });
    if (folded.merged_into == Folding::kAlone) {
      if (!folded.is_free) value = add_nodes(index, value, segment, plan);
    } else if (ir::is_load(instruction.opcode)) {
      const auto [entry, is_first] = merged_.try_emplace(folded.merged_into);
      if (is_first) entry->second = add_nodes(folded.merged_into, value, segment, plan);
      value = entry->second;
    } else {
      merged_[folded.merged_into].add(value);
      const auto is_member = [&](const Folding::Instruction& other) {
        return other.merged_into == folded.merged_into;
      };
      if (std::none_of(folding_.instructions.begin() + index + 1, folding_.instructions.begin() + segment_end,
                       is_member))
        add_nodes(folded.merged_into, merged_[folded.merged_into], segment, plan);
    }
    ir::for_each_register_written(instruction, [&](uint32_t reg) {
      Value own = value;
      if (instruction.is_guarded()) own.add(value_of(reg));
      values_[reg] = std::move(own);
      for (Store& store : stores_) store.base = store.base == reg ? ~0U : store.base;
    });
  }

  // An expansion is a chain, of which neighbours may overlap.
  Value add_nodes(uint32_t index, const Value& inputs, IssueSegment& segment, MachineCode& plan) {
    const std::vector<Step> steps = select_steps(function_, index, folding_, device_);
    for (size_t i = 0; i < steps.size(); ++i) {
      const auto own = static_cast<uint32_t>(nodes_.size());
      DependencyNode& node = nodes_.emplace_back(DependencyNode{steps[i], inputs.nodes});
      node.step.op = routine_.ops[index].number;
      node.step.waits = inputs.slots;
      node.has_fixed_latency = node.step.pipe != Pipe::Fp64 && node.step.service == Service::None &&
                               node.step.latency <= device_.alu_latency * kCycle;
      if (i > 0) (i % 3 == 0 ? node.after : node.inputs).push_back(own - 1);
      if (i > 1) node.inputs.push_back(own - 2);
    }
    DependencyNode& last = nodes_.back();
    if (is_traced(last.step.service)) {
      const ir::Instruction& instruction = code_[index];
      MachineCode::Entry& entry = plan.ops[last.step.op];
      entry.access = last.step.access = segment.accesses++;
      entry.bytes = std::max<unsigned>(
          {folding_.instructions[index].merged_bytes, ir::size_of(instruction.type) * instruction.vector, 1});
      if (last.step.service == Service::Access || last.step.service == Service::Copy)
        order_access(instruction, entry.bytes);
    }
    return {{static_cast<uint32_t>(nodes_.size() - 1)}};
  }

  struct Store {
    uint32_t node = 0;
    const ir::Instruction* instruction = nullptr;
    uint32_t base = 0;  // a register, or ~0
    int64_t bytes = 0;
  };

  static bool may_overlap(const Store& a, const Store& b) {
    const ir::Instruction& first = *a.instruction;
    const ir::Instruction& second = *b.instruction;
    if (first.space != second.space) return first.space == Space::Generic || second.space == Space::Generic;
    if (is_ordered(first) || is_ordered(second) || a.base != b.base || a.base == ~0U) return true;
    return first.offset < second.offset + b.bytes && second.offset < first.offset + a.bytes;
  }

  // No access passes a store that may be to the same place, unless it is known to read what nobody writes.
  void order_access(const ir::Instruction& instruction, int64_t bytes) {
    constexpr size_t kRememberedStores = 16;
    const ir::Operand& base = instruction.sources[0];
    const Store access{static_cast<uint32_t>(nodes_.size() - 1), &instruction,
                       base.is(Kind::Register) ? base.index : ~0U, bytes};
    DependencyNode& node = nodes_.back();
    for (const Store& store : stores_) {
      if (!instruction.has(ir::Modifier::Nc) && may_overlap(store, access)) node.after.push_back(store.node);
    }
    if (!instruction.dests.empty()) {
      node.load = instruction.space == Space::Shared || instruction.space == Space::Const
                      ? DependencyNode::Load::Near
                      : DependencyNode::Load::Far;
      node.words = ir::is_compound_access(instruction.opcode) ? std::ssize(instruction.dests)
                                                              : divide_up<int64_t>(bytes, 4);
    }
    if (!instruction.dests.empty() && !is_ordered(instruction)) return;
    if (stores_.size() == kRememberedStores) stores_.erase(stores_.begin());
    stores_.push_back(access);
  }

  const engine::Routine& routine_;
  const ir::Function& function_;
  const std::vector<ir::Instruction>& code_;
  const device::Profile& device_;
  int64_t registers_;
  std::vector<uint32_t> segment_of_;
  Folding folding_;
  std::vector<Overlap> overlaps_;
  std::vector<uint32_t> classes_;  // by register, as a union-find forest
  std::vector<bool> is_imported_;
  std::map<uint32_t, uint64_t> upper_slots_;  // by class, as masks

  // Of the segment at hand.
  std::vector<DependencyNode> nodes_;
  std::map<uint32_t, Value> values_;  // by register
  std::map<uint32_t, Value> merged_;  // by leading instruction
  std::vector<Store> stores_;
};

}  // namespace

MachineCode estimate_machine_code(const engine::Launch& launch, int64_t frame_bytes) {
  MachineCode plan;
  for (const engine::Routine& routine : launch.program->routines()) {
    if (routine.flow)
      RoutinePlanner(launch.kernel(), routine, *launch.device, launch.registers_per_thread).add_to(plan);
  }
  // With calls, the frame also holds their arguments and saved registers.
  const bool calls = launch.kernel().functions.size() > 1;
  if (!calls)
    add_spills(plan, (frame_bytes - launch.kernel().functions[0].frame_size) / 4,
               launch.device->generation().compiler);
  return plan;
}

}  // namespace softwarp::timing
