// The results for programs and spreadsheets, in seconds, joules and bytes.
#include <cmath>

#include "compare/report.hpp"
#include "effort/report.hpp"
#include "support/format.hpp"

namespace yoke::compare {
namespace {

using support::json;
using support::or_null;

json figure_of(const variant_result& of, double sample::* figure) {
  const summary all = of.over_runs(figure);
  if (std::isnan(all.median)) return nullptr;
  json runs = json::array();
  for (const sample& run : of.samples) runs.push(run.*figure);
  return json::object({{"median", all.median},
                       {"stddev", all.deviation},
                       {"min", all.least},
                       {"max", all.most},
                       {"runs", runs}});
}

json variant_json(const results& all, const group_result& group, const variant_result& of) {
  json lines;
  if (of.lines) {
    lines = json::object({{"added_lines", of.added_lines}, {"removed_lines", of.removed_lines}});
    set_tally(lines, *of.lines, all.frameworks);
  }
  return json::object({{"name", of.planned.name},
                       {"command", of.planned.program.arguments},
                       {"where", or_null(of.where)},
                       {"output", describe(of.state)},
                       {"problem", or_null(of.problem)},
                       {"largest_error", of.largest_error},
                       {"seconds", figure_of(of, &sample::seconds)},
                       {"speed_up", group.speed_up(of)},
                       {"joules", figure_of(of, &sample::joules)},
                       {"joules_spread", energy_spread(of)},
                       {"energy_delay", figure_of(of, &sample::energy_delay)},
                       {"wall_seconds", figure_of(of, &sample::wall_seconds)},
                       {"cpu_seconds", figure_of(of, &sample::cpu_seconds)},
                       {"peak_memory", figure_of(of, &sample::peak_memory)},
                       {"effort", lines}});
}

std::string count_cell(std::optional<std::size_t> count) { return count ? std::to_string(*count) : ""; }

}  // namespace

std::string json_report(const results& all) {
  json groups = json::array(), sensors = json::array();
  for (const group_result& group : all.groups) {
    json variants = json::array();
    for (const variant_result& each : group.variants) variants.push(variant_json(all, group, each));
    groups.push(json::object({{"name", or_null(group.name)},
                              {"note", or_null(group.note)},
                              {"baseline", group.variants[group.baseline].planned.name},
                              {"own_time", group.own_time()},
                              {"own_joules", group.own_joules()},
                              {"variants", variants}}));
  }
  for (const energy_reading& sensor : all.sensors) {
    sensors.push(json::object({{"id", sensor.id},
                               {"name", or_null(sensor.name)},
                               {"counted", sensor.in_total && sensor.joules},
                               {"problem", or_null(sensor.problem)},
                               {"note", or_null(sensor.note)}}));
  }
  return json::object({{"version", 1},
                       {"title", or_null(all.title)},
                       {"note", or_null(all.note)},
                       {"passed", all.passed()},
                       {"groups", groups},
                       {"sensors", sensors},
                       {"notes", method_notes(all)}})
      .text();
}

std::string csv_report(const results& all) {
  using support::format_exact;
  std::vector<std::string> headings{"group",        "variant",    "where",          "output",
                                    "runs",         "seconds",    "seconds_stddev", "speed_up",
                                    "wall_seconds", "joules",     "joules_spread",  "energy_delay",
                                    "problem",      "code_lines", "added_lines",    "removed_lines"};
  for (const effort::framework& each : all.frameworks) headings.push_back(each.name + "_lines");
  support::table_rows rows;
  for (const group_result& group : all.groups) {
    for (const variant_result& of : group.variants) {
      const summary time = of.over_runs(&sample::seconds);
      rows.push_back({group.name, of.planned.name, of.where, describe(of.state),
                      std::to_string(of.samples.size()), format_exact(time.median),
                      format_exact(time.deviation), format_exact(group.speed_up(of)),
                      format_exact(of.over_runs(&sample::wall_seconds).median),
                      format_exact(of.over_runs(&sample::joules).median), format_exact(energy_spread(of)),
                      format_exact(of.over_runs(&sample::energy_delay).median), of.problem});
      if (of.lines) {
        rows.back().insert(rows.back().end(), {std::to_string(of.lines->code_lines),
                                               count_cell(of.added_lines), count_cell(of.removed_lines)});
        for (const std::size_t lines : of.lines->lines) rows.back().push_back(std::to_string(lines));
      }
      rows.back().resize(headings.size());
    }
  }
  return support::format_csv(headings, rows);
}

}  // namespace yoke::compare
