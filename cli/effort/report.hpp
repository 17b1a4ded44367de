// What `yoke effort` prints.
#pragma once

#include <string>

#include "effort/count.hpp"
#include "support/json.hpp"

namespace yoke::effort {

/// A row for each file, if `each_file`, and the total. Frameworks that have no line have no column.
std::string effort_table(const census& counted, bool each_file);

/// "code", "cuda+thrust" and the like; empty for a line with no code.
std::string label_of(const source_line& line, const std::vector<framework>& frameworks);

/// Each line of the files, which kept their lines, beside what it counts as.
std::string effort_listing(const census& counted);

std::string effort_json(const census& counted);

/// Sets the members `code_lines`, `framework_lines` and `frameworks` of a JSON object.
void set_tally(support::json& object, const tally& count, const std::vector<framework>& frameworks);

}  // namespace yoke::effort
