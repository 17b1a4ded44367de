// The table and its notes, for people.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "compare/report.hpp"
#include "support/format.hpp"

namespace yoke::compare {
namespace {

using support::align;
using support::format_count;

std::string time_cell(const variant_result& of, double sample::* figure) {
  const summary time = of.over_runs(figure);
  return support::format_spread(time.median, time.deviation, "s");
}

std::string frameworks_cell(const variant_result& of, const std::vector<effort::framework>& frameworks) {
  std::string cell;
  for (std::size_t f = 0; of.lines && f < frameworks.size(); ++f) {
    if (of.lines->lines[f] == 0) continue;
    cell += fmt::format("{}{} {}", cell.empty() ? "" : ", ", frameworks[f].title,
                        format_count(of.lines->lines[f]));
  }
  return cell.empty() ? "-" : cell;
}

std::vector<std::string> cells_of(const results& all, const group_result& group, const variant_result& of) {
  const double speed_up = group.speed_up(of);
  const bool is_baseline = &of == &group.variants[group.baseline];
  return {group.name,
          of.planned.name,
          of.where.empty() ? "-" : of.where,
          time_cell(of, &sample::seconds),
          std::isnan(speed_up) ? "-" : support::format_number(speed_up) + 'x',
          group.own_time() ? support::format_quantity(of.over_runs(&sample::wall_seconds).median, "s") : "-",
          support::format_spread(of.over_runs(&sample::joules).median, energy_spread(of), "J"),
          support::format_quantity(of.over_runs(&sample::energy_delay).median, "J·s"),
          of.lines ? format_count(of.lines->code_lines) : "-",
          of.added_lines && !is_baseline ? format_count(*of.added_lines) : "-",
          frameworks_cell(of, all.frameworks),
          describe(of.state)};
}

void note_sensors(const results& all, std::vector<std::string>& notes) {
  std::string counted;
  for (const energy_reading& sensor : all.sensors) {
    if (!sensor.in_total || !sensor.joules) continue;
    counted += fmt::format("{}{} ({})", counted.empty() ? "" : ", ", sensor.id, sensor.name);
  }
  if (!counted.empty()) {
    notes.push_back(
        fmt::format("Energy is that of {} over the whole run, idle power included. Energy-delay is that "
                    "times the whole run's time.",
                    counted));
  }
  for (const energy_reading& sensor : all.sensors) {
    if (!sensor.joules) notes.push_back(fmt::format("No energy for {}: {}", sensor.id, sensor.problem));
    if (sensor.joules && !sensor.note.empty()) notes.push_back(fmt::format("{}: {}", sensor.id, sensor.note));
  }
}

/// `text` on one line, with no character that Markdown would act on.
std::string markdown_text(std::string_view text) {
  std::string escaped;
  for (const char c : support::printable(text)) {
    if (std::string_view("\\`*_[]<>|&~#$").find(c) != std::string_view::npos) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

/// All that goes under the table.
std::vector<std::string> footnotes(const results& all) {
  std::vector<std::string> lines = problems_in(all.groups);
  if (!all.note.empty()) lines.push_back(all.note);
  for (const group_result& group : all.groups) {
    if (!group.note.empty()) lines.push_back(fmt::format("{}: {}", group.name, group.note));
  }
  for (std::string& note : method_notes(all)) lines.push_back(std::move(note));
  return lines;
}

}  // namespace

double energy_spread(const variant_result& of) {
  const double uncertainty = of.over_runs(&sample::uncertainty).median;
  return std::fmax(of.over_runs(&sample::joules).deviation, uncertainty > 0 ? uncertainty : unknown);
}

std::string energy_heading(const results& all) {
  const auto own = [](const group_result& group) { return group.own_joules(); };
  if (std::any_of(all.groups.begin(), all.groups.end(), own)) return "Energy";
  std::set<energy_domain> read;
  for (const energy_reading& sensor : all.sensors) {
    if (sensor.in_total && sensor.joules) read.insert(sensor.domain);
  }
  if (read == std::set{energy_domain::gpu}) return "GPU energy";
  return read.contains(energy_domain::package) && !read.contains(energy_domain::gpu) ? "CPU energy"
                                                                                     : "Energy";
}

shown_table results_table(const results& all, std::span<const group_result> groups) {
  shown_table table{{{"Group"},
                     {"Variant"},
                     {"Ran on"},
                     {"Time", align::right},
                     {"Speed-up", align::right},
                     {"Whole run", align::right},
                     {energy_heading(all), align::right},
                     {"Energy-delay", align::right},
                     {"Lines", align::right},
                     {"Added", align::right},
                     {"Framework lines"},
                     {"Output"}},
                    {}};
  for (const group_result& group : groups) {
    for (const variant_result& each : group.variants) table.rows.push_back(cells_of(all, group, each));
  }
  for (std::ptrdiff_t c = std::ssize(table.columns) - 1; c >= 0; --c) {
    const auto is_empty = [c](const auto& row) { return row[c] == "-"; };
    const bool silent =
        c == 0 ? groups.size() == 1 : c > 1 && std::all_of(table.rows.begin(), table.rows.end(), is_empty);
    if (!silent) continue;
    table.columns.erase(table.columns.begin() + c);
    for (auto& row : table.rows) row.erase(row.begin() + c);
  }
  return table;
}

std::vector<std::string> problems_in(std::span<const group_result> groups) {
  std::vector<std::string> problems;
  for (const group_result& group : groups) {
    for (const variant_result& each : group.variants) {
      if (each.problem.empty()) continue;
      problems.push_back(fmt::format("{}{}{} {}: {}", group.name, group.name.empty() ? "" : ", ",
                                     each.planned.name, describe(each.state), each.problem));
    }
  }
  return problems;
}

std::vector<std::string> method_notes(const results& all) {
  std::set<std::size_t> runs;
  std::set<std::string> baselines;
  bool own_time = false, own_joules = false, metered = false, no_output = false, has_added = false;
  for (const group_result& group : all.groups) {
    own_time = own_time || group.own_time();
    (group.own_joules() ? own_joules : metered) = true;
    baselines.insert(group.variants[group.baseline].planned.name);
    for (const variant_result& each : group.variants) {
      if (!each.samples.empty()) runs.insert(each.samples.size());
      no_output = no_output || each.state == verdict::no_output;
      has_added = has_added || each.added_lines;
    }
  }
  std::vector<std::string> notes;
  if (all.interrupted_by != 0)
    notes.emplace_back("The comparison was interrupted; these are the runs that had ended.");
  if (no_output)
    notes.emplace_back("With no output, nothing was checked: print a result, or name an output_file.");
  if (!runs.empty()) {
    const std::string range = runs.size() == 1 ? std::to_string(*runs.begin())
                                               : fmt::format("{} to {}", *runs.begin(), *runs.rbegin());
    notes.push_back(fmt::format(
        "{} Speed-up{} against {}.",
        range == "1" ? "Figures are of one run."
                     : fmt::format("Figures are medians of {} runs, ± their standard deviation.", range),
        has_added ? " and added lines are" : " is",
        baselines.size() == 1 ? *baselines.begin() : "each group's baseline"));
  }
  if (own_time)
    notes.emplace_back(own_joules ? "Time and energy are what each program reports."
                                  : "Time is what each program reports.");
  if (metered) note_sensors(all, notes);
  notes.insert(notes.end(), all.remarks.begin(), all.remarks.end());
  return notes;
}

std::string text_report(const results& all) {
  const shown_table table = results_table(all, all.groups);
  std::string text = all.title.empty() ? "" : support::printable(all.title) + "\n\n";
  text += format_table(table.columns, table.rows) + '\n';
  for (const std::string& line : footnotes(all)) text += support::printable(line) + '\n';
  return text;
}

std::string markdown_report(const results& all) {
  const shown_table table = results_table(all, all.groups);
  std::string text = all.title.empty() ? "" : fmt::format("# {}\n\n", markdown_text(all.title)), rule;
  for (const support::column& each : table.columns) {
    text += fmt::format("| {} ", each.heading);
    rule += each.side == align::right ? "|--:" : "|---";
  }
  text += fmt::format("|\n{}|\n", rule);
  for (const auto& row : table.rows) {
    for (const std::string& cell : row) text += fmt::format("| {} ", markdown_text(cell));
    text += "|\n";
  }
  text += '\n';
  for (const std::string& line : footnotes(all)) text += fmt::format("- {}\n", markdown_text(line));
  return text;
}

report_writer writer_for(const std::string& path) {
  const std::string name = effort::lowered(path);
  if (name.ends_with(".html") || name.ends_with(".htm")) return html_report;
  if (name.ends_with(".json")) return json_report;
  if (name.ends_with(".csv")) return csv_report;
  if (name.ends_with(".md")) return markdown_report;
  if (name.ends_with(".txt")) return text_report;
  throw std::runtime_error(fmt::format("--output {} must end in .html, .json, .csv, .md or .txt", path));
}

}  // namespace yoke::compare
