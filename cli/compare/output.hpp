// Reading what a variant printed.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "compare/plan.hpp"

namespace yoke::compare {

struct agreement {
  std::string difference;    ///< The first, in words; empty if the outputs agree.
  std::size_t compared = 0;  ///< Lines.
  double largest_error = 0;  ///< Relative, among the numbers that agree but not by the absolute tolerance.
};

/// Compares words exactly and numbers within `own`'s tolerance. Spacing, empty lines and lines that match a
/// pattern of either variant do not count. Binary outputs must be the same bytes.
agreement compare_outputs(std::string_view output, const variant& own, std::string_view expected,
                          const variant& reference);

/// What a program says of itself. The last matching line counts, from standard error if none is in its
/// output.
struct own_report {
  std::optional<double> seconds;
  std::optional<double> joules;
  std::string where;
};

own_report read_own_report(const support::outcome& run, const variant& own);

}  // namespace yoke::compare
