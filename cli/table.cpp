#include "table.hpp"

#include <algorithm>
#include <cstddef>

namespace yoke::cli {

std::string format_table(const std::vector<column>& columns,
                         const std::vector<std::vector<std::string>>& rows) {
  std::vector<std::string> lines(rows.size() + 1);
  for (std::size_t c = 0; c < columns.size(); ++c) {
    std::size_t width = columns[c].heading.size();
    for (const auto& row : rows) width = std::max(width, row[c].size());
    for (std::size_t r = 0; r < lines.size(); ++r) {
      std::string cell = r == 0 ? columns[c].heading : rows[r - 1][c];
      cell.insert(columns[c].side == align::left ? cell.size() : 0, width - cell.size(), ' ');
      lines[r] += cell + "  ";
    }
  }
  std::string text;
  for (const std::string& line : lines) text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  return text;
}

}  // namespace yoke::cli
