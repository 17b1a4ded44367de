// The range of an option that is a number.
#pragma once

#include <CLI/CLI.hpp>
#include <cmath>
#include <cstdlib>
#include <string>

namespace yoke::support {

/// Unlike CLI::Range, this refuses NaN, and its message is short.
inline CLI::Validator between(const std::string& least, const std::string& most, bool whole = false) {
  const std::string wanted = (whole ? "a whole number from " : "a number from ") + least + " to " + most;
  return {[=](const std::string& text) {
            char* end = nullptr;
            const double x = std::strtod(text.c_str(), &end);
            const bool fits = !text.empty() && *end == '\0' && x >= std::stod(least) && x <= std::stod(most);
            return fits && (!whole || x == std::floor(x)) ? "" : "needs " + wanted + ", not " + text;
          },
          ""};
}

}  // namespace yoke::support
