#include "sim/exec/patience.h"

#include <algorithm>
#include <set>
#include <span>

namespace softwarp::exec {
namespace {

using ir::Modifier;
using ir::Opcode;

constexpr int32_t kCostOfSpinning = kPatience / 2;
constexpr int32_t kCostOfPolling = kPatience / 128;
constexpr int32_t kCostOfComputing = 1;

bool polls(const ir::Instruction& instruction, const std::vector<ir::LiveRange>& ranges) {
  switch (instruction.opcode) {
    case Opcode::Load: return instruction.has(Modifier::Volatile, Modifier::Relaxed, Modifier::Acquire);
    case Opcode::Atom:
    case Opcode::AtomCas: {
      const ir::Operand& result = instruction.dests[0];
      return result.is(ir::Operand::Kind::Register) && ranges[result.index].is_read;
    }
    case Opcode::ReadSpecial: return ir::is_clock(static_cast<ir::Special>(instruction.sources[0].index));
    case Opcode::Nanosleep:
    case Opcode::Fence: return true;
    default: return false;
  }
}

// A loop that carries no value from one round to the next and stores nothing can only be waiting for
// somebody else to change memory.
bool only_waits(std::span<const ir::Instruction> loop) {
  constexpr size_t kLongestSpinLoop = 64;
  if (loop.size() > kLongestSpinLoop) return false;
  std::set<uint32_t> inputs;
  std::set<uint32_t> written;
  bool reads_memory = false;
  for (const ir::Instruction& instruction : loop) {
    const Opcode opcode = instruction.opcode;
    if (opcode == Opcode::Store || opcode == Opcode::Red || opcode == Opcode::Call) return false;
    reads_memory |= opcode == Opcode::Load || opcode == Opcode::Atom || opcode == Opcode::AtomCas;
    ir::for_each_register_read(instruction, [&](uint32_t reg) {
      if (!written.contains(reg)) inputs.insert(reg);
    });
    ir::for_each_register_written(instruction, [&](uint32_t reg) { written.insert(reg); });
  }
  return reads_memory && std::ranges::none_of(inputs, [&](uint32_t reg) { return written.contains(reg); });
}

}  // namespace

std::vector<int32_t> find_impatience(const ir::Function& function, const std::vector<ir::LiveRange>& ranges) {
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

}  // namespace softwarp::exec
