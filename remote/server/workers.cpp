#include "server/workers.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <vector>

#include "wire/server.hpp"

namespace yoke::remote {
namespace {

constexpr std::uint32_t most_inspections = 4;
constexpr std::size_t causes_kept = 1024;

// Under `yoke run`, the search path starts with the replacements for CUDA.
std::string real_library_path(std::string_view path) {
  const char* replacements = std::getenv(servers_variable) ? std::getenv("TRITON_LIBCUDA_PATH") : nullptr;
  const std::size_t first = std::min(path.find(':'), path.size());
  if (replacements && path.substr(0, first) == replacements)
    path.remove_prefix(std::min(first + 1, path.size()));
  return std::string(path);
}

// Only what CUDA needs: the server's own environment may hold secrets.
std::vector<std::string> worker_environment(const worker_orders& orders) {
  std::vector<std::string> kept;
  for (char** each = environ; *each != nullptr; ++each) {
    const std::string_view name(*each, std::strcspn(*each, "="));
    if (name.starts_with("CUDA_") || name.ends_with("SAN_OPTIONS")) kept.emplace_back(*each);
  }
  if (const char* path = std::getenv("LD_LIBRARY_PATH"))
    kept.push_back("LD_LIBRARY_PATH=" + real_library_path(path));
  if (orders.code_cache[0] != 0 && std::getenv("CUDA_CACHE_PATH") == nullptr) {
    kept.push_back("CUDA_CACHE_PATH=" + std::string(orders.code_cache.data()) + "/driver");
  }
  return kept;
}

// In a session of its own, so that the terminal's signals reach only the supervisor.
pid_t spawn(std::string program, std::vector<std::string> variables, const descriptor& control) {
  std::vector<char*> environment(variables.size() + 1);
  std::ranges::transform(variables, environment.begin(), [](std::string& each) { return each.data(); });
  const std::array<char*, 2> arguments{program.data(), nullptr};

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, control.get(), control_descriptor);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_addclosefrom_np(&files, control_descriptor + 1);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);

  pid_t process = 0;
  const int code =
      posix_spawn(&process, program.c_str(), &files, &attributes, arguments.data(), environment.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (code != 0) throw link_error(error_text(code));
  return process;
}

}  // namespace

void log_line(const std::string& text) { std::fprintf(stderr, "yoke: %s\n", text.c_str()); }

workers::workers(std::string program, const worker_orders& orders, std::uint32_t most_clients)
    : program_(std::move(program)), orders_(orders), most_clients_(most_clients) {}

workers::~workers() {
  for (const worker& each : running_) kill(each.process, SIGKILL);
  for (worker& each : running_) {
    int status = 0;
    waitpid(each.process, &status, 0);
    if (each.killed_because.empty()) each.killed_because = "the server stopped";
    bury(each, status);
  }
}

workers::worker* workers::find(const session_id& session) {
  // Takes as long for a near miss as for any other.
  const auto found = std::ranges::find_if(running_, [&](const worker& each) {
    unsigned differences = 0;
    for (std::size_t i = 0; i < session.size(); ++i) differences |= session[i] ^ each.session[i];
    return differences == 0;
  });
  return found == running_.end() ? nullptr : &*found;
}

std::uint32_t workers::count(purpose kind) const {
  return static_cast<std::uint32_t>(std::ranges::count_if(
      running_, [&](const worker& each) { return each.kind == kind && each.killed_because.empty(); }));
}

std::string workers::why_no_room(purpose kind) const {
  if (draining_) return "the server is shutting down";
  if (kind == purpose::inspect) return count(kind) < most_inspections ? "" : "the server is busy; try again";
  if (clients() < most_clients_) return "";
  return "the server is full: it has " + std::to_string(clients()) + " of " + std::to_string(most_clients_) +
         " clients";
}

reply workers::answer(const request& asked, const std::string& peer) {
  const std::string why = refusal(asked, peer);
  reply made{.accepted = why.empty(), .clients = clients(), .most_clients = most_clients_};
  why.copy(made.text.data(), made.text.size());
  return made;
}

std::string workers::refusal(const request& asked, const std::string& peer) {
  if (asked.version != protocol_version()) {
    return "the server speaks another protocol version; use the same release of Yoke on both machines";
  }
  if (asked.wanted > purpose::end || asked.stream >= stream_count) return "the request makes no sense";
  if (asked.wanted == purpose::check) return why_no_room(purpose::open);
  if (asked.wanted == purpose::count) return "";

  worker* known = find(asked.session);
  if (asked.wanted == purpose::end) {
    if (known != nullptr) {
      known->killed_because = "the program ended";
      kill(known->process, SIGKILL);
    }
    return "";
  }
  if (asked.wanted == purpose::keep) {
    if (known != nullptr) send_handover(known->control, {});
    return "";
  }
  if (known != nullptr) return "";
  const auto ended = std::ranges::find(causes_, asked.session, &decltype(causes_)::value_type::first);
  // A session that is still being opened has run nothing, so one that a cut outlasted may start afresh.
  if (ended != causes_.end() &&
      (asked.wanted == purpose::join || !ended->second.starts_with("out of reach"))) {
    return "the server ended the session: " + ended->second;
  }
  if (asked.wanted == purpose::join) return "the server no longer has the session; was it restarted?";
  if (std::string why = why_no_room(asked.wanted); !why.empty()) return why;
  try {
    start(asked, peer);
  } catch (const link_error& failure) {
    return std::string("the server cannot start a worker: ") + failure.what();
  }
  return "";
}

void workers::start(const request& asked, const std::string& peer) {
  auto [mine, theirs] = socket_pair(SOCK_SEQPACKET);
  worker_orders orders = orders_;
  orders.inspect = asked.wanted == purpose::inspect;
  peer.copy(orders.peer.data(), orders.peer.size() - 1);
  if (send(mine.get(), &orders, sizeof orders, MSG_DONTWAIT) < 0) throw link_error(error_text(errno));
  const pid_t process = spawn(program_, worker_environment(orders), theirs);
  running_.push_back({asked.session, asked.wanted, peer, process, std::move(mine), steady::now(), ""});
}

void workers::hand_over(const request& asked, ticket connection) {
  if (asked.wanted < purpose::open || asked.wanted > purpose::join) return;
  if (const worker* known = find(asked.session))
    send_handover(known->control, {asked.stream, std::move(connection)});
}

void workers::reap() {
  running_.remove_if([&](const worker& each) {
    int status = 0;
    if (waitpid(each.process, &status, WNOHANG) == 0) return false;
    bury(each, status);
    return true;
  });
}

void workers::bury(const worker& dead, int status) {
  std::array<char, 200> words{};
  // The first try reports only that the worker left handovers unread, if it did.
  for (int tries = 0; tries < 2; ++tries) {
    if (recv(dead.control.get(), words.data(), words.size(), MSG_DONTWAIT) >= 0) break;
  }
  std::string cause = words[0] != 0 ? printable(words) : dead.killed_because;
  if (cause.empty()) {
    cause = WIFSIGNALED(status) ? std::string("its worker crashed (") + strsignal(WTERMSIG(status)) + ')'
                                : "its worker exited with status " + std::to_string(WEXITSTATUS(status));
  }
  std::array<char, 32> seconds{};
  std::snprintf(seconds.data(), seconds.size(), "%.1f",
                std::chrono::duration<double>(steady::now() - dead.start).count());
  log_line((dead.kind == purpose::inspect ? "inspection from " : "client ") + dead.peer + ", worker " +
           std::to_string(dead.process) + ", " + seconds.data() + " s: " + cause);
  causes_.emplace_front(dead.session, cause);
  if (causes_.size() > causes_kept) causes_.pop_back();
}

}  // namespace yoke::remote
