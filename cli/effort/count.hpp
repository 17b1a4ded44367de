// Counting code lines, and each framework's share of them.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "effort/sources.hpp"
#include "effort/tokens.hpp"

namespace yoke::effort {

inline constexpr std::size_t max_file_bytes = std::size_t{64} << 20;

struct tally {
  std::size_t code_lines = 0;
  std::size_t framework_lines = 0;   ///< Those that belong to any.
  std::vector<std::size_t> lines{};  ///< For each of `rules::frameworks`.
};

struct counted_file {
  std::string path;
  tally count;
  std::vector<source_line> lines;  ///< Only if they were asked for, as is `text`.
  std::string text;
};

struct census {
  std::vector<framework> frameworks;
  std::vector<counted_file> files;
  std::vector<skipped_file> skipped;
  tally total;
};

/// What each physical line of `text`, which has no null, is.
std::vector<source_line> classify(const std::string& text, const source_file& file, const rules& known);

/// Finds and counts the files, on several threads. Throws if one cannot be read or is over the limit.
census count_sources(const source_search& search, const rules& known, bool keep_lines = false);

/// The code lines of `changed` that `base` lacks, whatever their order, spacing and comments. Both kept
/// their lines.
std::size_t lines_added(const census& base, const census& changed);

}  // namespace yoke::effort
