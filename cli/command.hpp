// The subcommands of yoke. Their options are in commands/.
#pragma once

#include <array>
#include <functional>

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

extern const command compare_command;
extern const command devices_command;
extern const command effort_command;
extern const command meter_command;
extern const command run_command;
extern const command serve_command;
extern const command tune_command;

/// In the order of --help.
inline constexpr std::array commands{&compare_command, &devices_command, &effort_command, &meter_command,
                                     &run_command,     &serve_command,   &tune_command};

}  // namespace yoke::cli
