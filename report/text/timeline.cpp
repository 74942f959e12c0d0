#include "report/text/timeline.h"

#include <algorithm>
#include <map>

#include "support/text.h"

namespace softwarp::report {
namespace {

constexpr size_t kInstructionWidth = 26;

std::string name_of(const timing::WarpName& name) { return text("b{}.w{}", name.block, name.warp); }

std::string list_of(std::string_view reason, const std::vector<timing::WarpName>& warps) {
  constexpr size_t kMostNamed = 8;
  if (warps.empty()) return "";
  std::string list = text("  {}:", reason);
  for (size_t i = 0; i < std::min(warps.size(), kMostNamed); ++i) list += " " + name_of(warps[i]);
  return warps.size() > kMostNamed ? text("{} +{}", list, warps.size() - kMostNamed) : list;
}

// The line without its labels, comment and alignment.
std::string source_of(const ir::Kernel& kernel, uint32_t line) {
  const std::string* written = kernel.source_line(line);
  if (!written) return "";
  std::string code = *written;
  code.resize(std::min({code.size(), code.find('#'), code.find("//")}));
  if (kernel.word_addressed) code.erase(0, code.rfind(':') + 1);
  std::ranges::replace(code, '\t', ' ');
  const auto repeated = std::ranges::unique(code, [](char a, char b) { return a == ' ' && b == ' '; });
  code.erase(repeated.begin(), repeated.end());
  return std::string(trim(code));
}

}  // namespace

std::string to_text(const timing::Timeline& timeline, const ir::Kernel& kernel, unsigned warp_size) {
  const auto row = [&](std::string_view cycles, std::string_view warp, std::string_view lanes,
                       std::string_view line, std::string_view instruction, std::string_view waiting) {
    std::string cells = text("{:>11}  {:<7} {:<{}} {:>4}  {:<{}}{}", cycles, warp, lanes,
                             std::max(warp_size, 12U), line, instruction, kInstructionWidth, waiting);
    cells.resize(cells.find_last_not_of(' ') + 1);
    return "\n" + cells;
  };

  std::map<uint32_t, std::string> tables;
  for (const timing::TimelineEntry& entry : timeline.entries) {
    const std::string cycles = entry.duration == 1
                                   ? text("{}", entry.cycle)
                                   : text("{}-{}", entry.cycle, entry.cycle + entry.duration - 1);
    const std::string waiting =
        list_of("memory", entry.waiting_for_memory) + list_of("barrier", entry.waiting_at_barrier);
    if (!entry.instruction) {
      tables[entry.sm] += row(cycles, "idle", "", "", "", waiting);
      continue;
    }
    std::string lanes;
    for (unsigned lane = 0; lane < warp_size; ++lane)
      lanes += (entry.active_lanes >> lane & 1) != 0 ? '1' : '.';
    const uint32_t line = entry.instruction->location.line;
    tables[entry.sm] +=
        row(cycles, name_of(entry.warp), lanes, text("{}", line), source_of(kernel, line), waiting);
  }

  std::string result = "timeline (b0.w1 is warp 1 of block 0; lane 0 is on the left)";
  for (const auto& [sm, table] : tables) {
    result += text("\nSM {}{}{}", sm,
                   row("cycle", "warp", "active lanes", "line", "instruction", "  waiting for"), table);
  }
  if (timeline.is_cut_short)
    result += text("\n(only the first {} rows are shown)", timing::Timeline::kMostEntries);
  return result;
}

}  // namespace softwarp::report
