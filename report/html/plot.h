// Lines and points between two axes, for templates/plot.html.
#pragma once

#include <string>
#include <vector>

#include "report/html/render.h"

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

  // `style` is a class of the page's.
  void add_line(const std::vector<Point>& points, std::string_view style = "line");
  void add_point(Point point, std::string_view tip, std::string_view style = "point");
  void add_label(Point point, std::string_view label);
  void add_to_legend(std::string_view name, std::string_view style);
  Data figure(std::string_view caption = "") const;

 private:
  Point position_of(Point point) const;
  void add_text(Point position, std::string_view words, std::string_view anchor, std::string_view style = "");

  int width_, height_;
  Axis x_, y_;
  Data lines_ = Data::array(), points_ = Data::array(), labels_ = Data::array(), legend_ = Data::array();
};

}  // namespace softwarp::report::html
