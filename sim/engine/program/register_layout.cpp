#include "sim/engine/program/register_layout.h"

#include <algorithm>
#include <queue>
#include <utility>

namespace softwarp::engine {

RegisterLayout lay_out_registers(const ir::Function& function, const std::vector<ir::LiveRange>& ranges) {
  std::vector<uint32_t> by_start;
  for (uint32_t reg = 0; reg < ranges.size(); ++reg) {
    if (ranges[reg].is_read) by_start.push_back(reg);
  }
  std::ranges::stable_sort(by_start, {}, [&](uint32_t reg) { return ranges[reg].first; });

  RegisterLayout layout;
  layout.slots.resize(ranges.size(), RegisterLayout::kSink);
  layout.size = row_size(ir::RegisterClass::Wide);  // the sink
  for (const auto kind : {ir::RegisterClass::Wide, ir::RegisterClass::Narrow, ir::RegisterClass::Predicate}) {
    using Occupied = std::pair<uint32_t, Slot>;  // until which instruction
    std::priority_queue<Occupied, std::vector<Occupied>, std::greater<>> occupied;
    std::vector<Slot> free;
    for (const uint32_t reg : by_start) {
      if (function.registers[reg] != kind) continue;
      for (; !occupied.empty() && occupied.top().first < ranges[reg].first; occupied.pop()) {
        free.push_back(occupied.top().second);
      }
      if (free.empty()) {
        free.push_back(layout.size);
        layout.size += row_size(kind);
        layout.words_per_thread += row_size(kind) / row_size(ir::RegisterClass::Narrow);
      }
      layout.slots[reg] = free.back();
      free.pop_back();
      occupied.emplace(ranges[reg].last, layout.slots[reg]);
      if (ranges[reg].live_at_entry) layout.to_clear.push_back({layout.slots[reg], row_size(kind)});
    }
  }
  return layout;
}

void give_each_a_row(const ir::Function& function, RegisterLayout& layout) {
  layout.size = row_size(ir::RegisterClass::Wide);
  for (const auto kind : {ir::RegisterClass::Wide, ir::RegisterClass::Narrow, ir::RegisterClass::Predicate}) {
    for (uint32_t reg = 0; reg < function.registers.size(); ++reg) {
      if (function.registers[reg] == kind)
        layout.slots[reg] = std::exchange(layout.size, layout.size + row_size(kind));
    }
  }
  layout.to_clear = {{0, layout.size}};
}

}  // namespace softwarp::engine
