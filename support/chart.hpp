// Line and bar charts as SVG, which stands alone as a file or goes into an html_page.
#pragma once

#include <string>
#include <vector>

namespace yoke::support {

struct axis {
  std::string label{};
  std::string unit{};  ///< If given, such as "s" or "B/s", values are shown with it and an SI prefix.
  bool log = false;
};

/// A point is left out, and breaks its line, if it is not finite, or not positive on a log axis.
struct point {
  double x = 0;
  double y = 0;
  double error = 0;  ///< The error bar reaches this far each way.
};

struct line {
  std::string name{};  ///< For the legend, which shows the lines that have one.
  std::vector<point> points{};
  bool dashed = false;
};

struct line_chart {
  std::string title{};
  axis x{};
  axis y{};
  std::vector<line> lines{};
};

/// A bar whose value is NaN shows as a dash.
struct bar {
  double value = 0;
  double error = 0;
};

struct bar_series {
  std::string name{};
  std::vector<bar> bars{};  ///< One for each category.
};

/// The bars lie on their side, grouped by category, each with its value written beside it.
struct bar_chart {
  std::string title{};
  axis values{};
  std::vector<std::string> categories{};
  std::vector<bar_series> series{};
};

std::string to_svg(const line_chart& chart);
std::string to_svg(const bar_chart& chart);

}  // namespace yoke::support
