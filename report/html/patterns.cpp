#include <map>
#include <ranges>
#include <set>

#include "sim/device/access_cost.h"
#include "report/html/figures.h"
#include "report/html/page.h"
#include "support/numbers.h"
#include "support/text.h"

namespace softwarp::report::html {
namespace {

constexpr int kMargin = 92, kWidth = 960, kRowHeight = 15, kHeading = 16;

std::string box(std::string_view style, double x, double width, int row, const std::string& tip = "") {
  return text(R"(<rect class="{}" x="{:.1f}" y="{}" width="{:.1f}" height="{}">{}</rect>)", style,
              kMargin + x, kHeading + (row * kRowHeight), width, kRowHeight - 2,
              tip.empty() ? "" : text("<title>{}</title>", tip));
}

// Row -1 is the heading.
std::string label(double x, int row, const std::string& words, std::string_view style = "",
                  std::string_view anchor = "middle") {
  return text(R"(<text class="{}" x="{:.1f}" y="{}" text-anchor="{}" pointer-events="none">{}</text>)", style,
              kMargin + x, kHeading + (row * kRowHeight) + 10, anchor, words);
}

// Lanes by the offset that they name.
std::map<uint64_t, std::vector<std::string>> lanes_by_offset(const Pattern& pattern) {
  std::map<uint64_t, std::vector<std::string>> lanes;
  for (const auto& [lane, offset] : pattern.offsets) lanes[offset].push_back(text("{}", lane));
  return lanes;
}

std::string lanes_box(double x, double width, int row, const std::vector<std::string>& lanes) {
  return box("used", x, width, row, "lane " + join(lanes, ", ")) +
         (width < 14 ? "" : label(x + (width / 2), row, lanes[0] + (lanes.size() > 1 ? "+" : ""), "label"));
}

// One row for each cache line, or row of banks, that the request touches.
std::string draw(const device::Profile& device, const Pattern& pattern) {
  const uint64_t row_bytes = pattern.is_shared ? device.shared_banks * device::kBankBytes : device.line_bytes;
  const uint64_t cell_bytes = pattern.is_shared ? device::kBankBytes : device.sector_bytes;
  const double scale = ratio(kWidth, row_bytes);
  const auto at = [&](uint64_t bytes) { return static_cast<double>(bytes) * scale; };
  const auto lanes = lanes_by_offset(pattern);

  std::map<uint64_t, int> rows;
  std::set<uint64_t> touched;
  for (const uint64_t offset : lanes | std::views::keys) {
    rows.try_emplace(offset / row_bytes, static_cast<int>(rows.size()));
    touched.insert(offset / cell_bytes);
  }
  std::string shapes;
  for (uint64_t cell = 0; cell < row_bytes / cell_bytes; ++cell) {
    shapes += label(at(cell * cell_bytes) + (at(cell_bytes) / 2), -1,
                    text("{}{}", pattern.is_shared ? "" : "sector ", cell));
    for (const auto& [number, row] : rows) {
      const bool is_moved = !pattern.is_shared && touched.contains((number * row_bytes / cell_bytes) + cell);
      shapes += box(is_moved ? "moved" : "empty", at(cell * cell_bytes), at(cell_bytes), row);
    }
  }
  shapes += label(-6, -1, pattern.is_shared ? "bank" : "", "", "end");
  for (const auto& [number, row] : rows)
    shapes += label(-6, row, "+" + with_commas(number * row_bytes), "", "end");
  for (const auto& [offset, names] : lanes)
    shapes += lanes_box(at(offset % row_bytes), at(std::min<uint64_t>(pattern.size, row_bytes)),
                        rows[offset / row_bytes], names);
  return text(R"(<svg width="{}" height="{}" role="img" aria-label="the addresses of one warp">{}</svg>)",
              kMargin + kWidth + 2, kHeading + (rows.size() * kRowHeight), shapes);
}

}  // namespace

std::string pattern_figure(const device::Profile& device, const Pattern& pattern) {
  const std::string_view steps = pattern.is_shared ? "wavefront" : "sector";
  return figure(draw(device, pattern),
                text("{}: a {} {} of {} bytes a lane takes {} {}{}{} (block {}, warp {}).",
                     describe(pattern.place), pattern.is_shared ? "shared" : "global", pattern.access,
                     pattern.size, pattern.taken, steps, pattern.taken == 1 ? "" : "s",
                     pattern.taken > pattern.ideal ? text(" where {} would do", pattern.ideal)
                                                   : ", the fewest possible",
                     pattern.block, pattern.warp));
}

}  // namespace softwarp::report::html
