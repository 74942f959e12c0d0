#include "report/html/plot.h"

#include <algorithm>
#include <cmath>

#include "report/model/profile.h"
#include "support/bits.h"
#include "support/text.h"

namespace softwarp::report::html {
namespace {

constexpr int kLeft = 62, kRight = 34, kTop = 12, kBottom = 38;

Plot::Axis widened(Plot::Axis axis) {
  if (axis.step != 0) return axis;
  axis.low = std::pow(10, std::floor(std::log10(axis.low)));
  axis.high = std::max(std::pow(10, std::ceil(std::log10(axis.high))), 10 * axis.low);
  return axis;
}

double share_of(const Plot::Axis& axis, double value) {
  value = std::clamp(value, axis.low, axis.high);
  return axis.step == 0 ? std::log(value / axis.low) / std::log(axis.high / axis.low)
                        : (value - axis.low) / (axis.high - axis.low);
}

std::vector<double> ticks_of(const Plot::Axis& axis) {
  constexpr size_t kMostNames = 12;
  std::vector<double> ticks;
  for (size_t i = 0; i < axis.names.size(); i += divide_up(axis.names.size(), kMostNames))
    ticks.push_back(static_cast<double>(i));
  if (!ticks.empty()) return ticks;
  ticks = {axis.low};
  while (ticks.back() < axis.high * 1.001)
    ticks.push_back(axis.step == 0 ? ticks.back() * 10 : ticks.back() + axis.step);
  ticks.pop_back();
  return ticks;
}

std::string tick_label(double tick) {
  if (tick < 1e6) return describe(tick);
  const double exponent = std::floor(std::log10(tick) + 1e-9);
  return text("{:.3g}e{}", tick / std::pow(10, exponent), exponent);
}

}  // namespace

Plot::Plot(int width, int height, Axis x, Axis y)
    : width_(width), height_(height), x_(widened(std::move(x))), y_(widened(std::move(y))) {
  for (const double tick : ticks_of(x_)) {
    add_line({{tick, y_.low}, {tick, y_.high}}, "grid");
    add_text({position_of({tick, y_.low}).first, height_ - kBottom + 14},
             x_.names.empty() ? tick_label(tick) : x_.names[static_cast<size_t>(tick)], "middle");
  }
  for (const double tick : ticks_of(y_)) {
    add_line({{x_.low, tick}, {x_.high, tick}}, "grid");
    add_text({kLeft - 5, position_of({x_.low, tick}).second + 4}, tick_label(tick), "end");
  }
}

Plot::Point Plot::position_of(Point point) const {
  return {kLeft + (share_of(x_, point.first) * (width_ - kLeft - kRight)),
          height_ - kBottom - (share_of(y_, point.second) * (height_ - kTop - kBottom))};
}

void Plot::add_line(const std::vector<Point>& points, std::string_view style) {
  std::string path;
  for (const Point& point : points) {
    const auto [x, y] = position_of(point);
    path += text("{},{} ", pixels(x), pixels(y));
  }
  lines_.push_back({{"style", style}, {"points", path}});
}

void Plot::add_point(Point point, std::string_view tip, std::string_view style) {
  const auto [x, y] = position_of(point);
  points_.push_back({{"style", style}, {"x", pixels(x)}, {"y", pixels(y)}, {"tip", tip}});
}

void Plot::add_text(Point position, std::string_view words, std::string_view anchor, std::string_view style) {
  labels_.push_back({{"style", style},
                     {"x", pixels(position.first)},
                     {"y", pixels(position.second)},
                     {"anchor", anchor},
                     {"text", words}});
}

void Plot::add_label(Point point, std::string_view label) {
  const auto [x, y] = position_of(point);
  add_text({x - 4, y + 14}, label, "end", "label");
}

void Plot::add_to_legend(std::string_view name, std::string_view style) {
  legend_.push_back({{"name", name}, {"style", style}});
}

Data Plot::figure(std::string_view caption) const {
  return {{"width", width_},
          {"height", height_},
          {"middle_x", (width_ + kLeft - kRight) / 2},
          {"middle_y", (height_ + kTop - kBottom) / 2},
          {"x_title", x_.label},
          {"y_title", y_.label},
          {"lines", lines_},
          {"points", points_},
          {"labels", labels_},
          {"legend", legend_},
          {"caption", caption}};
}

}  // namespace softwarp::report::html
