#include <map>
#include <ranges>
#include <set>

#include "report/html/figures.h"
#include "sim/device/access_cost.h"
#include "support/numbers.h"
#include "support/text.h"

namespace softwarp::report::html {
namespace {

constexpr int kMargin = 92, kWidth = 960, kRowHeight = 15, kHeading = 16;

struct Drawing {
  Data boxes = Data::array(), labels = Data::array();

  void box(std::string_view style, double x, double width, int row, const std::string& tip = "") {
    boxes.push_back({{"style", style},
                     {"x", pixels(kMargin + x)},
                     {"y", kHeading + (row * kRowHeight)},
                     {"width", pixels(width)},
                     {"height", kRowHeight - 2},
                     {"tip", tip}});
  }

  // Row -1 is the heading.
  void label(double x, int row, const std::string& words, std::string_view style = "",
             std::string_view anchor = "middle") {
    labels.push_back({{"style", style},
                      {"x", pixels(kMargin + x)},
                      {"y", kHeading + (row * kRowHeight) + 10},
                      {"anchor", anchor},
                      {"text", words}});
  }

  void lanes_box(double x, double width, int row, const std::vector<std::string>& lanes) {
    box("used", x, width, row, "lane " + join(lanes, ", "));
    if (width >= 14) label(x + (width / 2), row, lanes[0] + (lanes.size() > 1 ? "+" : ""), "label");
  }
};

// Lanes by the offset that they name.
std::map<uint64_t, std::vector<std::string>> lanes_by_offset(const Pattern& pattern) {
  std::map<uint64_t, std::vector<std::string>> lanes;
  for (const auto& [lane, offset] : pattern.offsets) lanes[offset].push_back(text("{}", lane));
  return lanes;
}

// One row for each cache line, or row of banks, that the request touches.
Data draw(const device::Profile& device, const Pattern& pattern, const std::string& caption) {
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
  Drawing drawing;
  for (uint64_t cell = 0; cell < row_bytes / cell_bytes; ++cell) {
    drawing.label(at(cell * cell_bytes) + (at(cell_bytes) / 2), -1,
                  text("{}{}", pattern.is_shared ? "" : "sector ", cell));
    for (const auto& [number, row] : rows) {
      const bool is_moved = !pattern.is_shared && touched.contains((number * row_bytes / cell_bytes) + cell);
      drawing.box(is_moved ? "moved" : "empty", at(cell * cell_bytes), at(cell_bytes), row);
    }
  }
  drawing.label(-6, -1, pattern.is_shared ? "bank" : "", "", "end");
  for (const auto& [number, row] : rows)
    drawing.label(-6, row, "+" + with_commas(number * row_bytes), "", "end");
  for (const auto& [offset, names] : lanes)
    drawing.lanes_box(at(offset % row_bytes), at(std::min<uint64_t>(pattern.size, row_bytes)),
                      rows[offset / row_bytes], names);
  return {{"width", kMargin + kWidth + 2},
          {"height", kHeading + (rows.size() * kRowHeight)},
          {"boxes", drawing.boxes},
          {"labels", drawing.labels},
          {"caption", caption}};
}

}  // namespace

Data pattern_figure(const device::Profile& device, const Pattern& pattern) {
  const std::string_view steps = pattern.is_shared ? "wavefront" : "sector";
  return draw(device, pattern,
              text("{}: a {} {} of {} bytes a lane takes {} {}{}{} (block {}, warp {}).",
                   describe(pattern.place), pattern.is_shared ? "shared" : "global", pattern.access,
                   pattern.size, pattern.taken, steps, pattern.taken == 1 ? "" : "s",
                   pattern.taken > pattern.ideal ? text(" where {} would do", pattern.ideal)
                                                 : ", the fewest possible",
                   pattern.block, pattern.warp));
}

}  // namespace softwarp::report::html
