#include "effort/rules.hpp"

#include <fnmatch.h>
#include <strings.h>

#include <algorithm>
#include <limits>

#include "support/toml.hpp"

namespace yoke::effort {
namespace {

// In the order of `role`.
constexpr std::array role_keys{"names",     "namespaces", "members",    "methods",  "functions",
                               "launches",  "pragmas",    "headers",    "embedded", "suffixes",
                               "sentinels", "modules",    "attributes", "except"};

char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

std::size_t initial(std::string_view text) { return lower(text[0]) & 127; }

}  // namespace

std::string lowered(std::string_view text) {
  std::string result(text);
  std::transform(result.begin(), result.end(), result.begin(), lower);
  return result;
}

rules::rules(const std::vector<std::string>& files) : patterns_(role_keys.size()) {
  add(support::parse_toml(built_in_rules(), "the built-in rules"));
  for (const std::string& file : files) add(support::read_toml(file));
}

void rules::add(const support::toml_value& file) {
  file.check_version(1);
  file.allow_only({"version", "framework"});
  support::toml_value::names known(role_keys.begin(), role_keys.end());
  known.emplace_back("title");
  if (file["framework"].is_array()) file["framework"].fail("must be written as [framework.NAME]");
  const std::vector<std::string> keys = file["framework"].keys();
  if (keys.empty()) file.fail("has no [framework.NAME] table");
  for (const std::string& key : keys) {
    const support::toml_value table = file["framework"][key];
    table.allow_only(known);
    const std::string name = lowered(key);
    std::size_t index = 0;
    while (index < frameworks_.size() && frameworks_[index].name != name) ++index;
    if (index == std::numeric_limits<framework_set>::digits) table.fail("is one more than the limit of 64");
    if (index == frameworks_.size()) frameworks_.push_back({name, key});
    frameworks_[index].title = table["title"].text_or(frameworks_[index].title);

    for (std::size_t r = 0; r < role_keys.size(); ++r) {
      for (const support::toml_value& item : table[role_keys[r]].items()) {
        const std::string text = item.text();
        const bool whole_words =
            text.find_first_of(" \t") == text.npos || static_cast<role>(r) == role::headers;
        if (text.empty() || !whole_words) item.fail("takes a list of single words, as in [\"a\", \"b_*\"]");
        const pattern added{text, std::min(text.find_first_of("*?["), text.size()),
                            framework_set{1} << index};
        for (std::size_t c = 0; c < patterns_[r].size(); ++c) {
          if (added.literal == 0 || c == initial(text)) patterns_[r][c].push_back(added);
        }
      }
    }
  }
}

framework_set rules::find(role where, std::string_view text, letter_case letters) const {
  framework_set found = 0;
  for (const pattern& each : patterns_[static_cast<std::size_t>(where)][initial(text)]) {
    const bool wild = each.literal < each.text.size();
    if (wild ? text.size() < each.literal : text.size() != each.literal) continue;
    const bool fold = letters == letter_case::any || (letters == letter_case::any_if_spelled_out && !wild);
    const bool starts =
        fold ? ::strncasecmp(text.data(), each.text.data(), each.literal) == 0
             : std::equal(text.begin(), text.begin() + each.literal, each.text.begin(), std::equal_to());
    if (!starts || (found & each.owner) != 0) continue;
    if (!wild || ::fnmatch(each.text.c_str(), std::string(text).c_str(), fold ? FNM_CASEFOLD : 0) == 0) {
      found |= each.owner;
    }
  }
  return found;
}

framework_set rules::match(role where, std::string_view text, letter_case letters) const {
  // No real name is longer, and matching wildcards takes more than linear time.
  if (text.empty() || text.size() > 256) return 0;
  const framework_set found = find(where, text, letters);
  return found == 0 || where == role::except ? found : found & ~find(role::except, text, letters);
}

}  // namespace yoke::effort
