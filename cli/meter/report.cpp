#include "meter/report.hpp"

#include <array>
#include <cmath>

#include "support/format.hpp"
#include "support/json.hpp"
#include "support/statistics.hpp"
#include "support/table.hpp"

namespace yoke::cli {
namespace {

using support::deviation;
using support::json;
using support::mean;
using support::or_null;

/// NaN stands for no reading throughout, so that a sum or mean that lacks one has none either.
constexpr double none = NAN;

/// A sensor, or the total, over all runs.
struct account {
  energy_reading about;
  std::vector<double> joules;  ///< By run.
  double uncertainty = 0;
  double idle_watts = none;

  bool known() const { return !std::isnan(mean(joules)); }
  bool counted() const { return about.in_total && known(); }
};

struct summary {
  std::vector<double> seconds;  ///< By run.
  std::vector<account> sensors;
  account total;
  std::vector<std::string> counted;
  std::vector<std::string> missing;  ///< Those that would be in the total if they could be read.

  double watts(const account& of) const { return mean(of.joules) / mean(seconds); }
  double above_idle(const account& of) const { return mean(of.joules) - of.idle_watts * mean(seconds); }
};

account account_of(const metered_runs& all, std::size_t sensor) {
  account made;
  made.about = all.runs.front().sensors[sensor];
  for (const measurement& run : all.runs) {
    const energy_reading& reading = run.sensors[sensor];
    made.joules.push_back(reading.joules.value_or(none));
    made.uncertainty += reading.uncertainty / static_cast<double>(all.runs.size());
    if (made.about.problem.empty()) made.about.problem = reading.problem;
    if (made.about.note.size() < reading.note.size()) made.about.note = reading.note;
  }
  if (const energy_reading* idle = all.idle ? all.idle->find(made.about.id) : nullptr) {
    made.idle_watts = idle->watts.value_or(none);
  }
  return made;
}

summary summarise(const metered_runs& all) {
  summary made;
  for (const measurement& run : all.runs) made.seconds.push_back(run.seconds);
  account& total = made.total;
  total.about.id = "total";
  total.joules.assign(all.runs.size(), 0);
  total.idle_watts = 0;
  for (std::size_t sensor = 0; sensor < all.runs.front().sensors.size(); ++sensor) {
    const account& each = made.sensors.emplace_back(account_of(all, sensor));
    if (!each.known() && (each.about.in_total || each.about.source.empty()))
      made.missing.push_back(each.about.id);
    if (!each.counted()) continue;
    made.counted.push_back(each.about.id);
    for (std::size_t run = 0; run < all.runs.size(); ++run) total.joules[run] += each.joules[run];
    total.uncertainty += each.uncertainty;
    total.idle_watts += each.idle_watts;
  }
  if (made.counted.empty()) total.joules.assign(all.runs.size(), total.idle_watts = none);
  return made;
}

std::string joined(const std::vector<std::string>& words) {
  std::string text;
  for (const std::string& word : words) text += (text.empty() ? "" : ", ") + word;
  return text;
}

std::vector<std::string> row_of(const summary& whole, const account& of, const std::string& remark) {
  if (!of.known()) return {of.about.id, "null", "", "", "", "", remark};
  return {of.about.id,
          support::format_spread(mean(of.joules), deviation(of.joules), "J"),
          "± " + support::format_quantity(of.uncertainty, "J"),
          support::format_quantity(whole.watts(of), "W"),
          support::format_quantity(of.idle_watts, "W"),
          support::format_quantity(whole.above_idle(of), "J"),
          remark};
}

void add_figures(json& to, const summary& whole, const account& of) {
  to.set("joules", mean(of.joules))
      .set("joules_deviation", deviation(of.joules))
      .set("joules_uncertainty", of.known() ? of.uncertainty : none)
      .set("joules_above_idle", whole.above_idle(of))
      .set("watts", whole.watts(of))
      .set("idle_watts", of.idle_watts)
      .set("joules_by_run", of.joules);
}

}  // namespace

std::string meter_text(const metered_runs& all) {
  const summary whole = summarise(all);
  std::string text = "Time: " + support::format_spread(mean(whole.seconds), deviation(whole.seconds), "s");
  if (all.runs.size() > 1)
    text += " (mean and standard deviation of " + std::to_string(all.runs.size()) + " runs)";
  if (all.status != 0) text += ", ending with status " + std::to_string(all.status);
  text += "\n\n";

  support::table_rows rows;
  std::vector<std::string> notes = all.notes;
  for (const account& each : whole.sensors) {
    const bool left_out = each.known() && !each.about.in_total;
    rows.push_back(row_of(whole, each, each.about.name + (left_out ? " (not in the total)" : "")));
    const std::string& remark = each.known() ? each.about.note : each.about.problem;
    if (!remark.empty()) notes.push_back(each.about.id + ": " + remark + '.');
  }
  const bool partial = !whole.counted.empty() && !whole.missing.empty();
  rows.push_back(row_of(whole, whole.total, partial ? "without " + joined(whole.missing) : ""));
  if (!all.servers.empty()) notes.push_back("The GPUs are those of " + joined(all.servers) + '.');
  if (whole.total.uncertainty > 0.1 * mean(whole.total.joules)) {
    notes.emplace_back("The program is short for these sensors; give it more work for a closer figure.");
  }

  constexpr auto right = support::align::right;
  text += support::format_table({{"Sensor"},
                                 {"Energy", right},
                                 {"Uncertainty", right},
                                 {"Mean power", right},
                                 {"Idle power", right},
                                 {"Above idle", right},
                                 {""}},
                                rows);
  if (!notes.empty()) text += '\n';
  for (const std::string& note : notes) text += support::printable(note) + '\n';
  return text;
}

std::string meter_json(const metered_runs& all) {
  constexpr std::array domains{"package", "dram", "gpu", "platform", "other"};
  const summary whole = summarise(all);
  json report = json::object({{"version", 1},
                              {"command", all.command},
                              {"servers", all.servers},
                              {"status", all.status},
                              {"runs", all.runs.size()},
                              {"seconds", mean(whole.seconds)},
                              {"seconds_deviation", deviation(whole.seconds)},
                              {"seconds_by_run", whole.seconds}});
  add_figures(report, whole, whole.total);
  json sensors = json::array();
  for (const account& each : whole.sensors) {
    json entry = json::object({{"id", each.about.id},
                               {"name", or_null(each.about.name)},
                               {"domain", domains.at(static_cast<std::size_t>(each.about.domain))},
                               {"source", or_null(each.about.source)},
                               {"in_total", each.counted()}});
    add_figures(entry, whole, each);
    sensors.push(entry.set("problem", or_null(each.about.problem)).set("note", or_null(each.about.note)));
  }
  return report.set("missing", whole.missing).set("sensors", sensors).set("notes", all.notes).text();
}

}  // namespace yoke::cli
