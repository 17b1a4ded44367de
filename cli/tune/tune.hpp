// What `yoke tune` does.
#pragma once

#include <optional>
#include <string>

namespace yoke::tune {

struct request {
  bool quick = false;
  bool show = false;  ///< Report the stored profile, and measure nothing.
  bool json = false;
  std::optional<double> seconds;
  std::string page;  ///< The HTML file to write, if any.
};

/// Measures, stores the profile, and returns what to print. Throws before measuring if a file cannot be
/// written.
std::string run(const request& asked);

}  // namespace yoke::tune
