#include "sim/engine/progress/spin_budget.h"

#include <algorithm>
#include <map>
#include <set>
#include <span>

namespace softwarp::engine {
namespace {

using ir::Modifier;
using ir::Opcode;

constexpr int32_t kCostOfSpinning = kSpinBudget / 2;
constexpr int32_t kCostOfPolling = kSpinBudget / 128;
constexpr int32_t kCostOfComputing = 1;

bool polls(const ir::Instruction& instruction, const std::vector<ir::LiveRange>& ranges) {
  const Opcode opcode = instruction.opcode;
  if (ir::is_load(opcode)) return instruction.has(Modifier::Volatile, Modifier::Relaxed, Modifier::Acquire);
  if (ir::is_atomic(opcode) && !instruction.dests.empty()) {
    const ir::Operand& result = instruction.dests[0];
    return result.is(ir::Operand::Kind::Register) && ranges[result.index].is_read;
  }
  return instruction.reads_clock() || has(opcode, ir::Trait::Fence) || opcode == Opcode::MbarrierTest ||
         opcode == Opcode::Nanosleep;
}

// A loop that carries no value from one round to the next and stores nothing can only be waiting for
// somebody else to change memory.
bool only_waits(std::span<const ir::Instruction> loop) {
  constexpr size_t kLongestSpinLoop = 64;
  if (loop.size() > kLongestSpinLoop) return false;
  std::set<uint32_t> inputs;
  std::set<uint32_t> written;
  bool reads_memory = false;
  // What a compiler makes of waiting for a flag that is not volatile.
  if (loop.size() == 1) return true;
  for (const ir::Instruction& instruction : loop) {
    const Opcode opcode = instruction.opcode;
    if ((ir::is_simple_access(opcode) && instruction.dests.empty()) || opcode == Opcode::Call) return false;
    reads_memory |= ir::is_simple_access(opcode) || opcode == Opcode::MbarrierTest;
    ir::for_each_register_read(instruction, [&](uint32_t reg) {
      if (!written.contains(reg)) inputs.insert(reg);
    });
    ir::for_each_register_written(instruction, [&](uint32_t reg) { written.insert(reg); });
  }
  return reads_memory && std::ranges::none_of(inputs, [&](uint32_t reg) { return written.contains(reg); });
}

using KnownValues = std::map<uint32_t, uint64_t>;  // by register

std::optional<uint64_t> value_of(const ir::Operand& operand, const KnownValues& known) {
  if (operand.is(ir::Operand::Kind::Immediate)) return operand.value;
  const auto found = known.find(operand.index);
  if (!operand.is(ir::Operand::Kind::Register) || found == known.end()) return std::nullopt;
  return operand.negated ? found->second == 0 : found->second;
}

// Only for what compilers put between a predicate and the branch on it.
std::optional<uint64_t> result_of(const ir::Instruction& instruction, const KnownValues& known) {
  std::vector<uint64_t> values;
  for (const ir::Operand& source : instruction.sources) {
    const std::optional<uint64_t> value = value_of(source, known);
    if (!value || *value > 1 || ir::is_float(source.type)) return std::nullopt;
    values.push_back(*value);
  }
  switch (instruction.opcode) {
    case Opcode::Mov:
    case Opcode::Cvt: return ir::is_float(instruction.type) ? std::nullopt : std::optional(values[0]);
    case Opcode::And: return values[0] & values[1];
    case Opcode::Xor: return values[0] ^ values[1];
    case Opcode::Selp: return values[values[2] != 0 ? 0 : 1];
    case Opcode::Not: return instruction.type == ir::Type::Pred ? std::optional(values[0] ^ 1) : std::nullopt;
    case Opcode::Setp:
      if (!instruction.has(Modifier::Eq, Modifier::Ne)) return std::nullopt;
      return (values[0] == values[1]) == instruction.has(Modifier::Eq);
    default: return std::nullopt;
  }
}

}  // namespace

// What is computed on the way follows from the test's result alone, so every round is the same.
bool is_only_retried(const ir::Function& function, uint32_t index) {
  constexpr int kLongestWay = 16;
  const ir::Instruction& test = function.code[index];
  if (test.opcode != Opcode::MbarrierTest || test.is_guarded() ||
      !test.dests[0].is(ir::Operand::Kind::Register))
    return false;
  KnownValues known = {{test.dests[0].index, 0}};
  uint32_t next = index + 1;
  for (int step = 0; step < kLongestWay && next != index; ++step) {
    const ir::Instruction& instruction = function.code[next++];
    const std::optional<uint64_t> guard = instruction.is_guarded() ? value_of(instruction.guard, known) : 1;
    if (guard == 0 || instruction.opcode == Opcode::Nanosleep) continue;
    if (!guard) return false;
    if (instruction.opcode == Opcode::Branch) {
      next = instruction.sources[0].index;
      continue;
    }
    const std::optional<uint64_t> result = result_of(instruction, known);
    if (!result) return false;
    known[instruction.dests[0].index] = *result;
  }
  bool changes_operand = false;
  ir::for_each_register_read(test, [&](uint32_t reg) { changes_operand |= known.contains(reg); });
  return next == index && !changes_operand;
}

std::vector<int32_t> find_spin_costs(const ir::Function& function, const std::vector<ir::LiveRange>& ranges) {
  std::vector<int32_t> costs(function.code.size());
  int64_t last_poll = -1;

  for (uint32_t i = 0; i < function.code.size(); ++i) {
    const ir::Instruction& instruction = function.code[i];
    if (polls(instruction, ranges)) last_poll = i;
    // The loop around a poll may be in a caller, as in every debug build.
    if (instruction.opcode == Opcode::Return && last_poll >= 0) costs[i] = kCostOfPolling;

    uint32_t start = i + 1;
    for (const ir::Operand& source : instruction.sources) {
      if (source.is(ir::Operand::Kind::Label)) start = std::min(start, source.index);
    }
    if (start > i) continue;
    if (only_waits(std::span(function.code).subspan(start, i + 1 - start))) {
      costs[i] = kCostOfSpinning;
    } else {
      costs[i] = last_poll >= start ? kCostOfPolling : kCostOfComputing;
    }
  }
  return costs;
}

}  // namespace softwarp::engine
