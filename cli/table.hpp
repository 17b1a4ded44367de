// Aligned tables for a terminal.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace yoke::cli {

enum class align : std::uint8_t { left, right };

struct column {
  std::string heading;
  align side = align::left;
};

/// The headings, then a line for each row. A row has one cell for each column.
std::string format_table(const std::vector<column>& columns,
                         const std::vector<std::vector<std::string>>& rows);

}  // namespace yoke::cli
