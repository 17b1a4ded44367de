// Which names, directives and files belong to which framework.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace yoke::support {
class toml_value;
}

namespace yoke::effort {

/// Bit i stands for `rules::frameworks()[i]`.
using framework_set = std::uint64_t;

struct framework {
  std::string name;  ///< In lower case.
  std::string title;
};

/// Where a pattern applies. Each is the key of that name in a file of rules.
enum class role : std::uint8_t {
  names,
  namespaces,
  members,
  methods,
  functions,
  launches,
  pragmas,
  headers,
  embedded,
  suffixes,
  sentinels,
  modules,
  attributes,
  except,
};

enum class letter_case : std::uint8_t {
  exact,
  any,
  any_if_spelled_out,  ///< Patterns with wildcards keep their case.
};

/// The text of frameworks.toml.
std::string_view built_in_rules();

class rules {
 public:
  /// The built-in rules, and those of `files`.
  explicit rules(const std::vector<std::string>& files = {});

  const std::vector<framework>& frameworks() const { return frameworks_; }

  /// The frameworks with a pattern in this role that matches `text`, unless they list it under `except`.
  framework_set match(role where, std::string_view text, letter_case letters = letter_case::exact) const;

 private:
  struct pattern {
    std::string text;
    std::size_t literal;  ///< Characters before the first wildcard.
    framework_set owner;
  };
  /// By first letter, in lower case.
  using pattern_index = std::array<std::vector<pattern>, 128>;

  void add(const support::toml_value& file);
  framework_set find(role where, std::string_view text, letter_case letters) const;

  std::vector<framework> frameworks_;
  std::vector<pattern_index> patterns_;
};

/// `text` with its ASCII letters in lower case.
std::string lowered(std::string_view text);

}  // namespace yoke::effort
