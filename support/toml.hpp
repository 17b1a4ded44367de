// Reading TOML files that people write. Only toml.cpp pays for compiling toml++.
//
//   const toml_value scene = read_toml(path);
//   scene.allow_only({"photons", "layer"});
//   const auto photons = scene["photons"].integer_or(1000, 1);
//   for (const toml_value& layer : scene["layer"].tables()) {
//     const double albedo = layer["albedo"].number({.min = 0, .max = 1});
//
// A mistake is a std::runtime_error: "slab.toml:9: layer.albedo must be from 0 to 1, not 1.5".
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace yoke::support {

/// The numbers that a key takes. NaN never passes, and `inf` only if `max` is `infinity`.
struct number_range {
  double min = std::numeric_limits<double>::lowest();
  double max = std::numeric_limits<double>::max();
  bool above_min = false;  ///< `min` itself is refused.
  bool below_max = false;
};

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr number_range positive{.min = 0, .above_min = true};
inline constexpr number_range not_negative{.min = 0};

/// A value in a file, or the place of one that is absent. It keeps the file's content alive.
class toml_value {
 public:
  using names = std::vector<std::string_view>;
  using integer_limits = std::numeric_limits<std::int64_t>;

  /// A member of this table. Every member of an absent table is absent.
  toml_value operator[](std::string_view key) const;

  /// Whether the file has this value.
  explicit operator bool() const { return node_ != nullptr; }
  bool is_number() const;
  bool is_text() const;
  bool is_array() const;
  bool is_table() const;

  /// Refuses a table with any other key, and suggests the nearest. Call it before reading the members.
  void allow_only(const names& known) const;

  /// A table's keys in the file's order; none if it is absent.
  std::vector<std::string> keys() const;

  // These refuse an absent value.
  double number(const number_range& range = {}) const;
  /// 1e6 counts as an integer too.
  std::int64_t integer(std::int64_t min = integer_limits::min(),
                       std::int64_t max = integer_limits::max()) const;
  bool boolean() const;
  std::string text() const;
  /// The index in `choices` of this text, whatever its case.
  std::size_t choice(const names& choices) const;
  /// This text as a path: a relative one starts at the file's folder, and ~/ at the user's home.
  std::string path() const;
  /// An array of exactly `count` values.
  std::vector<toml_value> items(std::size_t count) const;

  // These take an absent value.
  double number_or(double fallback, const number_range& range = {}) const;
  std::int64_t integer_or(std::int64_t fallback, std::int64_t min = integer_limits::min(),
                          std::int64_t max = integer_limits::max()) const;
  bool boolean_or(bool fallback) const;
  std::string text_or(std::string_view fallback) const;
  /// An array's values. A lone value counts as an array of one, and an absent one as empty.
  std::vector<toml_value> items() const;
  /// `items`, all tables: [[name]] any number of times, or [name] once.
  std::vector<toml_value> tables() const;
  /// `items`, all text.
  std::vector<std::string> texts() const;

  /// Refuses a file whose top-level `version` is over `newest`. A file without one is of version 1.
  void check_version(std::int64_t newest) const;

  /// "FILE:LINE", or the nearest table's if this value is absent.
  std::string where() const;

  /// Throws "FILE:LINE: KEY `problem`", for checks of the caller's own: fail("must be below the top").
  [[noreturn]] void fail(std::string_view problem) const;

 private:
  struct document;
  friend toml_value parse_toml(std::string_view text, const std::string& name);

  toml_value() = default;
  toml_value child(const void* node, std::string name) const;
  void expect(bool right_kind, std::string_view kind) const;

  std::shared_ptr<const document> file_;
  const void* node_ = nullptr;
  std::string name_;
  std::size_t line_ = 0;
};

/// The top-level table of a UTF-8 file of up to 16 MiB.
toml_value read_toml(const std::string& path);

/// The same for text in memory. Messages call it `name`.
toml_value parse_toml(std::string_view text, const std::string& name);

}  // namespace yoke::support
