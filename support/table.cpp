#include "support/table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstddef>

#include "support/format.hpp"

namespace yoke::support {
namespace {

/// Columns on a terminal. fmt knows which characters take two, and shows it by how it pads.
std::size_t width_of(const std::string& cell) {
  return 2 * cell.size() - fmt::formatted_size("{:{}}", printable(cell), cell.size());
}

bool is_number(const std::string& cell) {
  double value = 0;
  const char* last = cell.data() + cell.size();
  return std::from_chars(cell.data(), last, value).ptr == last && cell.find_first_of("nN") == cell.npos;
}

std::string csv_cell(std::string cell) {
  const std::size_t first = cell.find_first_not_of(" \t\r\n");
  if (first != cell.npos && cell.find_first_of("=+-@", first) == first && !is_number(cell)) {
    cell.insert(0, 1, '\'');
  }
  // Some spreadsheets split at semicolons and tabs too.
  if (cell.find_first_of(",;\t\"\r\n") == cell.npos) return cell;
  std::string quoted = "\"";
  for (const char c : cell) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

}  // namespace

std::string format_table(const std::vector<column>& columns, const table_rows& rows) {
  std::vector<std::string> lines(rows.size() + 1);
  for (std::size_t c = 0; c < columns.size(); ++c) {
    std::size_t width = width_of(columns[c].heading);
    for (const auto& row : rows) width = std::max(width, width_of(row.at(c)));
    for (std::size_t r = 0; r < lines.size(); ++r) {
      std::string cell = printable(r == 0 ? columns[c].heading : rows[r - 1][c]);
      cell.insert(columns[c].side == align::left ? cell.size() : 0, width - width_of(cell), ' ');
      lines[r] += cell + "  ";
    }
  }
  std::string text;
  for (const std::string& line : lines) text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  return text;
}

std::string format_csv(const std::vector<std::string>& headings, const table_rows& rows) {
  std::string text;
  const auto add = [&text](const std::vector<std::string>& row) {
    for (std::size_t c = 0; c < row.size(); ++c) text.append(c == 0 ? "" : ",").append(csv_cell(row[c]));
    text += '\n';
  };
  add(headings);
  for (const auto& row : rows) add(row);
  return text;
}

}  // namespace yoke::support
