#include "effort/report.hpp"

#include <fmt/core.h>

#include "support/format.hpp"
#include "support/table.hpp"

namespace yoke::effort {
namespace {

using support::format_count;
using support::json;

double share(std::size_t lines, const tally& count) {
  return lines == 0 ? 0 : static_cast<double>(lines) / static_cast<double>(count.code_lines);
}

}  // namespace

std::string label_of(const source_line& line, const std::vector<framework>& frameworks) {
  std::string names;
  for (std::size_t f = 0; f < frameworks.size(); ++f) {
    if ((line.frameworks >> f & 1) != 0) names.append(names.empty() ? "" : "+").append(frameworks[f].name);
  }
  return names.empty() && line.code != 0 ? "code" : names;
}

std::string effort_table(const census& counted, bool each_file) {
  std::vector<support::column> columns{{"File"}, {"Code lines", support::align::right}};
  std::vector<std::size_t> used;
  for (std::size_t f = 0; f < counted.frameworks.size(); ++f) {
    if (counted.total.lines[f] == 0) continue;
    used.push_back(f);
    columns.push_back({counted.frameworks[f].title, support::align::right});
  }
  support::table_rows rows;
  const auto add = [&](const std::string& name, const tally& count) {
    rows.push_back({name, format_count(count.code_lines)});
    for (const std::size_t f : used)
      rows.back().push_back(count.lines[f] == 0 ? "-" : format_count(count.lines[f]));
  };
  if (each_file) {
    for (const counted_file& file : counted.files) add(file.path, file.count);
  }
  const std::size_t files = counted.files.size();
  add(fmt::format("Total, {} {}", format_count(files), files == 1 ? "file" : "files"), counted.total);
  if (!used.empty()) rows.push_back({"Share of the code", ""});
  for (const std::size_t f : used)
    rows.back().push_back(support::format_percent(share(counted.total.lines[f], counted.total)));
  return format_table(columns, rows);
}

std::string effort_listing(const census& counted) {
  std::string listing;
  for (const counted_file& file : counted.files) {
    listing += fmt::format("{}{}\n", listing.empty() ? "" : "\n", support::printable(file.path));
    std::size_t number = 0;
    for_each_line(file.text, [&](std::string_view text, bool broken) {
      if (!broken && text.empty()) return;
      const std::string kind = label_of(file.lines[number++], counted.frameworks);
      listing +=
          fmt::format("{:5} {:12} | ", number, support::printable(kind)) + support::printable(text) + '\n';
    });
  }
  return listing;
}

void set_tally(json& object, const tally& count, const std::vector<framework>& frameworks) {
  json shares = json::object();
  for (std::size_t f = 0; f < frameworks.size(); ++f) {
    shares.set(frameworks[f].name,
               json::object({{"lines", count.lines[f]}, {"percent", 100 * share(count.lines[f], count)}}));
  }
  object.set("code_lines", count.code_lines)
      .set("framework_lines", count.framework_lines)
      .set("frameworks", std::move(shares));
}

std::string effort_json(const census& counted) {
  json files = json::array(), skipped = json::array();
  for (const counted_file& file : counted.files) {
    json entry = json::object({{"path", file.path}});
    set_tally(entry, file.count, counted.frameworks);
    files.push(std::move(entry));
  }
  for (const skipped_file& file : counted.skipped)
    skipped.push(json::object({{"path", file.path}, {"reason", file.reason}}));
  json all = json::object({{"version", 1}});
  set_tally(all, counted.total, counted.frameworks);
  return all.set("files", std::move(files)).set("skipped", std::move(skipped)).text();
}

}  // namespace yoke::effort
