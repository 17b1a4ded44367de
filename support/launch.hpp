// Starting a program and waiting for it: what the functions of process.hpp share.
#pragma once

#include <signal.h>  // NOLINT(modernize-deprecated-headers): sigaction is POSIX.

#include <array>
#include <chrono>

#include "support/descriptor.hpp"
#include "support/process.hpp"

namespace yoke::support {

struct pipe_ends {
  pipe_ends();
  descriptor read;
  descriptor write;
};

/// A started program. While it exists, signals sent to this process are passed on to the program.
class running_program {
 public:
  /// With `streams`, which become its standard input, output and error, it gets a process group of its own.
  explicit running_program(const program& child, const std::array<int, 3>* streams = nullptr);
  running_program(const running_program&) = delete;
  running_program& operator=(const running_program&) = delete;

  /// Kills the program, unless it has finished.
  ~running_program();

  /// Signals the program, or its group if it has its own.
  void send(int signal) const;

  /// Whether a signal has asked this process to stop.
  static bool interrupted();

  /// Returns when the program has ended. Its id stays its own until `finish`.
  void wait();

  /// After `wait`: kills what is left of a group of its own, and says how the program ended.
  outcome finish();

 private:
  using clock = std::chrono::steady_clock;

  class signal_relay {
   public:
    signal_relay();
    ~signal_relay() { restore(); }
    void restore() const;

   private:
    std::array<struct sigaction, NSIG> before_{};
  };

  signal_relay relay_;
  int id_ = 0;
  bool own_group_;
  clock::time_point started_;
  clock::time_point ended_;
};

}  // namespace yoke::support
