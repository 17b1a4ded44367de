// A comparison's results in each format.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "compare/results.hpp"
#include "support/table.hpp"

namespace yoke::compare {

using report_writer = std::string (*)(const results&);

std::string text_report(const results& all);
std::string markdown_report(const results& all);
std::string html_report(const results& all);
std::string json_report(const results& all);
std::string csv_report(const results& all);

/// The writer for a file with that suffix. Throws if there is none.
report_writer writer_for(const std::string& path);

// The rest is what the formats for people share.

struct shown_table {
  std::vector<support::column> columns;
  support::table_rows rows;
};

/// A row for each variant of `groups`. A column that would say nothing is left out.
shown_table results_table(const results& all, std::span<const group_result> groups);

/// A sentence for each variant that failed or differs.
std::vector<std::string> problems_in(std::span<const group_result> groups);

/// How the figures were taken, and what they leave out.
std::vector<std::string> method_notes(const results& all);

/// "Energy", or "GPU energy" and the like where the sensors see only part of the machine.
std::string energy_heading(const results& all);

/// The larger of the runs' deviation and the sensors' uncertainty.
double energy_spread(const variant_result& of);

}  // namespace yoke::compare
