#include <algorithm>
#include <map>

#include "report/html/plot.h"
#include "report/import/comparison.h"
#include "support/text.h"

namespace softwarp::report {
namespace {

using Cells = std::array<std::string, 5>;

// Either form is made of these.
struct ComparisonSection {
  std::string title;
  std::vector<Cells> rows;  // the header first
  std::vector<std::string> notes = {};
};

std::vector<ComparisonSection> sections_of(const Comparison& comparison) {
  constexpr size_t kMostPerKernel = 20;
  std::vector<ComparisonSection> sections;
  std::map<std::string, size_t> counts;
  for (const Comparison::Match& match : comparison.matches) {
    if (++counts[match.kernel] > kMostPerKernel) continue;
    ComparisonSection& section =
        sections.emplace_back(ComparisonSection{text("{}, {}", match.kernel, match.which),
                                                {{"metric", "simulated", "measured", "error"}},
                                                match.notes});
    for (const Comparison::Pair& pair : match.pairs)
      section.rows.push_back({std::string(pair.metric), describe(pair.simulated), describe(pair.measured),
                              pair.error() ? text("{:+.1f}%", pair.error().value_or(0)) : "n/a"});
  }
  ComparisonSection& all = sections.emplace_back(ComparisonSection{"All launches", {}, comparison.notes});
  if (!comparison.agreements.empty())
    all.rows.push_back({"metric", "launches", "mean error", "mean absolute", "correlation"});
  for (const Comparison::Agreement& each : comparison.agreements) {
    all.rows.push_back({std::string(each.metric), text("{}", each.count), text("{:+.1f}%", each.mean_error),
                        text("{:.1f}%", each.mean_absolute_error),
                        each.correlation ? text("{:.3f}", *each.correlation) : "n/a"});
  }
  for (const auto& [kernel, count] : counts) {
    if (count > kMostPerKernel)
      all.notes.push_back(
          text("{} further launches of {} count here, but are not listed", count - kMostPerKernel, kernel));
  }
  return sections;
}

// Null if no launch has the metric.
html::Data scatter_plot(const Comparison& comparison, std::string_view metric) {
  constexpr size_t kMostPoints = 2000;
  std::vector<std::pair<html::Plot::Point, std::string>> points;
  double least = 1e300;
  double most = 0;
  for (const Comparison::Match& match : comparison.matches) {
    const auto pair = std::ranges::find(match.pairs, metric, &Comparison::Pair::metric);
    if (pair == match.pairs.end() || std::min(pair->measured, pair->simulated) <= 0 ||
        points.size() == kMostPoints)
      continue;
    points.emplace_back(html::Plot::Point(pair->measured, pair->simulated),
                        text("{}, {}: {:+.1f}%", match.kernel, match.which, pair->error().value_or(0)));
    least = std::min({least, pair->measured, pair->simulated});
    most = std::max({most, pair->measured, pair->simulated});
  }
  if (points.empty()) return nullptr;
  html::Plot plot(356, 320, {"measured", least, most}, {"simulated", least, most});
  plot.add_line({{0, 0}, {1e300, 1e300}}, "dashed");
  for (const auto& [point, tip] : points) plot.add_point(point, tip);
  return plot.figure(metric);
}

}  // namespace

std::string to_text(const Comparison& comparison) {
  std::string result;
  for (const ComparisonSection& section : sections_of(comparison)) {
    result += text("{}{}\n", result.empty() ? "" : "\n", section.title);
    for (const Cells& row : section.rows)
      result += text("  {}\n",
                     trim(text("{:<71}{:>18}{:>18}{:>15}{:>13}", row[0], row[1], row[2], row[3], row[4])));
    for (const std::string& note : section.notes) result += text("  {}\n", note);
  }
  return result;
}

std::string to_html(const Comparison& comparison) {
  std::vector<ComparisonSection> sections = sections_of(comparison);
  std::ranges::rotate(sections, sections.end() - 1);
  html::Data data = {{"title", "softwarp beside a real GPU"}};
  data["plots"] = data["sections"] = html::Data::array();
  for (const Comparison::Agreement& agreement : comparison.agreements) {
    if (agreement.metric.starts_with("launch__")) continue;
    if (const html::Data plot = scatter_plot(comparison, agreement.metric); !plot.is_null())
      data["plots"].push_back(plot);
  }
  for (const ComparisonSection& section : sections)
    data["sections"].push_back({{"title", section.title}, {"rows", section.rows}, {"notes", section.notes}});
  return html::render("comparison.html", data);
}

}  // namespace softwarp::report
