// Running another program, one at a time.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace yoke::support {

struct program {
  std::vector<std::string> arguments{};  ///< The first is looked up in PATH. No shell reads them.
  /// Changes to this process's environment. An empty optional removes the variable.
  std::map<std::string, std::optional<std::string>> environment{};
  std::string folder{};                   ///< Where it runs, if not here.
  std::function<void(int)> on_started{};  ///< Gets its process id. It must not throw.
};

struct outcome {
  int status = 0;          ///< As a shell gives it: the exit status, or 128 + `signal`.
  int signal = 0;          ///< The one that ended the program, if any did.
  int interrupted_by = 0;  ///< A signal such as SIGINT that asked this process to stop meanwhile.
  double seconds = 0;      ///< Wall time, from its start to its end.
  double cpu_seconds = 0;  ///< User and system time, with that of the children it waited for.
  std::size_t peak_memory = 0;

  // From run_captured only.
  bool timed_out = false;
  bool too_much_output = false;
  std::string output{};
  std::string errors{};  ///< The last 64 KiB of standard error.
};

/// The program could not be started. The message names it and the cause.
struct start_error : std::runtime_error {
  start_error(const std::string& message, int shell_status) : runtime_error(message), status(shell_status) {}
  int status;  ///< 127 if it was not found, or else 126.
};

/// The file that `name` would run, by this process's PATH. Throws start_error.
std::string find_program(const std::string& name);

/// Runs a program with this process's streams and open files, and waits for it. Signals sent to this process
/// go to the program. If this process is killed, so is the program. Throws start_error.
outcome run_through(const program& child);

struct capture_limits {
  double seconds = 0;  ///< 0 for no limit.
  std::size_t output_bytes = std::size_t{256} << 20;
  std::string input{};  ///< The file on its standard input; by default, an empty one.
};

/// Runs a program in a process group of its own, and keeps what it prints. The group is killed when the
/// program ends or passes a limit, or when this process is asked to stop. Throws start_error.
outcome run_captured(const program& child, const capture_limits& limits = {});

/// Ends this process by `signal`, after flushing its streams and with no core dump; does nothing for 0.
/// To pass on how a program ended: `end_by_signal(result.signal); return result.status;`
void end_by_signal(int signal);

/// `arguments` as one would type them to a shell.
std::string shell_words(const std::vector<std::string>& arguments);

}  // namespace yoke::support
