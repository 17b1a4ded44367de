#include "tune/findings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "support/format.hpp"
#include "support/html.hpp"
#include "support/json.hpp"
#include "support/table.hpp"

namespace yoke::tune {
namespace {

using detail::calibration;
using detail::curve;
using detail::route;
using detail::sample;
using support::align;
using support::json;

/// `ratio` is the old route's time over the new one's, or 0 where either is missing.
template <class Ratio>
std::optional<double> crossover(const curve& kernel, const Ratio& ratio) {
  // The cut that the samples contradict least, so that one disturbed timing does not move it.
  std::size_t cut = kernel.samples.size();
  int score = 0;
  int best = 0;
  for (std::size_t k = kernel.samples.size(); k-- != 0;) {
    const double gain = ratio(kernel.samples[k]);
    score += gain > 1 ? 1 : -1;
    if (score <= best) continue;
    best = score;
    cut = k;
  }
  if (cut == kernel.samples.size()) return std::nullopt;
  const sample& after = kernel.samples[cut];
  if (cut == 0 || ratio(kernel.samples[cut - 1]) == 0) return after.size;
  const sample& before = kernel.samples[cut - 1];
  const double part = std::log(ratio(before)) / std::log(ratio(before) / ratio(after));
  return before.size * std::pow(after.size / before.size, part);
}

double over(double seconds, double other) { return other == 0 ? 0 : seconds / other; }

/// Two digits, which is all that timings support.
std::string size_text(std::optional<double> size) {
  if (!size) return "never";
  const double unit = std::pow(10, std::max(std::floor(std::log10(*size)) - 1, 0.0));
  return support::format_count(static_cast<std::uint64_t>(std::round(*size / unit) * unit));
}

std::vector<support::column> columns_for(const calibration& measured) {
  std::vector<support::column> columns{{"kernel"}, {"all cores from", align::right}};
  if (!measured.gpu.empty()) {
    columns.insert(
        columns.end(),
        {{"GPU from, its data", align::right}, {"GPU from, host data", align::right}, {"best split"}});
  }
  columns.push_back({"measured to", align::right});
  return columns;
}

support::table_rows rows_for(const calibration& measured) {
  support::table_rows rows;
  for (const curve& kernel : measured.curves) {
    if (kernel.samples.empty()) continue;
    const crossovers found = find_crossovers(kernel);
    std::vector<std::string> row{kernel.name, size_text(found.team)};
    if (!measured.gpu.empty()) {
      row.insert(row.end(),
                 {size_text(found.gpu_resident), size_text(found.gpu_host),
                  found.best_split == nullptr ? "none"
                                              : fmt::format("{:.2f}x, CPU {:.0f}%", found.split_gain,
                                                            100 * found.best_split->cpu_share)});
    }
    row.push_back(size_text(kernel.samples.back().size));
    rows.push_back(std::move(row));
  }
  return rows;
}

std::string device_watts(const char* device, std::optional<double> idle, const char* partly,
                         std::optional<double> part, std::optional<double> busy) {
  return fmt::format("{} power: {:.0f} W idle, {}{:.0f} W at work.", device, idle.value_or(0),
                     part ? fmt::format("{:.0f} W {}, ", *part, partly) : "", busy.value_or(0));
}

std::vector<std::string> machine_facts(const detail::machine_profile& machine) {
  using support::format_quantity;
  using support::format_seconds;
  std::vector<std::string> facts{"Machine: " + support::printable(machine.key) + "."};
  const detail::machine_constants& cpu = machine.tuned.front().constants;
  if (find_crossovers(machine.tuned.front().curves.front()).team) {
    facts.push_back(fmt::format("CPU: a team starts in {}, and is up to {:.1f} times as fast as one core.",
                                format_seconds(cpu.fork), cpu.speedup));
  }
  for (const calibration& each : machine.tuned) {
    if (each.gpu.empty()) continue;
    facts.push_back(
        fmt::format("{}: a launch takes {}, and a round trip {}; the link gives {} up and {} down.",
                    support::printable(each.gpu), format_seconds(each.constants.launch),
                    format_seconds(each.link.round_trip), format_quantity(each.link.up, "B/s"),
                    format_quantity(each.link.down, "B/s")));
  }
  if (machine.cuda_start != 0) facts.push_back("CUDA starts in " + format_seconds(machine.cuda_start) + ".");
  const detail::power_draw& watts = machine.watts;
  if (watts.cpu)
    facts.push_back(device_watts("CPU", watts.cpu_idle, "on one core", watts.cpu_one, watts.cpu));
  if (watts.gpu)
    facts.push_back(device_watts("GPU", watts.gpu_idle, "copying", watts.gpu_copying, watts.gpu));
  return facts;
}

std::string legend(const calibration& measured) {
  return std::string("The number of elements from which each is faster") +
         (measured.gpu.empty() ? "" : ", with " + support::printable(measured.gpu));
}

support::line_chart chart_of(const curve& kernel) {
  support::line_chart chart{kernel.name, {"elements", "", true}, {"time for each element", "s", true}};
  const auto add = [&](const char* name, bool dashed, const auto& seconds) {
    support::line drawn{name, {}, dashed};
    for (const sample& at : kernel.samples) {
      if (seconds(at) != 0) drawn.points.push_back({at.size, seconds(at) / at.size});
    }
    if (!drawn.points.empty()) chart.lines.push_back(std::move(drawn));
  };
  const auto on = [](route how) { return [how](const sample& at) { return at.seconds[how]; }; };
  add("one core", false, on(route::alone));
  add("all cores", false, [](const sample& at) {
    const double bypassing = at.seconds[route::streaming];
    return bypassing == 0 ? at.seconds[route::together] : std::min(bypassing, at.seconds[route::together]);
  });
  add("GPU, its data", false, on(route::gpu));
  add("GPU, host data", false, on(route::gpu_staged));
  add("split", true, on(route::split));
  return chart;
}

json kernel_json(const curve& kernel) {
  const crossovers found = find_crossovers(kernel);
  json samples = json::array();
  for (const sample& at : kernel.samples) {
    json seconds = json::object();
    for (std::size_t k = 0; k < detail::route_names.size(); ++k) {
      seconds.set(detail::route_names[k], support::or_null(at.seconds[static_cast<route>(k)]));
    }
    samples.push(json::object(
        {{"size", std::llround(at.size)}, {"bytes", std::llround(at.bytes)}, {"seconds", seconds}}));
  }
  json split;
  if (found.best_split != nullptr) {
    split = json::object({{"size", std::llround(found.best_split->size)},
                          {"gain", found.split_gain},
                          {"cpu_share", found.best_split->cpu_share}});
  }
  return json::object({{"name", kernel.name},
                       {"all_cores_from", found.team},
                       {"gpu_from", found.gpu_resident},
                       {"gpu_staged_from", found.gpu_host},
                       {"best_split", split},
                       {"samples", samples}});
}

}  // namespace

double cpu_seconds(const sample& at) {
  double least = INFINITY;
  for (const route how : {route::alone, route::together, route::streaming}) {
    if (at.seconds[how] != 0) least = std::min(least, at.seconds[how]);
  }
  return least;
}

crossovers find_crossovers(const curve& kernel) {
  crossovers found{
      crossover(kernel, [](const sample& at) { return over(at.core, at.seconds[route::together]); }),
      crossover(kernel, [](const sample& at) { return over(cpu_seconds(at), at.seconds[route::gpu]); }),
      crossover(kernel,
                [](const sample& at) { return over(cpu_seconds(at), at.seconds[route::gpu_staged]); })};
  for (const sample& at : kernel.samples) {
    const double gain =
        over(std::min(cpu_seconds(at), at.seconds[route::gpu_staged]), at.seconds[route::split]);
    if (gain <= std::max(found.split_gain, 1.05)) continue;
    found.best_split = &at;
    found.split_gain = gain;
  }
  return found;
}

std::string findings_text(const results& found) {
  std::string text;
  for (const std::string& fact : machine_facts(found.machine)) text += fact + "\n";
  for (const calibration& each : found.machine.tuned)
    text += "\n" + legend(each) + ":\n" + support::format_table(columns_for(each), rows_for(each));
  if (!found.notes.empty()) text += "\n";
  for (const std::string& note : found.notes) text += support::printable(note) + "\n";
  return text;
}

std::string findings_json(const results& found) {
  json watts = json::object();
  for (const detail::power_name& each : detail::power_names)
    watts.set(each.name, found.machine.watts.*each.member);
  json calibrations = json::array();
  for (const calibration& measured : found.machine.tuned) {
    json constants = json::object();
    for (const detail::constant_name& each : detail::constant_names)
      constants.set(each.name, measured.constants.*each.member);
    json kernels = json::array();
    for (const curve& kernel : measured.curves) kernels.push(kernel_json(kernel));
    const json gpu = json::object({{"name", measured.gpu},
                                   {"upload_rate", measured.link.up},
                                   {"download_rate", measured.link.down},
                                   {"round_trip", measured.link.round_trip}});
    calibrations.push(json::object(
        {{"gpu", measured.gpu.empty() ? json() : gpu}, {"constants", constants}, {"kernels", kernels}}));
  }
  return json::object({{"machine", found.machine.key},
                       {"cuda_start", support::or_null(found.machine.cuda_start)},
                       {"watts", watts},
                       {"calibrations", calibrations},
                       {"notes", found.notes}})
      .text();
}

std::string findings_page(const results& found) {
  support::html_page page("yoke tune");
  page.list(machine_facts(found.machine));
  for (const std::string& note : found.notes) page.warning(note);
  for (const calibration& each : found.machine.tuned) {
    page.heading("Crossovers").paragraph(legend(each) + ".").table(columns_for(each), rows_for(each));
    page.heading("Times").paragraph(
        "The lowest line is the fastest. One core is timed until a team has clearly won.");
    for (const curve& kernel : each.curves) page.chart(chart_of(kernel));
  }
  return page.text();
}

}  // namespace yoke::tune
