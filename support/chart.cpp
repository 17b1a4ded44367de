#include "support/chart.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "support/html.hpp"
#include "support/scale.hpp"

namespace yoke::support {
namespace {

constexpr double width = 560;
constexpr double margin = 12;
constexpr const char* grid_colour = "#e4e7eb";
constexpr const char* ink = "#3e4c59";

/// Okabe and Ito's colours, which colour-blind readers can tell apart, then darker ones.
const char* colour(std::size_t index) {
  static constexpr std::array all{"#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9",
                                  "#52606d", "#b8a900", "#332288", "#882255", "#117733", "#8c510a"};
  return all[index % all.size()];
}

/// An estimate, since the reader's font is unknown.
double text_width(std::string_view text) { return 7.0 * static_cast<double>(text.size()); }

/// A drawing that grows downwards from its title.
class canvas {
 public:
  explicit canvas(const std::string& title) : title_(title) {
    if (title.empty()) return;
    text(margin, 22, title, "start", R"( font-size="15" font-weight="600" fill="#1f2933")");
    top = 36;
  }

  void add(const std::string& element) { body_.append(element).push_back('\n'); }

  void text(double x, double y, std::string_view words, const char* anchor, std::string_view more = {}) {
    add(fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}"{}>{}</text>)", x, y, anchor, more,
                    escape_markup(words)));
  }

  void stroke(double x1, double y1, double x2, double y2, const char* paint, std::string_view more = {}) {
    add(fmt::format(R"(<path d="M{:.1f} {:.1f}L{:.1f} {:.1f}" stroke="{}"{}/>)", x1, y1, x2, y2, paint,
                    more));
  }

  /// Adds an entry to the legend, which wraps.
  void legend(const std::string& name, const char* paint, std::string_view stroke_style) {
    if (name.empty()) return;
    const double size = 38 + text_width(name);
    if (legend_x_ + size > width) {
      legend_x_ = margin;
      top += 18;
    }
    stroke(legend_x_, top - 11, legend_x_ + 18, top - 11, paint, stroke_style);
    text(legend_x_ + 24, top - 7, name, "start");
    legend_x_ += size;
  }

  /// Draws the grid and labels of an axis along the bottom, and returns the drawing's height.
  double bottom_axis(const scale& along, const std::string& label, double left, double right, double bottom) {
    for (const tick& each : along.ticks()) {
      const double x = std::lerp(left, right, each.fraction);
      stroke(x, top, x, bottom, grid_colour);
      text(x, bottom + 17, each.label, "middle");
    }
    if (label.empty()) return bottom + 28;
    text((left + right) / 2, bottom + 36, label, "middle");
    return bottom + 46;
  }

  std::string svg(double height) const {
    return fmt::format(
        R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1:.0f}" viewBox="0 0 {0} {1:.0f}" )"
        R"(role="img" aria-label="{2}" font-family="system-ui, sans-serif" font-size="12" fill="{3}">)"
        "\n<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n{4}</svg>\n",
        width, height, escape_markup(title_), ink, body_);
  }

  double top = margin;

 private:
  std::string title_;
  std::string body_;
  double legend_x_ = width;
};

const char* line_style(const line& drawn) {
  return drawn.dashed ? R"( stroke-width="2" stroke-dasharray="6 4")" : R"( stroke-width="2")";
}

/// `text` cut to about `most` characters, between two of them.
std::string shortened(const std::string& text, std::size_t most) {
  if (text.size() <= most) return text;
  while (most > 0 && (text[most] & 0xC0) == 0x80) --most;
  return text.substr(0, most) + "…";
}

}  // namespace

std::string to_svg(const line_chart& chart) {
  std::vector<double> xs, ys;
  canvas drawing(chart.title);
  for (std::size_t i = 0; i < chart.lines.size(); ++i) {
    drawing.legend(chart.lines[i].name, colour(i), line_style(chart.lines[i]));
    for (const point& each : chart.lines[i].points) {
      xs.push_back(each.x);
      ys.insert(ys.end(), {each.y, each.y + each.error, chart.y.log ? each.y : each.y - each.error});
    }
  }
  const scale across(chart.x, xs), up(chart.y, ys);
  double left = 0;
  for (const tick& each : up.ticks()) left = std::max(left, text_width(each.label));
  left += margin + (chart.y.label.empty() ? 8 : 26);
  drawing.top += 6;
  const double right = width - 30, bottom = drawing.top + 260;
  const auto y_of = [&](double fraction) { return std::lerp(bottom, drawing.top, fraction); };

  const double height = drawing.bottom_axis(across, chart.x.label, left, right, bottom);
  for (const tick& each : up.ticks()) {
    drawing.stroke(left, y_of(each.fraction), right, y_of(each.fraction), grid_colour);
    drawing.text(left - 7, y_of(each.fraction) + 4, each.label, "end");
  }
  drawing.stroke(left, bottom, right, bottom, ink);
  drawing.text(-y_of(0.5), margin + 9, chart.y.label, "middle", R"x( transform="rotate(-90)")x");

  for (std::size_t i = 0; i < chart.lines.size(); ++i) {
    const line& drawn = chart.lines[i];
    std::string path;
    bool joined = false;
    for (const point& each : drawn.points) {
      const bool shown = across.shows(each.x) && up.shows(each.y);
      if (shown) {
        const double x = std::lerp(left, right, across.fraction(each.x)), y = y_of(up.fraction(each.y));
        path += fmt::format("{}{:.1f} {:.1f}", joined ? 'L' : 'M', x, y);
        if (each.error > 0) {
          drawing.stroke(x, y_of(up.fraction(each.y - each.error)), x, y_of(up.fraction(each.y + each.error)),
                         colour(i), R"( opacity="0.6")");
        }
        if (drawn.points.size() <= 40 && !drawn.dashed) {
          drawing.add(
              fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="3" fill="{}"><title>{}</title></circle>)", x,
                          y, colour(i), escape_markup(across.label(each.x) + ": " + up.label(each.y))));
        }
      }
      joined = shown;
    }
    drawing.add(fmt::format(R"(<path d="{}" fill="none" stroke="{}" stroke-linejoin="round"{}/>)", path,
                            colour(i), line_style(drawn)));
  }
  return drawing.svg(height);
}

std::string to_svg(const bar_chart& chart) {
  std::vector<double> values{0};
  canvas drawing(chart.title);
  for (std::size_t i = 0; i < chart.series.size(); ++i) {
    drawing.legend(chart.series[i].name, colour(i), R"( stroke-width="10")");
    for (const bar& each : chart.series[i].bars) {
      // On a log axis the least bar would otherwise have no length.
      values.insert(values.end(), {each.value, each.value + each.error, 0.8 * each.value});
    }
  }
  const scale along(chart.values, values);
  constexpr std::size_t longest_name = 26;
  double left = 0;
  for (const std::string& name : chart.categories)
    left = std::max(left, text_width(shortened(name, longest_name)));
  left += margin + 8;
  const double right = width - 72, thickness = chart.series.size() > 1 ? 14 : 20, gap = 8;
  const double pitch = thickness * static_cast<double>(chart.series.size()) + gap;
  const double bottom = drawing.top + pitch * static_cast<double>(chart.categories.size());
  const auto x_of = [&](double value) { return std::lerp(left, right, along.fraction(value)); };

  const double height = drawing.bottom_axis(along, chart.values.label, left, right, bottom);
  for (std::size_t c = 0; c < chart.categories.size(); ++c) {
    const double top = drawing.top + pitch * static_cast<double>(c);
    drawing.text(left - 8, top + pitch / 2 + 4, shortened(chart.categories[c], longest_name), "end");
    for (std::size_t i = 0; i < chart.series.size(); ++i) {
      const bar& each = chart.series[i].bars.at(c);
      const double y = top + gap / 2 + thickness * (static_cast<double>(i) + 0.5);
      double end = x_of(0);
      if (along.shows(each.value)) {
        drawing.stroke(x_of(0), y, x_of(each.value), y, colour(i),
                       fmt::format(R"( stroke-width="{}")", thickness - 2));
        end = std::max(end, x_of(each.value));
        if (each.error > 0) {
          const double from = x_of(each.value - each.error), to = x_of(each.value + each.error);
          drawing.add(fmt::format(
              R"(<path d="M{0:.1f} {2:.1f}v8m0 -4H{1:.1f}m0 -4v8" fill="none" stroke="#1f2933"/>)", from, to,
              y - 4));
          end = std::max(end, to);
        }
      }
      drawing.text(end + 6, y + 4, along.label(each.value), "start");
    }
  }
  drawing.stroke(x_of(0), drawing.top, x_of(0), bottom, ink);
  return drawing.svg(height);
}

}  // namespace yoke::support
