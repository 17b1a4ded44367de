#include "support/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <thread>

#include "support/launch.hpp"

namespace yoke::support {
namespace {

constexpr std::size_t kept_errors = 64 << 10;

/// Appends what is in the pipe now.
void take(const pollfd& pipe, std::string& text) {
  int waiting = 0;
  if (::ioctl(pipe.fd, FIONREAD, &waiting) != 0 || waiting == 0) return;
  const std::size_t before = text.size();
  text.resize(before + waiting);
  text.resize(before + std::max<ssize_t>(::read(pipe.fd, text.data() + before, waiting), 0));
}

}  // namespace

outcome run_through(const program& child) {
  running_program running(child);
  running.wait();
  return running.finish();
}

outcome run_captured(const program& child, const capture_limits& limits) {
  const std::string source = limits.input.empty() ? "/dev/null" : limits.input;
  const descriptor input(::open(source.c_str(), O_RDONLY | O_CLOEXEC));
  if (!input) throw start_error("cannot read " + source + ": " + std::strerror(errno), 126);
  pipe_ends out, err, alive;
  const std::array streams{input.get(), out.write.get(), err.write.get()};
  running_program running(child, &streams);
  // The pipes do not tell when the program ends: it may close them, or leave them to a child.
  std::jthread waiter([&] {
    running.wait();
    alive.write = descriptor();
  });

  using clock = std::chrono::steady_clock;
  const clock::time_point started = clock::now();
  std::optional<clock::time_point> asked_to_stop;
  std::array<pollfd, 3> watched{
      {{out.read.get(), POLLIN, 0}, {err.read.get(), POLLIN, 0}, {alive.read.get(), POLLIN, 0}}};
  std::string output, errors;
  bool timed_out = false, too_much = false;
  while (watched[2].revents == 0) {
    if (::poll(watched.data(), watched.size(), 100) < 0) continue;
    take(watched[0], output);
    take(watched[1], errors);
    if (errors.size() > kept_errors) errors.erase(0, errors.size() - kept_errors);
    too_much = too_much || output.size() > limits.output_bytes;
    if (too_much) output.resize(limits.output_bytes);
    if (watched[2].revents != 0) break;

    const clock::time_point now = clock::now();
    timed_out = limits.seconds > 0 && std::chrono::duration<double>(now - started).count() > limits.seconds;
    if (!asked_to_stop && (timed_out || too_much || running_program::interrupted())) {
      // Launchers such as mpirun need a moment to stop what they started elsewhere.
      if (!running_program::interrupted()) running.send(SIGTERM);
      asked_to_stop = now;
    }
    if (asked_to_stop && now - *asked_to_stop > std::chrono::seconds(2)) running.send(SIGKILL);
  }
  waiter.join();
  outcome result = running.finish();
  result.timed_out = timed_out;
  result.too_much_output = too_much;
  result.output = std::move(output);
  result.errors = std::move(errors);
  return result;
}

void end_by_signal(int signal) {
  if (signal == 0) return;
  std::fflush(nullptr);
  ::prctl(PR_SET_DUMPABLE, 0);
  ::signal(signal, SIG_DFL);
  sigset_t only{};
  ::sigemptyset(&only);
  ::sigaddset(&only, signal);
  ::pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  ::raise(signal);
}

std::string shell_words(const std::vector<std::string>& arguments) {
  std::string line;
  for (const std::string& word : arguments) {
    if (!line.empty()) line += ' ';
    const auto plain = [](unsigned char c) {
      return std::isalnum(c) != 0 || std::strchr("%+,-./:=@_", c) != nullptr;
    };
    if (!word.empty() && std::all_of(word.begin(), word.end(), plain)) {
      line += word;
      continue;
    }
    line += '\'';
    for (const char c : word) line += c == '\'' ? std::string("'\\''") : std::string(1, c);
    line += '\'';
  }
  return line;
}

}  // namespace yoke::support
