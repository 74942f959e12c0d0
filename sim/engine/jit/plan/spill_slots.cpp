// Where each register is needed, and where it is kept meanwhile.
#include <algorithm>
#include <map>
#include <queue>
#include <utility>

#include "sim/engine/jit/plan/plan.h"
#include "sim/engine/jit/state.h"
#include "support/bits.h"

namespace softwarp::jit {
namespace {

// Of segments.
struct Span {
  uint32_t first = kNowhere, last = 0;

  void cover(uint32_t position) {
    first = std::min(first, position);
    last = std::max(last, position);
  }
};

// Empty for a register that needs no spill slot.
std::vector<Span> find_spans(const Plan& plan) {
  std::vector<Span> spans(plan.registers.size());
  for (uint32_t position = 0; position < plan.segments.size(); ++position) {
    const Segment& segment = plan.segments[position];
    const auto cover_live = [&](uint32_t instruction) {
      for (const uint32_t reg : plan.live_before(position, instruction)) spans[reg].cover(position);
    };
    cover_live(segment.begin);
    cover_live(segment.end);
    if (segment.deoptimizes) cover_live(plan.deoptimization_point(segment));
    for (uint32_t i = segment.begin + 1; i < segment.end; ++i) {
      if (plan.steps[i].is_checkpoint) cover_live(i);
    }
    if (!segment.is_waited()) continue;
    for (const uint32_t reg : plan.segment_plans[position].live) spans[reg].cover(segment.waited_from / 2);
  }
  return spans;
}

}  // namespace

uint32_t spill_slot_size(const Plan& plan, uint32_t reg) {
  const Uniformity& uniformity = plan.registers[reg].uniformity;
  if (uniformity.is_constant() || plan.registers[reg].parameter != kNowhere) return 0;
  return uniformity.is_affine() ? 8 * uniformity.groups() : engine::row_size(plan.function().registers[reg]);
}

// Walks back from each register's reads to its writes, so the cost is the size of the result.
void find_live_registers(Plan& plan) {
  const size_t count = plan.segments.size();
  std::vector<std::vector<uint32_t>> predecessors(count);
  std::vector<std::vector<uint32_t>> read_first(plan.registers.size());
  std::vector<std::vector<uint32_t>> overwritten(plan.registers.size());
  for (uint32_t position = 0; position < count; ++position) {
    const Segment& segment = plan.segments[position];
    for (const uint32_t successor : segment.successors) predecessors[successor].push_back(position);
    for (uint32_t i = segment.begin; i < segment.end; ++i) {
      const ir::Instruction& instruction = plan.function().code[i];
      ir::for_each_register_read(instruction, [&](uint32_t reg) {
        plan.registers[reg].is_read = true;
        if (overwritten[reg].empty() || overwritten[reg].back() != position)
          read_first[reg].push_back(position);
      });
      if (instruction.is_guarded()) continue;
      ir::for_each_register_written(instruction, [&](uint32_t reg) { overwritten[reg].push_back(position); });
    }
  }

  std::vector<uint32_t> overwrites(count, kNowhere);  // the last register for which that was true
  for (uint32_t reg = 0; reg < plan.registers.size(); ++reg) {
    for (const uint32_t position : overwritten[reg]) overwrites[position] = reg;
    for (std::vector<uint32_t>& pending = read_first[reg]; !pending.empty();) {
      const uint32_t position = pending.back();
      pending.pop_back();
      std::vector<uint32_t>& live = plan.segment_plans[position].live;
      if (!live.empty() && live.back() == reg) continue;
      live.push_back(reg);
      for (const uint32_t predecessor : predecessors[position]) {
        if (overwrites[predecessor] != reg) pending.push_back(predecessor);
      }
    }
  }
}

// Registers of one size share a spill slot if they are never needed together, so that a block's state stays
// in cache.
void assign_spill_slots(Plan& plan) {
  const std::vector<Span> spans = find_spans(plan);
  std::map<uint32_t, std::vector<uint32_t>> by_size;
  for (uint32_t reg = 0; reg < spans.size(); ++reg) {
    if (spans[reg].first != kNowhere && spill_slot_size(plan, reg) != 0)
      by_size[spill_slot_size(plan, reg)].push_back(reg);
  }

  uint32_t end = sizeof(CompiledWarp);
  for (uint32_t position = 0; position < plan.segments.size(); ++position) {
    if (plan.segments[position].is_waited())
      plan.segment_plans[position].waiting = std::exchange(end, end + sizeof(LaneMask));
  }
  plan.header_size = end;
  end = round_up<uint32_t>(end, sizeof(uint64_t));
  for (AccessSite& site : plan.sites) {
    const bool is_in_loop = plan.segments[plan.steps[site.instruction].segment].loop_end != kNowhere;
    if (is_in_loop && !plan.is_scalar && may_be_global(plan.function().code[site.instruction]))
      site.latest = std::exchange(end, end + sizeof(uint64_t));
  }
  for (auto& [size, registers] : by_size) {
    end = round_up<uint32_t>(end, std::min<uint32_t>(size, engine::kCacheLine));
    std::ranges::stable_sort(registers, {}, [&](uint32_t reg) { return spans[reg].first; });
    using Tenancy = std::pair<uint32_t, uint32_t>;  // until which segment, and the spill slot
    std::priority_queue<Tenancy, std::vector<Tenancy>, std::greater<>> taken;
    for (const uint32_t reg : registers) {
      uint32_t& spill_slot = plan.registers[reg].spill_slot;
      if (!taken.empty() && taken.top().first < spans[reg].first) {
        spill_slot = taken.top().second;
        taken.pop();
      } else {
        spill_slot = std::exchange(end, end + size);
      }
      taken.emplace(spans[reg].last, spill_slot);
    }
  }
  plan.state_size = round_up<uint32_t>(end, engine::kCacheLine);
}

}  // namespace softwarp::jit
