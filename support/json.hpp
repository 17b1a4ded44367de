// JSON to print. Only json.cpp pays for compiling nlohmann's header.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace yoke::support {

/// json::object({{"name", name}, {"joules", optional_joules}, {"times", vector_of_times}}).text()
///
/// An empty optional, NaN and the infinities are null. Members keep the order in which they were set.
class json {
 public:
  using member = std::pair<std::string, json>;

  json();
  json(std::nullptr_t);
  json(bool value);
  json(double value);
  json(std::int64_t value);
  json(std::uint64_t value);
  json(std::string value);
  json(std::string_view value);
  json(const char* value);
  template <std::signed_integral T>
  json(T value) : json(static_cast<std::int64_t>(value)) {}
  template <std::unsigned_integral T>
  json(T value) : json(static_cast<std::uint64_t>(value)) {}
  template <class T>
  json(const std::optional<T>& value) : json(value ? json(*value) : json()) {}
  template <class T>
  json(const std::vector<T>& values) : json(array()) {
    for (const T& value : values) push(value);
  }

  // Out of line, so that the many temporaries in a caller compile quickly.
  json(const json& other);
  json(json&& other) noexcept;
  json& operator=(const json& other);
  json& operator=(json&& other) noexcept;
  ~json();

  static json array();
  static json object(std::initializer_list<member> members = {});

  /// Appends to an array.
  json& push(json value);

  /// Adds or replaces a member of an object.
  json& set(std::string key, json value);

  /// Indented, with a newline at the end. Bytes that are not UTF-8 become U+FFFD.
  std::string text() const;

 private:
  friend struct json_printer;

  std::variant<std::nullptr_t, bool, double, std::int64_t, std::uint64_t, std::string, std::vector<json>,
               std::vector<member>>
      value_;
};

/// Null for zero or an empty text, where those stand for what is unknown.
template <class T>
json or_null(const T& value) {
  return value == T{} ? json() : json(value);
}

}  // namespace yoke::support
