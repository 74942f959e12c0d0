#include "report/html/plot.h"

#include <algorithm>
#include <cmath>

#include "report/html/page.h"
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
    shapes_ += text(R"(<text x="{:.1f}" y="{}" text-anchor="middle">{}</text>)",
                    position_of({tick, y_.low}).first, height_ - kBottom + 14,
                    x_.names.empty() ? tick_label(tick) : escape(x_.names[static_cast<size_t>(tick)]));
  }
  for (const double tick : ticks_of(y_)) {
    add_line({{x_.low, tick}, {x_.high, tick}}, "grid");
    shapes_ += text(R"(<text x="{}" y="{:.1f}" text-anchor="end">{}</text>)", kLeft - 5,
                    position_of({x_.low, tick}).second + 4, tick_label(tick));
  }
}

Plot::Point Plot::position_of(Point point) const {
  return {kLeft + (share_of(x_, point.first) * (width_ - kLeft - kRight)),
          height_ - kBottom - (share_of(y_, point.second) * (height_ - kTop - kBottom))};
}

void Plot::add_line(const std::vector<Point>& points, std::string_view style) {
  shapes_ += text(R"(<polyline class="{}" points=")", style);
  for (const Point& point : points) {
    const auto [x, y] = position_of(point);
    shapes_ += text("{:.1f},{:.1f} ", x, y);
  }
  shapes_ += "\"/>";
}

void Plot::add_point(Point point, std::string_view tip, std::string_view style) {
  const auto [x, y] = position_of(point);
  shapes_ += text(R"(<circle class="{}" cx="{:.1f}" cy="{:.1f}" r="5"><title>{}</title></circle>)", style, x,
                  y, escape(tip));
}

void Plot::add_label(Point point, std::string_view label) {
  const auto [x, y] = position_of(point);
  shapes_ += text(R"(<text class="label" x="{:.1f}" y="{:.1f}" text-anchor="end">{}</text>)", x - 4, y + 14,
                  escape(label));
}

std::string Plot::svg() const {
  return text(
      R"svg(<svg width="{0}" height="{1}" role="img" aria-label="{3} against {2}">{4}<text class="label" x="{5}" y="{6}" text-anchor="middle">{2}</text>)svg"
      R"svg(<text class="label" transform="translate(11 {7}) rotate(-90)" text-anchor="middle">{3}</text></svg>)svg",
      width_, height_, escape(x_.label), escape(y_.label), shapes_, (width_ + kLeft - kRight) / 2,
      height_ - 6, (height_ + kTop - kBottom) / 2);
}

}  // namespace softwarp::report::html
