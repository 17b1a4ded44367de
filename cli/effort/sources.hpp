// Finding source files.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "effort/rules.hpp"

namespace yoke::effort {

enum class syntax : std::uint8_t { c, free_fortran, fixed_fortran };

struct source_file {
  std::string path;
  syntax kind = syntax::c;
  framework_set owners = 0;  ///< Of the whole file, by its suffix.
};

struct skipped_file {
  std::string path;
  std::string reason;
};

struct source_search {
  std::vector<std::string> paths{};     ///< Files and folders.
  std::vector<std::string> excluded{};  ///< Patterns for the names or paths of what is in those folders.
  std::optional<syntax> fallback{};     ///< For files in `paths` whose suffix says nothing.
};

/// The source files, each once, in the order of `paths` and then of names. Adds to `skipped` what the user
/// might have expected among them. Throws if a path cannot be read.
std::vector<source_file> find_sources(const source_search& search, const rules& known,
                                      std::vector<skipped_file>& skipped);

}  // namespace yoke::effort
