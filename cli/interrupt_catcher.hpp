// For subcommands that run a program many times.
#pragma once

#include <csignal>

namespace yoke::cli {

/// While it exists, Ctrl-C between two runs sets `stop_signal`, so that the results so far are kept.
class interrupt_catcher {
 public:
  static inline volatile std::sig_atomic_t stop_signal = 0;

  interrupt_catcher() {
    stop_signal = 0;
    before_ = std::signal(SIGINT, [](int signal) { stop_signal = signal; });
    if (before_ == SIG_IGN) std::signal(SIGINT, SIG_IGN);
  }
  interrupt_catcher(const interrupt_catcher&) = delete;
  interrupt_catcher& operator=(const interrupt_catcher&) = delete;
  ~interrupt_catcher() { std::signal(SIGINT, before_); }

 private:
  void (*before_)(int);
};

}  // namespace yoke::cli
