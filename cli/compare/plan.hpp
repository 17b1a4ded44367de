// What to compare, and how.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "compare/pattern.hpp"
#include "support/process.hpp"

namespace yoke::compare {

inline constexpr int most_runs = 100'000;

/// Two numbers agree if they are within either of these.
struct tolerance {
  double relative = 0;
  double absolute = 0;
};

struct variant {
  std::string name;
  support::program program;
  support::capture_limits limits{.seconds = 600};
  std::vector<std::string> sources;
  std::vector<std::string> excluded;
  std::string where;
  int runs = 5;
  int warmup = 1;
  bool optional = false;  ///< It may fail to run without failing the comparison.

  bool check = true;
  std::string output_file;  ///< Compared in place of standard output.
  tolerance within;
  std::vector<pattern> ignored;

  // What the program prints about itself.
  std::optional<pattern> time;
  std::optional<double> time_unit;  ///< In seconds, for a time with none after it.
  std::optional<pattern> joules;
  std::optional<pattern> where_pattern;
};

/// Variants that do the same job. All of them report their own time or none does, and so with joules.
struct group {
  std::string name;
  std::string note;
  std::vector<variant> variants;
  std::size_t baseline = 0;
};

struct plan {
  std::string title;
  std::string note;
  std::vector<std::string> rule_files;
  std::vector<group> groups;
};

/// The command line. Its settings win over the file's.
struct request {
  std::string file{};
  std::vector<std::vector<std::string>> variants{};  ///< Each is a name, a shell command and any sources.
  std::vector<std::string> only{};
  std::vector<std::string> ignored{};
  std::vector<std::string> rule_files{};
  std::string baseline{};
  std::string time{};
  std::optional<int> runs{};
  std::optional<int> warmup{};
  std::optional<double> timeout{};
  std::optional<double> tolerance{};
  std::optional<double> absolute_tolerance{};
  bool no_check = false;
};

/// These throw for any mistake, with its place.
plan read_plan(const std::string& file);
plan make_plan(const request& asked);

/// For both of those: what is wrong with a group, or nothing.
std::string mistake_in(const group& checked);

std::vector<std::string_view> names_in(const group& listed);

/// The program that hands `line` to the shell.
std::vector<std::string> shell_command(const std::string& line);

}  // namespace yoke::compare
