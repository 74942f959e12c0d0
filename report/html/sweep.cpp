#include "report/model/sweep.h"

#include <algorithm>
#include <cmath>

#include "report/html/plot.h"
#include "support/text.h"

namespace softwarp::report {
namespace {

constexpr size_t kColours = 8;  // of the page's style

// Gives names their positions, in the order in which they come.
class Positions {
 public:
  size_t of(const std::string& name) {
    const auto [entry, is_new] = positions_.try_emplace(name, names_.size());
    if (is_new) names_.push_back(name);
    return entry->second;
  }
  const std::vector<std::string>& names() const { return names_; }

 private:
  std::map<std::string, size_t> positions_;
  std::vector<std::string> names_;
};

struct Reading {
  double value;
  bool is_extrapolated;
};

// By series, and then by position along the axis.
using Readings = std::map<size_t, std::map<size_t, Reading>>;

html::Plot::Axis axis_for(const std::string& metric, const Readings& readings) {
  double low = INFINITY;
  double high = 0;
  for (const auto& [series, along] : readings) {
    for (const auto& [position, reading] : along) {
      low = std::min(low, reading.value);
      high = std::max(high, reading.value);
    }
  }
  const std::string label = metric == "gpu__time_duration.sum" ? "time, ns" : metric.substr(0, 50);
  if (low > 0 && high > 50 * low) return {label, low, high};
  if (high == 0) return {label, 0, 1, 1};
  const double magnitude = std::pow(10, std::floor(std::log10(high)));
  const double step = magnitude * (high < 2 * magnitude ? 0.2 : high < 5 * magnitude ? 0.5 : 1);
  return {label, 0, std::ceil(high / step) * step, step};
}

class SweepPage {
 public:
  SweepPage(const Sweep& sweep, size_t axis, const std::string& metric)
      : sweep_(sweep), axis_(axis), metric_(metric) {
    for (const PointResult& point : sweep.points) {
      const size_t position = ticks_.of(point.values[axis]);
      if (point.status != PointResult::Status::Ok) continue;
      const size_t series = series_.of(label_of(sweep, point, axis));
      for (const KernelMeans& kernel : point.kernels) {
        if (const std::optional<double> mean = kernel.means.find(metric); mean && std::isfinite(*mean)) {
          readings_[kernels_.of(kernel.kernel)][series][position] = {
              *mean, std::ranges::count(kernel.extrapolated, metric) != 0};
        }
      }
    }
  }

  html::Data data() const {
    html::Data kernels = html::Data::array();
    for (const auto& [kernel, readings] : readings_) {
      html::Data plots = html::Data::array();
      for (size_t first = 0; first < series_.names().size(); first += kColours) {
        if (readings.lower_bound(first) != readings.lower_bound(first + kColours))
          plots.push_back(plot(readings, first));
      }
      kernels.push_back({{"name", kernels_.names()[kernel]}, {"plots", plots}});
    }
    return {
        {"title", sweep_.title}, {"metric", metric_}, {"kernels", kernels}, {"missing", missing_points()}};
  }

 private:
  // Of as many series as there are colours.
  html::Data plot(const Readings& readings, size_t first) const {
    const auto ticks = static_cast<double>(ticks_.names().size());
    html::Plot plot(760, 340, {sweep_.axes[axis_], -0.5, ticks - 0.5, 1, ticks_.names()},
                    axis_for(metric_, readings));
    for (const auto& [series, along] :
         std::ranges::subrange(readings.lower_bound(first), readings.lower_bound(first + kColours))) {
      const std::string style = text("series c{}", series % kColours);
      const std::string& name = series_.names()[series];
      for (const auto& [position, reading] : along) {
        const html::Plot::Point point(position, reading.value);
        if (const auto next = along.find(position + 1); next != along.end())
          plot.add_line({point, {position + 1, next->second.value}}, style);
        plot.add_point(
            point,
            text("{} {}={}: {}", name, sweep_.axes[axis_], ticks_.names()[position], describe(reading.value)),
            style + (reading.is_extrapolated ? " hollow" : ""));
      }
      plot.add_to_legend(name, style);
    }
    return plot.figure();
  }

  html::Data missing_points() const {
    html::Data rows = html::Data::array();
    for (const PointResult& point : sweep_.points) {
      if (point.status == PointResult::Status::Ok) continue;
      rows.push_back(
          {{"label", label_of(sweep_, point)}, {"status", name_of(point.status)}, {"error", point.error}});
    }
    return rows;
  }

  const Sweep& sweep_;
  size_t axis_;
  const std::string& metric_;
  Positions ticks_, series_, kernels_;
  std::map<size_t, Readings> readings_;  // by kernel
};

}  // namespace

std::string to_html(const Sweep& sweep, size_t axis, const std::string& metric) {
  return html::render("sweep.html", SweepPage(sweep, axis, metric).data());
}

}  // namespace softwarp::report
