#include "support/launch.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <system_error>

namespace yoke::support {
namespace {

constexpr std::array relayed{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};

std::atomic<int> recipient;  // For kill(): negative for a group, and 0 before the start.
std::atomic<int> held_back;
std::atomic<int> stop_request;

void relay(int signal, siginfo_t* about, void*) {
  const int saved = errno;
  if (signal == SIGHUP || signal == SIGINT || signal == SIGQUIT || signal == SIGTERM) stop_request = signal;
  // The terminal's keys signal our whole group.
  const bool has_it = recipient > 0 && about->si_code == SI_KERNEL && (signal == SIGINT || signal == SIGQUIT);
  if (!has_it) held_back = signal;
  if (const int to = recipient; to != 0) {
    if (const int waiting = held_back.exchange(0)) ::kill(to, waiting);
  }
  errno = saved;
}

[[noreturn]] void cannot_run(const std::string& name, int cause) {
  throw start_error(fmt::format("cannot run {}: {}", name, std::strerror(cause)),
                    cause == ENOENT ? 127 : 126);
}

/// Relative paths start at `folder`.
std::string look_up(const std::string& name, std::string_view path, const std::string& folder) {
  if (name.find('/') != name.npos) return name;
  int cause = ENOENT;
  for (std::size_t from = 0; from <= path.size();) {
    const std::size_t to = std::min(path.find(':', from), path.size());
    std::string file = fmt::format("{}/{}", to == from ? "." : path.substr(from, to - from), name);
    const std::string from_here =
        file[0] == '/' || folder.empty() ? file : fmt::format("{}/{}", folder, file);
    struct stat status{};
    if (::stat(from_here.c_str(), &status) == 0 && S_ISREG(status.st_mode)) {
      if (::access(from_here.c_str(), X_OK) == 0) return file;
      cause = EACCES;
    }
    from = to + 1;
  }
  if (cause != ENOENT) cannot_run(name, cause);
  const char* hint =
      ::access((folder.empty() ? name : folder + '/' + name).c_str(), X_OK) == 0 ? "; try ./" : nullptr;
  throw start_error(
      fmt::format("cannot run {}: it is not in PATH{}", name, hint != nullptr ? hint + name : ""), 127);
}

std::string own_path() {
  const char* path = std::getenv("PATH");
  return path != nullptr ? path : "/usr/local/bin:/usr/bin:/bin";
}

/// All that exec needs, made beforehand, since a child of a threaded process may not allocate.
class image {
 public:
  explicit image(const program& child) : folder_(child.folder) {
    if (child.arguments.empty()) throw start_error("no program was named", 127);
    if (!folder_.empty() && ::access((folder_ + "/.").c_str(), X_OK) != 0) {
      throw start_error(fmt::format("cannot enter {}: {}", folder_, std::strerror(errno)), 126);
    }
    const auto path = child.environment.find("PATH");
    file_ =
        look_up(child.arguments[0],
                path == child.environment.end() ? own_path() : path->second.value_or(own_path()), folder_);
    for (char** entry = environ; *entry != nullptr; ++entry) {
      if (!child.environment.contains(std::string(*entry, std::strcspn(*entry, "="))))
        variables_.emplace_back(*entry);
    }
    for (const auto& [name, value] : child.environment) {
      if (value) variables_.push_back(fmt::format("{}={}", name, *value));
    }
    argv_ = pointers(child.arguments);
    envp_ = pointers(variables_);
  }

  /// Returns only if it fails, with the cause.
  int execute() const {
    // execvpe hands a script with no #! line to the shell.
    if (folder_.empty() || ::chdir(folder_.c_str()) == 0)
      ::execvpe(file_.c_str(), argv_.data(), envp_.data());
    return errno;
  }

 private:
  static std::vector<char*> pointers(const std::vector<std::string>& texts) {
    std::vector<char*> all(texts.size() + 1);
    for (std::size_t i = 0; i < texts.size(); ++i) all[i] = const_cast<char*>(texts[i].c_str());
    return all;
  }

  std::string folder_;
  std::string file_;
  std::vector<std::string> variables_;
  std::vector<char*> argv_;
  std::vector<char*> envp_;
};

double seconds_of(const timeval& time) {
  return static_cast<double>(time.tv_sec) + 1e-6 * static_cast<double>(time.tv_usec);
}

}  // namespace

std::string find_program(const std::string& name) {
  std::string file = look_up(name, own_path(), "");
  if (::access(file.c_str(), X_OK) != 0) cannot_run(name, errno);
  return file;
}

pipe_ends::pipe_ends() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot make a pipe");
  read = descriptor(ends[0]);
  write = descriptor(ends[1]);
}

running_program::signal_relay::signal_relay() {
  recipient = held_back = stop_request = 0;
  struct sigaction action{};
  // If SIGCHLD were ignored, the program's status would be lost.
  ::sigaction(SIGCHLD, &action, &before_[SIGCHLD]);
  action.sa_sigaction = relay;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  for (const int signal : relayed) {
    ::sigaction(signal, nullptr, &before_[signal]);
    if (before_[signal].sa_handler != SIG_IGN) ::sigaction(signal, &action, nullptr);
  }
}

void running_program::signal_relay::restore() const {
  ::sigaction(SIGCHLD, &before_[SIGCHLD], nullptr);
  for (const int signal : relayed) ::sigaction(signal, &before_[signal], nullptr);
}

running_program::running_program(const program& child, const std::array<int, 3>* streams)
    : own_group_(streams != nullptr) {
  const image next(child);
  pipe_ends report;
  const pid_t parent = ::getpid();
  std::fflush(nullptr);
  started_ = clock::now();
  const pid_t id = ::fork();
  if (id < 0) cannot_run(child.arguments[0], errno);
  if (id == 0) {
    relay_.restore();
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (::getppid() != parent) ::_exit(126);
    if (own_group_) {
      // A new session too, so that a program that asks the terminal for input fails rather than stops.
      ::setsid();
      for (int i = 0; i < 3; ++i) (*streams)[i] == i ? ::fcntl(i, F_SETFD, 0) : ::dup2((*streams)[i], i);
    }
    const int cause = next.execute();
    ::_exit(::write(report.write.get(), &cause, sizeof cause) < 0 ? 126 : 127);
  }
  report.write = descriptor();
  int cause = 0;
  if (TEMP_FAILURE_RETRY(::read(report.read.get(), &cause, sizeof cause)) > 0) {
    TEMP_FAILURE_RETRY(::waitpid(id, nullptr, 0));
    cannot_run(child.arguments[0], cause);
  }
  id_ = id;
  recipient = own_group_ ? -id : id;
  if (const int waiting = held_back.exchange(0)) send(waiting);
  if (child.on_started) child.on_started(id);
}

running_program::~running_program() {
  if (id_ == 0) return;
  send(SIGKILL);
  finish();
}

void running_program::send(int signal) const { ::kill(own_group_ ? -id_ : id_, signal); }

bool running_program::interrupted() { return stop_request != 0; }

void running_program::wait() {
  siginfo_t ended{};
  TEMP_FAILURE_RETRY(::waitid(P_PID, id_, &ended, WEXITED | WNOWAIT));
  ended_ = clock::now();
}

outcome running_program::finish() {
  if (own_group_) send(SIGKILL);
  recipient = 0;
  int status = 0;
  rusage used{};
  TEMP_FAILURE_RETRY(::wait4(id_, &status, 0, &used));
  id_ = 0;
  const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  return {.status = signal != 0 ? 128 + signal : WEXITSTATUS(status),
          .signal = signal,
          .interrupted_by = stop_request,
          .seconds = std::chrono::duration<double>(ended_ - started_).count(),
          .cpu_seconds = seconds_of(used.ru_utime) + seconds_of(used.ru_stime),
          .peak_memory = static_cast<std::size_t>(used.ru_maxrss) * 1024};
}

}  // namespace yoke::support
