#include "sim/ir/analysis/stack_use.h"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

namespace softwarp::ir {
namespace {

constexpr uint32_t kReturnAddressSize = 8;

// The frame offsets that the function indexes at run time, or hands to somebody else.
std::set<uint32_t> offsets_in_memory(const Function& function) {
  std::unordered_map<uint32_t, uint32_t> offsets;  // by register; a window's base is lost in 32 bits
  std::set<uint32_t> in_memory;
  const auto offset_in = [&](const Operand& operand) {
    const auto found = operand.is(Operand::Kind::Register) ? offsets.find(operand.index) : offsets.end();
    return found == offsets.end() ? std::nullopt : std::optional(found->second);
  };
  for (const Instruction& instruction : function.code) {
    const std::vector<Operand>& sources = instruction.sources;
    const Opcode opcode = instruction.opcode;
    const bool adds_constant =
        (opcode == Opcode::Add || opcode == Opcode::Sub) && sources[1].is(Operand::Kind::Immediate);
    if (opcode == Opcode::ReadSpecial && sources[0].index == static_cast<uint32_t>(Special::FrameBase)) {
      offsets[instruction.dests[0].index] = 0;
    } else if (opcode == Opcode::Mov || opcode == Opcode::Cvt || adds_constant) {
      const uint64_t step = adds_constant ? sources[1].value : 0;
      if (const auto offset = offset_in(sources[0]);
          offset && instruction.dests[0].is(Operand::Kind::Register))
        offsets[instruction.dests[0].index] = *offset + (opcode == Opcode::Sub ? 0 - step : step);
    } else if (opcode == Opcode::Add || opcode == Opcode::MadLo || opcode == Opcode::MadWide ||
               opcode == Opcode::Store) {
      for (const Operand& source : std::span(sources).subspan(opcode == Opcode::Store ? 1 : 0)) {
        if (const auto offset = offset_in(source)) in_memory.insert(*offset);
      }
    }
  }
  return in_memory;
}

// ptxas may keep any other variable in registers, or drop it. Those of different scopes share their place.
uint32_t size_of_variables_in_memory(const Function& function) {
  if (function.local_variables.empty()) return 0;
  const std::set<uint32_t> in_memory = offsets_in_memory(function);
  uint32_t size = 0;
  uint32_t end = 0;
  for (const FrameSlot& variable : function.local_variables) {
    const auto first = in_memory.lower_bound(variable.offset);
    if (variable.offset < end || first == in_memory.end() || *first >= variable.offset + variable.size)
      continue;
    size += variable.size;
    end = variable.offset + variable.size;
  }
  return size;
}

// Those that cannot be inlined away: one of each cycle of calls, and any that calls through a pointer.
std::vector<bool> find_savers_of_return_address(const Kernel& kernel) {
  std::map<uint64_t, uint32_t> by_address;
  for (uint32_t i = 0; i < kernel.function_addresses.size(); ++i)
    by_address[kernel.function_addresses[i]] = i;
  enum class Visit : uint8_t { Never, UnderWay, Done };
  std::vector<Visit> visits(kernel.functions.size());
  std::vector<bool> saves(kernel.functions.size());
  for (uint32_t root = 0; root < visits.size(); ++root) {
    if (visits[root] != Visit::Never) continue;
    std::vector<std::pair<uint32_t, size_t>> path = {{root, 0}};  // a function and its next instruction
    while (!path.empty()) {
      const uint32_t caller = path.back().first;
      const std::vector<Instruction>& code = kernel.functions[caller].code;
      visits[caller] = path.back().second < code.size() ? Visit::UnderWay : Visit::Done;
      if (visits[caller] == Visit::Done) {
        path.pop_back();
        continue;
      }
      const Instruction& call = code[path.back().second++];
      if (call.opcode != Opcode::Call) continue;
      if (call.sources[0].is(Operand::Kind::Register)) saves[caller] = true;
      if (!call.sources[0].is(Operand::Kind::Symbol)) continue;
      const auto callee = by_address.find(kernel.symbols[call.sources[0].index].value);
      if (callee == by_address.end()) continue;
      if (visits[callee->second] == Visit::UnderWay) saves[callee->second] = true;
      if (visits[callee->second] == Visit::Never) path.emplace_back(callee->second, 0);
    }
  }
  return saves;
}

}  // namespace

std::vector<uint32_t> least_frame_sizes(const Kernel& kernel) {
  std::vector<uint32_t> sizes(kernel.functions.size());
  if (sizes.size() == 1) return sizes;
  const std::vector<bool> saves = find_savers_of_return_address(kernel);
  for (size_t i = 1; i < sizes.size(); ++i)
    sizes[i] = size_of_variables_in_memory(kernel.functions[i]) + (saves[i] ? kReturnAddressSize : 0);
  return sizes;
}

}  // namespace softwarp::ir
