#include "support/toml.hpp"

#include <fmt/core.h>
#include <strings.h>
#include <toml++/toml.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "support/files.hpp"
#include "support/format.hpp"
#include "support/suggest.hpp"

namespace yoke::support {

struct toml_value::document {
  std::string name;
  toml::table root;
};

namespace {

const toml::node& as_node(const void* node) { return *static_cast<const toml::node*>(node); }

std::string in_quotes(std::string_view text) {
  return fmt::format("\"{:.60}{}\"", printable(text), text.size() > 60 ? "..." : "");
}

std::string describe(const toml::node& node) {
  if (node.is_string()) return "the text " + in_quotes(node.as_string()->get());
  if (node.is_integer()) return std::to_string(node.as_integer()->get());
  if (node.is_floating_point()) return fmt::format("{}", node.as_floating_point()->get());
  if (node.is_boolean()) return node.as_boolean()->get() ? "true" : "false";
  if (node.is_array()) return fmt::format("an array of {}", node.as_array()->size());
  return node.is_table() ? "a table" : "a date or time";
}

std::string describe(const number_range& range) {
  const bool low = range.min > number_range{}.min, high = range.max < number_range{}.max;
  if (low && high && !range.above_min && !range.below_max) {
    return fmt::format("from {} to {}", range.min, range.max);
  }
  const std::string lower = fmt::format("{} {}", range.above_min ? "above" : "at least", range.min);
  const std::string upper = fmt::format("{} {}", range.below_max ? "below" : "at most", range.max);
  if (high) return low ? fmt::format("{} and {}", lower, upper) : upper;
  if (!low) return "a finite number";
  return range.max == infinity ? lower
                               : fmt::format("a finite number {}", range.above_min ? lower : "of " + lower);
}

/// toml++ limits the nesting of values, but recurses once for each part of a dotted key. No key follows a
/// comma outside quotes, so a long row of numbers passes.
void check_key_depth(std::string_view text, const std::string& name) {
  constexpr std::size_t deepest = 1000;
  std::size_t line = 1, dots = 0;
  bool has_quotes = false;
  for (const char c : text) {
    line += c == '\n' ? 1 : 0;
    has_quotes = c != '\n' && (has_quotes || c == '"' || c == '\'');
    if (c == '\n' || (c == ',' && !has_quotes)) dots = 0;
    if (c == '.' && ++dots > deepest) {
      throw std::runtime_error(fmt::format("{}:{}: a line may have at most {} dots", name, line, deepest));
    }
  }
}

/// What to type instead, for the commonest of toml++'s complaints.
std::string_view advice_on(std::string_view complaint) {
  constexpr std::string_view number = "; a number is written like 0.5, 1_000 or 1e6, with no unit";
  constexpr std::string_view text = R"(; text goes in straight quotes, as in "water")";
  constexpr std::string_view backslash = "; text with a backslash goes in 'single quotes'";
  constexpr std::pair<std::string_view, std::string_view> known[] = {
      {"utf-8", "; a TOML file is text saved as UTF-8"},
      {"escape sequence", backslash},
      {"unicode scalar", backslash},
      {"existing table", "; a table that may repeat is headed [[like_this]] each time"},
      {"value type", text},
      {"parsing boolean", text},
      {"expected 'inf'", text},
      {"expected 'nan'", text},
      {"parsing floating-point", number},
      {"decimal integer", number},
      {"pair: expected a comment", number}};
  for (const auto& [sign, advice] : known) {
    if (complaint.find(sign) != complaint.npos) return advice;
  }
  return {};
}

}  // namespace

toml_value parse_toml(std::string_view text, const std::string& name) {
  check_key_depth(text, name);
  auto file = std::make_shared<toml_value::document>();
  file->name = name;
  try {
    file->root = toml::parse(text);
  } catch (const toml::parse_error& mistake) {
    const toml::source_position at = mistake.source().begin;
    throw std::runtime_error(fmt::format("{}:{}:{}: this is not TOML: {}{}", name, at.line, at.column,
                                         printable(mistake.description()), advice_on(mistake.description())));
  }
  toml_value top;
  top.node_ = static_cast<const toml::node*>(&file->root);
  top.file_ = std::move(file);
  return top;
}

toml_value read_toml(const std::string& path) { return parse_toml(read_file(path, 16 << 20), path); }

toml_value toml_value::child(const void* node, std::string name) const {
  toml_value made;
  made.file_ = file_;
  made.node_ = node;
  made.name_ = std::move(name);
  made.line_ = node != nullptr ? as_node(node).source().begin.line : line_;
  return made;
}

std::string toml_value::where() const {
  return line_ == 0 ? file_->name : fmt::format("{}:{}", file_->name, line_);
}

void toml_value::fail(std::string_view problem) const {
  throw std::runtime_error(
      fmt::format("{}: {} {}", where(), name_.empty() ? "the file" : printable(name_), problem));
}

void toml_value::expect(bool right_kind, std::string_view kind) const {
  if (node_ == nullptr) fail(fmt::format("is missing; it must be {}", kind));
  if (!right_kind) fail(fmt::format("must be {}, not {}", kind, describe(as_node(node_))));
}

bool toml_value::is_number() const { return node_ != nullptr && as_node(node_).is_number(); }
bool toml_value::is_text() const { return node_ != nullptr && as_node(node_).is_string(); }
bool toml_value::is_array() const { return node_ != nullptr && as_node(node_).is_array(); }
bool toml_value::is_table() const { return node_ != nullptr && as_node(node_).is_table(); }

toml_value toml_value::operator[](std::string_view key) const {
  if (node_ != nullptr) expect(is_table(), "a table");
  const toml::node* member = node_ != nullptr ? as_node(node_).as_table()->get(key) : nullptr;
  return child(member, fmt::format("{}{}{}", name_, name_.empty() ? "" : ".", key));
}

std::vector<std::string> toml_value::keys() const {
  if (node_ == nullptr) return {};
  expect(is_table(), "a table");
  std::vector<const toml::key*> found;
  for (const auto& member : *as_node(node_).as_table()) found.push_back(&member.first);
  std::sort(found.begin(), found.end(),
            [](const toml::key* a, const toml::key* b) { return a->source().begin < b->source().begin; });
  std::vector<std::string> ordered;
  ordered.reserve(found.size());
  for (const toml::key* key : found) ordered.emplace_back(key->str());
  return ordered;
}

void toml_value::allow_only(const names& known) const {
  for (const std::string& key : keys()) {
    if (std::find(known.begin(), known.end(), key) != known.end()) continue;
    (*this)[key].fail("is an unknown key; " + suggestion(key, known));
  }
}

double toml_value::number(const number_range& range) const {
  expect(is_number(), "a number");
  const toml::node& node = as_node(node_);
  const double value =
      node.is_integer() ? static_cast<double>(node.as_integer()->get()) : node.as_floating_point()->get();
  const bool inside = (range.above_min ? value > range.min : value >= range.min) &&
                      (range.below_max ? value < range.max : value <= range.max);
  if (!inside) expect(false, describe(range));
  return value;
}

std::int64_t toml_value::integer(std::int64_t min, std::int64_t max) const {
  expect(is_number(), "a whole number");
  const toml::node& node = as_node(node_);
  const double real = node.is_integer() ? 0 : node.as_floating_point()->get();
  expect(real == std::floor(real), "a whole number");
  const bool fits = std::abs(real) < 0x1p63;
  const std::int64_t value = node.is_integer() ? node.as_integer()->get() : std::llround(fits ? real : 0);
  if (!fits || value < min || value > max) {
    const bool open = fits && max == integer_limits::max();
    expect(false, open ? fmt::format("at least {}", min) : fmt::format("from {} to {}", min, max));
  }
  return value;
}

bool toml_value::boolean() const {
  expect(node_ != nullptr && as_node(node_).is_boolean(), "true or false");
  return as_node(node_).as_boolean()->get();
}

std::string toml_value::text() const {
  expect(is_text(), "text in quotes");
  const std::string& value = as_node(node_).as_string()->get();
  // A path or an argument would silently end there.
  expect(value.find('\0') == value.npos, "text without a null character");
  return value;
}

std::size_t toml_value::choice(const names& choices) const {
  const std::string typed = text();
  for (std::size_t i = 0; i < choices.size(); ++i) {
    if (::strcasecmp(typed.c_str(), std::string(choices[i]).c_str()) == 0) return i;
  }
  fail(fmt::format("cannot be {}; {}", in_quotes(typed), suggestion(typed, choices)));
}

std::string toml_value::path() const {
  std::string typed = text();
  expect(!typed.empty(), "a path");
  const char* home = std::getenv("HOME");
  if (typed.starts_with("~/") && home != nullptr) return typed.replace(0, 1, home);
  if (typed.starts_with('/')) return typed;
  return file_->name.substr(0, file_->name.rfind('/') + 1) + typed;
}

std::vector<toml_value> toml_value::items(std::size_t count) const {
  expect(is_array() && as_node(node_).as_array()->size() == count, fmt::format("an array of {}", count));
  return items();
}

std::vector<toml_value> toml_value::items() const {
  if (node_ == nullptr) return {};
  if (!is_array()) return {*this};
  std::vector<toml_value> all;
  for (const toml::node& item : *as_node(node_).as_array()) all.push_back(child(&item, name_));
  return all;
}

std::vector<toml_value> toml_value::tables() const {
  std::vector<toml_value> all = items();
  for (const toml_value& item : all) item.expect(item.is_table(), "a table");
  return all;
}

std::vector<std::string> toml_value::texts() const {
  std::vector<std::string> all;
  for (const toml_value& item : items()) all.push_back(item.text());
  return all;
}

double toml_value::number_or(double fallback, const number_range& range) const {
  return node_ != nullptr ? number(range) : fallback;
}

std::int64_t toml_value::integer_or(std::int64_t fallback, std::int64_t min, std::int64_t max) const {
  return node_ != nullptr ? integer(min, max) : fallback;
}

bool toml_value::boolean_or(bool fallback) const { return node_ != nullptr ? boolean() : fallback; }

std::string toml_value::text_or(std::string_view fallback) const {
  return node_ != nullptr ? text() : std::string(fallback);
}

void toml_value::check_version(std::int64_t newest) const {
  const toml_value version = (*this)["version"];
  if (version.integer_or(1, 1) > newest) {
    version.fail(
        fmt::format("is {}, which needs a newer Yoke; this one reads up to {}", version.integer(), newest));
  }
}

}  // namespace yoke::support
