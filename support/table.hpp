// Tables, for a terminal and for a spreadsheet.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace yoke::support {

enum class align : std::uint8_t { left, right };

struct column {
  std::string heading;
  align side = align::left;  ///< Right for numbers.
};

/// Each row has one cell for each column.
using table_rows = std::vector<std::vector<std::string>>;

/// The headings, then a line for each row, aligned. Control characters in a cell show as spaces.
std::string format_table(const std::vector<column>& columns, const table_rows& rows);

/// The same as CSV (RFC 4180). A cell that a spreadsheet would take for a formula gets an apostrophe in
/// front; a plain number, negative or not, stays as it is. Write numbers with `format_exact`.
std::string format_csv(const std::vector<std::string>& headings, const table_rows& rows);

}  // namespace yoke::support
