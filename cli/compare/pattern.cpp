#include "compare/pattern.hpp"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <fmt/core.h>
#include <pcre2.h>

#include <array>
#include <stdexcept>

namespace yoke::compare {
namespace {

std::string message_of(int error) {
  std::array<PCRE2_UCHAR, 256> text{};
  pcre2_get_error_message(error, text.data(), text.size());
  return reinterpret_cast<const char*>(text.data());
}

}  // namespace

struct pattern::compiled {
  ~compiled() {
    pcre2_match_data_free(match);
    pcre2_code_free(code);
  }

  pcre2_code* code = nullptr;
  pcre2_match_data* match = nullptr;
};

pattern::pattern(const std::string& expression, unsigned groups)
    : expression_(expression), compiled_(std::make_shared<compiled>()) {
  if (expression.empty()) throw std::runtime_error("'' would match every line");
  int error = 0;
  PCRE2_SIZE where = 0;
  compiled_->code = pcre2_compile(reinterpret_cast<PCRE2_SPTR>(expression.data()), expression.size(), 0,
                                  &error, &where, nullptr);
  if (compiled_->code == nullptr) {
    throw std::runtime_error(
        fmt::format("'{}' is not a regular expression: {}", expression, message_of(error)));
  }
  compiled_->match = pcre2_match_data_create_from_pattern(compiled_->code, nullptr);
  if (compiled_->match == nullptr) throw std::bad_alloc();
  if (pcre2_get_ovector_count(compiled_->match) <= groups) {
    throw std::runtime_error(
        fmt::format(R"('{}' needs parentheses around the value, as in 'took (\S+)')", expression));
  }
}

std::optional<std::vector<std::string_view>> pattern::find(std::string_view line) const {
  const int count = pcre2_match(compiled_->code, reinterpret_cast<PCRE2_SPTR>(line.data()), line.size(), 0, 0,
                                compiled_->match, nullptr);
  if (count == PCRE2_ERROR_NOMATCH) return std::nullopt;
  if (count < 0)
    throw std::runtime_error(fmt::format("cannot match '{}': {}", expression_, message_of(count)));
  std::vector<std::string_view> groups(pcre2_get_ovector_count(compiled_->match), line.substr(0, 0));
  const PCRE2_SIZE* bounds = pcre2_get_ovector_pointer(compiled_->match);
  for (int g = 0; g < count; ++g, bounds += 2) {
    if (bounds[0] != PCRE2_UNSET) groups[g] = line.substr(bounds[0], bounds[1] - bounds[0]);
  }
  return groups;
}

}  // namespace yoke::compare
