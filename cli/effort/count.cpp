#include "effort/count.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <exception>
#include <iterator>
#include <thread>

#include "effort/marks.hpp"
#include "support/files.hpp"

namespace yoke::effort {
namespace {

/// Marks may nest to any depth, so each framework's lines are painted once, in order.
void paint(std::vector<mark> marks, std::vector<source_line>& lines) {
  std::sort(marks.begin(), marks.end(), [](const mark& a, const mark& b) { return a.first < b.first; });
  std::array<std::uint32_t, 64> painted{};
  for (const mark& each : marks) {
    for (framework_set rest = each.owners; rest != 0; rest &= rest - 1) {
      const int bit = std::countr_zero(rest);
      std::uint32_t& line = painted[bit];
      for (line = std::max(line, each.first); line <= each.last; ++line) {
        if (lines[line].code != 0) lines[line].frameworks |= framework_set{1} << bit;
      }
    }
  }
}

tally add_up(const std::vector<source_line>& lines, std::size_t frameworks) {
  tally sum{.lines = std::vector<std::size_t>(frameworks)};
  for (const source_line& line : lines) {
    sum.code_lines += line.code != 0 ? 1 : 0;
    sum.framework_lines += line.frameworks != 0 ? 1 : 0;
    for (framework_set rest = line.frameworks; rest != 0; rest &= rest - 1)
      ++sum.lines[std::countr_zero(rest)];
  }
  return sum;
}

/// Empty for a binary file.
std::optional<counted_file> count_file(const source_file& file, const rules& known, bool keep_lines) {
  std::string text = support::read_file(file.path, max_file_bytes);
  if (text.find('\0') != text.npos) return std::nullopt;
  std::vector<source_line> lines = classify(text, file, known);
  tally count = add_up(lines, known.frameworks().size());
  if (!keep_lines) return counted_file{file.path, std::move(count), {}, {}};
  return counted_file{file.path, std::move(count), std::move(lines), std::move(text)};
}

std::vector<std::uint64_t> sorted_code(const census& counted) {
  std::vector<std::uint64_t> all;
  for (const counted_file& file : counted.files) {
    for (const source_line& line : file.lines) {
      if (line.code != 0) all.push_back(line.code);
    }
  }
  std::sort(all.begin(), all.end());
  return all;
}

}  // namespace

std::vector<source_line> classify(const std::string& text, const source_file& file, const rules& known) {
  token_list code =
      file.kind == syntax::c ? lex_c(text) : lex_fortran(text, file.kind == syntax::fixed_fortran);
  std::vector<mark> marks = file.kind == syntax::c ? mark_c(code, known) : mark_fortran(code, known);
  marks.push_back({file.owners, 0, static_cast<std::uint32_t>(code.lines.size() - 1)});
  paint(std::move(marks), code.lines);
  return std::move(code.lines);
}

census count_sources(const source_search& search, const rules& known, bool keep_lines) {
  census result{known.frameworks(), {}, {}, add_up({}, known.frameworks().size())};
  const std::vector<source_file> files = find_sources(search, known, result.skipped);
  std::vector<std::optional<counted_file>> counted(files.size());
  std::vector<std::exception_ptr> failures(files.size());
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t i = next++; i < files.size(); i = next++) {
      try {
        counted[i] = count_file(files[i], known, keep_lines);
      } catch (...) {
        failures[i] = std::current_exception();
        next = files.size();
      }
    }
  };
  {
    const std::size_t threads =
        std::min<std::size_t>({std::thread::hardware_concurrency(), 8, files.size() / 16});
    std::vector<std::jthread> helpers;
    for (std::size_t t = 1; t < threads; ++t) helpers.emplace_back(work);
    work();
  }

  for (std::size_t i = 0; i < files.size(); ++i) {
    if (failures[i]) std::rethrow_exception(failures[i]);
    std::optional<counted_file>& file = counted[i];
    if (!file) {
      result.skipped.push_back({files[i].path, "it is binary, or UTF-16"});
      continue;
    }
    result.total.code_lines += file->count.code_lines;
    result.total.framework_lines += file->count.framework_lines;
    for (std::size_t f = 0; f < result.frameworks.size(); ++f) result.total.lines[f] += file->count.lines[f];
    result.files.push_back(std::move(*file));
  }
  return result;
}

std::size_t lines_added(const census& base, const census& changed) {
  const std::vector<std::uint64_t> before = sorted_code(base), after = sorted_code(changed);
  std::vector<std::uint64_t> added;
  std::set_difference(after.begin(), after.end(), before.begin(), before.end(), std::back_inserter(added));
  return added.size();
}

}  // namespace yoke::effort
