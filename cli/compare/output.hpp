// Whether two outputs agree.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "compare/plan.hpp"

namespace yoke::compare {

struct agreement {
  std::string difference;    ///< The first, in words; empty if the outputs agree.
  std::size_t compared = 0;  ///< Lines.
  double largest_error = 0;  ///< Relative, among the numbers that agree but not by the absolute tolerance.
};

/// Compares words exactly and numbers within `own`'s tolerance. Spacing, empty lines, lines that either
/// variant ignores and what each reports of itself do not count. Binary outputs must be the same bytes.
agreement compare_outputs(std::string_view output, const variant& own, std::string_view expected,
                          const variant& reference);

}  // namespace yoke::compare
