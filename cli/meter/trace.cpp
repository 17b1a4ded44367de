// Power against time.
#include <algorithm>
#include <stdexcept>

#include "meter/report.hpp"
#include "support/chart.hpp"
#include "support/format.hpp"
#include "support/html.hpp"
#include "support/process.hpp"
#include "support/table.hpp"

namespace yoke::cli {
namespace {

std::string as_csv(const metered_runs& all) {
  support::table_rows rows;
  for (std::size_t run = 0; run < all.runs.size(); ++run) {
    for (const energy_reading& sensor : all.runs[run].sensors) {
      for (const power_sample& sample : sensor.trace) {
        rows.push_back({std::to_string(run + 1), sensor.id, support::format_exact(sample.seconds),
                        support::format_exact(sample.watts)});
      }
    }
  }
  return support::format_csv({"run", "sensor", "seconds", "watts"}, rows);
}

/// Means of neighbours, so that a day's trace still makes a small picture.
std::vector<support::point> thinned(const std::vector<power_sample>& trace) {
  constexpr std::size_t most_points = 2000;
  const std::size_t stride = trace.size() / most_points + 1;
  std::vector<support::point> points;
  for (std::size_t first = 0; first < trace.size(); first += stride) {
    const std::size_t count = std::min(stride, trace.size() - first);
    support::point& mean = points.emplace_back();
    for (std::size_t i = first; i < first + count; ++i) {
      mean.x += trace[i].seconds / static_cast<double>(count);
      mean.y += trace[i].watts / static_cast<double>(count);
    }
  }
  return points;
}

/// The runs follow one another.
support::line_chart chart_of(const metered_runs& all) {
  support::line_chart chart{.title = "Power", .x = {"Time", "s"}, .y = {"Power", "W"}};
  for (std::size_t sensor = 0; sensor < all.runs.front().sensors.size(); ++sensor) {
    std::vector<power_sample> trace;
    double before = 0;
    for (const measurement& run : all.runs) {
      for (const power_sample& sample : run.sensors[sensor].trace) {
        trace.push_back({before + sample.seconds, sample.watts});
      }
      before += run.seconds;
    }
    const energy_reading& about = all.runs.front().sensors[sensor];
    if (!trace.empty()) chart.lines.push_back({about.id, thinned(trace), !about.in_total});
  }
  if (chart.lines.empty()) chart.title = "No sensor gave a power during the run";
  return chart;
}

std::string as_svg(const metered_runs& all) { return support::to_svg(chart_of(all)); }

std::string as_html(const metered_runs& all) {
  support::html_page page("yoke meter");
  return page.code(support::shell_words(all.command)).chart(chart_of(all)).code(meter_text(all)).text();
}

}  // namespace

trace_writer trace_writer_for(const std::string& path) {
  if (path.ends_with(".csv")) return as_csv;
  if (path.ends_with(".svg")) return as_svg;
  if (path.ends_with(".html")) return as_html;
  throw std::runtime_error("the trace " + path + " must end in .csv, .svg or .html");
}

}  // namespace yoke::cli
