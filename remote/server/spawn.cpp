#include "server/spawn.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <sstream>
#include <vector>

#include "wire/ucx_pipe.hpp"

namespace yoke::remote {
namespace {

// Under `yoke run`, the search path starts with the replacements for CUDA.
std::string real_library_path(std::string_view path) {
  const char* replacements = std::getenv(servers_variable) ? std::getenv("TRITON_LIBCUDA_PATH") : nullptr;
  const std::size_t first = std::min(path.find(':'), path.size());
  if (replacements && path.substr(0, first) == replacements)
    path.remove_prefix(std::min(first + 1, path.size()));
  return std::string(path);
}

// CUDA numbers the server's GPUs by their places in the server's own list, if it has one.
std::string visible_devices(std::span<const std::size_t> gpus) {
  std::vector<std::string> served;
  if (const char* list = std::getenv("CUDA_VISIBLE_DEVICES")) {
    std::istringstream entries(list);
    for (std::string each; std::getline(entries, each, ',');) served.push_back(each);
  }
  std::string chosen;
  for (const std::size_t gpu : gpus) {
    chosen += (chosen.empty() ? "" : ",") + (gpu < served.size() ? served[gpu] : std::to_string(gpu));
  }
  return chosen;
}

// Only what CUDA needs: the server's own environment may hold secrets.
std::vector<std::string> worker_environment(const worker_orders& orders, std::span<const std::size_t> gpus) {
  const bool ucx = orders.ucx[0] != 0;
  std::vector<std::string> kept;
  for (char** each = environ; *each != nullptr; ++each) {
    const std::string_view name(*each, std::strcspn(*each, "="));
    if (name == "CUDA_VISIBLE_DEVICES" && !gpus.empty()) continue;
    if (name.starts_with("CUDA_") || name.ends_with("SAN_OPTIONS") || (ucx && name.starts_with("UCX_")))
      kept.emplace_back(*each);
  }
  for (const auto& [name, value] : ucx_environment) {
    if (ucx && std::getenv(name) == nullptr) kept.push_back(std::string(name) + '=' + value);
  }
  if (!gpus.empty()) kept.push_back("CUDA_VISIBLE_DEVICES=" + visible_devices(gpus));
  if (const char* path = std::getenv("LD_LIBRARY_PATH"))
    kept.push_back("LD_LIBRARY_PATH=" + real_library_path(path));
  if (orders.code_cache[0] != 0 && std::getenv("CUDA_CACHE_PATH") == nullptr) {
    kept.push_back("CUDA_CACHE_PATH=" + std::string(orders.code_cache.data()) + "/driver");
  }
  return kept;
}

// In a session of its own, so that the terminal's signals reach only the supervisor.
pid_t spawn(std::string program, std::vector<std::string> variables, const descriptor& control,
            const descriptor* ledger) {
  std::vector<char*> environment(variables.size() + 1);
  std::ranges::transform(variables, environment.begin(), [](std::string& each) { return each.data(); });
  const std::array<char*, 2> arguments{program.data(), nullptr};

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, control.get(), control_descriptor);
  if (ledger != nullptr) posix_spawn_file_actions_adddup2(&files, ledger->get(), ledger_descriptor);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_addclosefrom_np(&files,
                                           (ledger != nullptr ? ledger_descriptor : control_descriptor) + 1);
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

descriptor make_ledger() {
  const descriptor first(memfd_create("yoke-lease", MFD_CLOEXEC));
  // Clear of the number that a worker's socket is moved to.
  descriptor made(first ? fcntl(first.get(), F_DUPFD_CLOEXEC, ledger_descriptor + 1) : -1);
  if (!made) throw link_error(error_text(errno));
  return made;
}

spawned spawn_worker(const std::string& program, const worker_orders& orders,
                     std::span<const std::size_t> gpus, const descriptor* ledger) {
  auto [mine, theirs] = socket_pair(SOCK_SEQPACKET);
  if (send(mine.get(), &orders, sizeof orders, MSG_DONTWAIT) < 0) throw link_error(error_text(errno));
  return {spawn(program, worker_environment(orders, gpus), theirs, ledger), std::move(mine)};
}

}  // namespace yoke::remote
