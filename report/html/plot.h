// Lines and points between two axes, as SVG.
#pragma once

#include <string>
#include <vector>

namespace softwarp::report::html {

class Plot {
 public:
  struct Axis {
    std::string label;
    double low = 0, high = 1;
    double step = 0;  // between ticks; 0 makes the axis logarithmic, and widens it to powers of ten
    std::vector<std::string> names =
        {};  // of the ticks at 0, 1, 2 and so on, in place of numbers; for x only
  };
  using Point = std::pair<double, double>;

  Plot(int width, int height, Axis x, Axis y);

  // `style` is a class of the page's. Texts are escaped here.
  void add_line(const std::vector<Point>& points, std::string_view style = "line");
  void add_point(Point point, std::string_view tip, std::string_view style = "point");
  void add_label(Point point, std::string_view label);
  std::string svg() const;

 private:
  Point position_of(Point point) const;

  int width_, height_;
  Axis x_, y_;
  std::string shapes_;
};

}  // namespace softwarp::report::html
