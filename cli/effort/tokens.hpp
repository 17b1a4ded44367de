// A source file as tokens and physical lines.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "effort/rules.hpp"
#include "effort/scanner.hpp"

namespace yoke::effort {

struct token {
  lexeme kind = lexeme::end;
  char symbol = 0;  ///< The character, if it is a lexeme::symbol.
  std::uint32_t line = 0;
  std::uint32_t offset = 0;
  std::uint32_t size = 0;
  std::uint32_t partner = 0;  ///< The index of the token that it pairs with, or 0.
};

struct source_line {
  std::uint64_t code = 0;  ///< A hash of all but its comments and blanks; 0 if there is nothing else.
  framework_set frameworks = 0;
};

/// The tokens start with one of lexeme::stop and end with several of lexeme::end, so that code can look a
/// little way either side of any other.
class token_list {
 public:
  /// `text` has no null, and outlives this.
  explicit token_list(const std::string& text);

  const token& operator[](std::size_t index) const { return tokens[index]; }
  std::string_view text(std::size_t index) const {
    return {start_ + tokens[index].offset, tokens[index].size};
  }

  /// The text from one token's start to another's end.
  std::string_view text(std::size_t first, std::size_t last) const;

  std::uint32_t last_line(std::size_t index) const;

  // For lexers.
  void add(lexeme kind, std::string_view text);  ///< As a token, but not as code.
  void add_code(std::string_view text);          ///< Which may span lines.
  void skip(std::string_view text);
  void finish();

  std::vector<token> tokens;
  std::vector<source_line> lines;

 private:
  const char* start_;
};

/// Calls `each` with every line of `text`, and whether a line break follows it.
template <class Each>
void for_each_line(std::string_view text, Each each) {
  for (const char *from = text.data(), *end = from + text.size(), *at = from;; from = at) {
    while (at < end && *at != '\n' && *at != '\r') ++at;
    each(std::string_view(from, at), at < end);
    if (at == end) return;
    const std::string_view rest(at, end);
    at += rest.starts_with("\r\r\n") ? 3 : rest.starts_with("\r\n") ? 2 : 1;
  }
}

std::uint64_t hash_code(std::uint64_t so_far, std::string_view text);

/// C, C++, CUDA or OpenCL C. A directive's tokens lie between a lexeme::hash and a lexeme::stop.
token_list lex_c(const std::string& text);

/// Pairs a C file's brackets, the angles of its templates and launches, and the ends of its directives.
void pair_brackets(token_list& file);

/// Each statement ends with a lexeme::stop. A lexeme::sentinel is followed by the rest of its line, as a
/// lexeme::comment; neither is code yet.
token_list lex_fortran(const std::string& text, bool fixed_form);

}  // namespace yoke::effort
