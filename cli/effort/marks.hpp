// Finding the lines that belong to frameworks.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "effort/rules.hpp"
#include "effort/tokens.hpp"

namespace yoke::effort {

/// The code lines from `first` to `last` belong to these frameworks.
struct mark {
  framework_set owners;
  std::uint32_t first;
  std::uint32_t last;
};

/// These may change which lines are code: a Fortran directive is, and a comment in a kernel's string is not.
std::vector<mark> mark_c(token_list& file, const rules& known);
std::vector<mark> mark_fortran(token_list& file, const rules& known);

/// Marks the strings of a C file that hold the source of a kernel.
void mark_embedded(token_list& file, const rules& known, std::vector<mark>& marks);

/// What lies between a string's quotes, or a raw string's delimiters.
std::string_view string_content(std::string_view literal);

}  // namespace yoke::effort
