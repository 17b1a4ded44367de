// What a program prints about itself.
#pragma once

#include <optional>
#include <string>

#include "compare/plan.hpp"

namespace yoke::compare {

struct own_report {
  std::optional<double> seconds;
  std::optional<double> joules;
  std::string where;
};

/// The last matching line counts, from standard error if none is in the output.
own_report read_own_report(const support::outcome& run, const variant& own);

/// Overwrites with spaces what the variant's patterns for those match in `line`, and a unit that follows.
/// The rest of the line may be a result.
void blank_own_report(std::string& line, const variant& own);

}  // namespace yoke::compare
