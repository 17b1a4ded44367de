#include "remote/settings.hpp"

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <sstream>

#include "remote/places.hpp"
#include "support/toml.hpp"
#include "system/environment.hpp"
#include "system/text.hpp"
#include "wire/server.hpp"
#include "wire/ucx_pipe.hpp"

namespace yoke::cli {
namespace {

std::string variable(const char* name) {
  return std::string(detail::trimmed(detail::process_environment(name)));
}

// Throws `link_error`.
std::vector<std::string> addresses_in(std::string list) {
  std::ranges::replace(list, ',', ' ');
  std::vector<std::string> all;
  std::istringstream words(list);
  for (std::string each; words >> each;) all.push_back(remote::address::parse(each).text());
  return all;
}

void read_environment(remote_options& options) {
  try {
    if (options.servers.empty()) options.servers = addresses_in(variable("YOKE_SERVERS"));
  } catch (const remote::link_error& failure) {
    throw std::runtime_error(std::string("YOKE_SERVERS: ") + failure.what());
  }
  if (options.key_file.empty()) {
    options.key_file = variable("YOKE_KEY_FILE");
    options.key = variable(key_variable);
    if (!options.key_file.empty() && !options.key.empty())
      throw std::runtime_error("YOKE_KEY and YOKE_KEY_FILE are both set; unset one");
  }
  if (const std::string text = variable("YOKE_GPUS"); !options.gpus && !text.empty()) {
    int count = -1;
    const char* end = text.data() + text.size();
    if (std::from_chars(text.data(), end, count).ptr != end || count < 0 || count > most_pooled_gpus) {
      throw std::runtime_error("YOKE_GPUS must be a whole number up to " + std::to_string(most_pooled_gpus));
    }
    options.gpus = count;
  }
  if (options.ucx.empty()) options.ucx = variable("YOKE_UCX");
  if (options.config.empty()) options.config = variable("YOKE_CONFIG");
}

void read_config(remote_options& options) {
  const support::toml_value file = support::read_toml(options.config);
  file.check_version(1);
  file.allow_only({"version", "servers", "key_file", "ucx"});
  std::vector<std::string> servers;
  for (const support::toml_value& each : file["servers"].items()) {
    try {
      std::ranges::copy(addresses_in(each.text()), std::back_inserter(servers));
    } catch (const remote::link_error& failure) {
      each.fail(std::string("has a mistake: ") + failure.what());
    }
  }
  const std::string key_file = file["key_file"] ? file["key_file"].path() : "";
  const std::string ucx = file["ucx"].text_or("");
  if (options.servers.empty()) options.servers = servers;
  if (options.key_file.empty() && options.key.empty()) options.key_file = key_file;
  if (options.ucx.empty()) options.ucx = ucx;
}

// Loading UCX starts threads and hooks memory calls, which neither the supervisor nor `yoke run` may have.
std::string ucx_problem(const std::string& interface) {
  auto [mine, theirs] = remote::socket_pair(SOCK_SEQPACKET);
  const pid_t process = fork();
  if (process < 0) return remote::error_text(errno);
  if (process == 0) {
    for (const auto& [name, value] : remote::ucx_environment) setenv(name, value, 0);
    std::string problem;
    try {
      remote::ucx_pipe::check(interface);
    } catch (const std::exception& failure) {
      problem = failure.what();
    }
    send(theirs.get(), problem.c_str(), problem.size() + 1, 0);
    _exit(0);
  }
  theirs = {};
  std::array<char, 256> words{};
  const bool answered = recv(mine.get(), words.data(), words.size(), 0) > 0;
  waitpid(process, nullptr, 0);
  return answered ? remote::printable(words) : "UCX crashed";
}

}  // namespace

remote_options with_settings(remote_options given) {
  read_environment(given);
  if (given.config.empty()) given.config = default_config_file();
  if (!given.config.empty()) read_config(given);
  if (given.ucx == "none") given.ucx.clear();
  if (given.servers.empty()) {
    throw std::runtime_error("no server is named: give --server, set YOKE_SERVERS, or list `servers` in " +
                             (given.config.empty() ? "~/.config/yoke/remote.toml" : given.config));
  }
  return given;
}

std::uint64_t gpu_memory_bytes(const std::string& text) {
  if (text.empty()) return 0;
  // Anything smaller has lost its unit.
  if (const std::size_t bytes = detail::parse_bytes(text).value_or(0); bytes >= 1 << 20) return bytes;
  throw std::runtime_error("--gpu-memory " + text + " is not a size such as 512M, 1.5G or 2GiB");
}

void require_ucx(const std::string& interface) {
  if (interface.empty()) return;
  // UCX's own words for every interface, or for all but some, would open ports that nobody named.
  const bool named = interface.size() < remote::most_interface_bytes &&
                     interface.find_first_of("^*?[ ") == std::string::npos &&
                     (',' + interface + ',').find(",all,") == std::string::npos;
  const std::string problem = named ? ucx_problem(interface) : "name one, such as mlx5_0:1, eth0 or shm";
  if (!problem.empty()) throw std::runtime_error("cannot use UCX on " + interface + ": " + problem);
}

}  // namespace yoke::cli
