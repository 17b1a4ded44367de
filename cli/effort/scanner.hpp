// The scanners that re2c makes from scanner.re. Each takes one lexeme from text that ends with a null.
#pragma once

#include <cstdint>

namespace yoke::effort {

enum class lexeme : std::uint8_t {
  end,
  blank,
  newline,
  comment,
  continuation,  ///< C's backslash and newline, or Fortran's mark.
  name,
  number,  ///< Or a character in single quotes.
  string,
  open_string,  ///< The start of a raw string, or a Fortran string that its line does not close.
  launch,       ///< <<<
  scope,        ///< ::
  arrow,        ///< ->
  symbol,       ///< Any other single character.
  hash,         ///< Starts a preprocessor directive.
  sentinel,     ///< Starts a Fortran comment that may be a directive, as in !$omp.
  stop,         ///< Ends a directive or a Fortran statement. No scanner gives it.
};

lexeme scan_c(const char*& cursor);

lexeme scan_fortran(const char*& cursor);

/// These two take what is special at the start of a line, or else give an empty `blank`.
lexeme scan_free_margin(const char*& cursor);
lexeme scan_fixed_margin(const char*& cursor);

/// Moves to the end of the line.
void skip_line(const char*& cursor);

}  // namespace yoke::effort
