// How a subcommand joins the yoke command. Each has one file in commands/.
#pragma once

#include <functional>
#include <vector>

namespace CLI {
class App;
}

namespace yoke::cli {

/// Runs a subcommand whose arguments have been parsed, and returns the exit status.
using action = std::function<int()>;

struct command {
  const char* name;
  const char* summary;
  action (*declare)(CLI::App& arguments);  ///< Adds the subcommand's options.
  int failure_status = 1;                  ///< If the action throws.
  int usage_status = 2;                    ///< If the arguments are wrong.
};

inline std::vector<command>& commands() {
  static std::vector<command> all;
  return all;
}

/// A global of this type adds a subcommand.
struct listed {
  explicit listed(const command& added) noexcept { commands().push_back(added); }
};

}  // namespace yoke::cli
