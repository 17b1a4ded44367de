// The results as a page with charts.
#include <algorithm>
#include <cmath>

#include "compare/report.hpp"
#include "support/html.hpp"

namespace yoke::compare {
namespace {

using support::bar;
using support::bar_chart;

bar_chart empty_chart(const group_result& group, std::string title, std::string unit) {
  bar_chart chart{std::move(title), {.unit = std::move(unit)}};
  for (const variant_result& each : group.variants) {
    chart.categories.push_back(each.planned.name + (each.state == verdict::differs ? " (differs)" : ""));
  }
  return chart;
}

template <class Measure>
void add_series(bar_chart& chart, const group_result& group, std::string name, Measure measure) {
  chart.series.push_back({std::move(name)});
  for (const variant_result& each : group.variants) chart.series.back().bars.push_back(measure(each));
}

/// Adds the chart if it has anything to show, on a log axis if short bars would vanish.
void show(support::html_page& page, bar_chart chart) {
  double least = HUGE_VAL, most = 0;
  for (const bar& each : chart.series.front().bars) {
    least = std::fmin(least, each.value);
    most = std::fmax(most, each.value);
  }
  if (least > most) return;
  chart.values.log = least > 0 && most > 50 * least && chart.series.size() == 1;
  if (chart.values.log) chart.values.label = "logarithmic scale";
  page.chart(chart);
}

void add_charts(support::html_page& page, const results& all, const group_result& group) {
  const auto show_figure = [&](std::string title, std::string unit, double sample::* figure) {
    bar_chart chart = empty_chart(group, std::move(title), std::move(unit));
    add_series(chart, group, "", [figure](const variant_result& of) {
      const summary runs = of.over_runs(figure);
      return bar{runs.median, figure == &sample::joules ? energy_spread(of) : runs.deviation};
    });
    show(page, std::move(chart));
  };
  show_figure("Time", "s", &sample::seconds);
  show_figure(energy_heading(all), "J", &sample::joules);
  show_figure("Energy-delay product", "J·s", &sample::energy_delay);

  bar_chart chart = empty_chart(group, "Effort", "");
  const auto count = [](std::size_t lines) { return static_cast<double>(lines); };
  add_series(chart, group, "Code lines",
             [&](const variant_result& of) { return bar{of.lines ? count(of.lines->code_lines) : unknown}; });
  add_series(
      chart, group, "Added to " + group.variants[group.baseline].planned.name,
      [&](const variant_result& of) { return bar{of.added_lines ? count(*of.added_lines) : unknown}; });
  add_series(chart, group, "Framework lines", [&](const variant_result& of) {
    return bar{of.lines ? count(of.lines->framework_lines) : unknown};
  });
  show(page, std::move(chart));
}

}  // namespace

std::string html_report(const results& all) {
  support::html_page page(all.title.empty() ? "Comparison" : all.title);
  if (!all.note.empty()) page.paragraph(all.note);
  support::table_rows commands;
  for (const group_result& group : all.groups) {
    if (!group.name.empty()) page.heading(group.name);
    if (!group.note.empty()) page.paragraph(group.note);
    const shown_table table = results_table(all, {&group, 1});
    page.table(table.columns, table.rows);
    for (const std::string& problem : problems_in({&group, 1})) page.warning(problem);
    add_charts(page, all, group);
    for (const variant_result& each : group.variants) {
      const std::vector<std::string>& words = each.planned.program.arguments;
      commands.push_back({(group.name.empty() ? "" : group.name + ", ") + each.planned.name,
                          words == shell_command(words.back()) ? words.back() : support::shell_words(words)});
    }
  }
  return page.heading("Method").list(method_notes(all)).table({{"Variant"}, {"Command"}}, commands).text();
}

}  // namespace yoke::compare
