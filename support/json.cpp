#include "support/json.hpp"

#include <nlohmann/json.hpp>

namespace yoke::support {

struct json_printer {
  using printed = nlohmann::ordered_json;

  static printed convert(const json& value) { return std::visit(json_printer{}, value.value_); }

  printed operator()(const auto& scalar) const { return scalar; }

  printed operator()(const std::vector<json>& values) const {
    printed array = printed::array();
    for (const json& value : values) array.push_back(convert(value));
    return array;
  }

  printed operator()(const std::vector<json::member>& members) const {
    printed object = printed::object();
    for (const auto& [key, value] : members) object[key] = convert(value);
    return object;
  }
};

json::json() = default;
json::json(std::nullptr_t) {}
json::json(bool value) : value_(value) {}
json::json(double value) : value_(value) {}
json::json(std::int64_t value) : value_(value) {}
json::json(std::uint64_t value) : value_(value) {}
json::json(std::string value) : value_(std::move(value)) {}
json::json(std::string_view value) : value_(std::string(value)) {}
json::json(const char* value) : value_(std::string(value)) {}
json::json(const json& other) = default;
json::json(json&& other) noexcept = default;
json& json::operator=(const json& other) = default;
json& json::operator=(json&& other) noexcept = default;
json::~json() = default;

json json::array() {
  json made;
  made.value_.emplace<std::vector<json>>();
  return made;
}

json json::object(std::initializer_list<member> members) {
  json made;
  made.value_.emplace<std::vector<member>>(members);
  return made;
}

json& json::push(json value) {
  std::get<std::vector<json>>(value_).push_back(std::move(value));
  return *this;
}

// The last member of a name wins when they are printed.
json& json::set(std::string key, json value) {
  std::get<std::vector<member>>(value_).emplace_back(std::move(key), std::move(value));
  return *this;
}

std::string json::text() const {
  return json_printer::convert(*this).dump(2, ' ', false, json_printer::printed::error_handler_t::replace) +
         '\n';
}

}  // namespace yoke::support
