#include "remote/remote_run.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "remote/cuda_runtime_check.hpp"
#include "remote/lease.hpp"
#include "remote/places.hpp"
#include "remote/settings.hpp"
#include "remote/watcher.hpp"
#include "support/process.hpp"
#include "wire/ucx_pipe.hpp"

namespace yoke::cli {
namespace {

namespace fs = std::filesystem;
using remote::descriptor;

constexpr std::size_t most_servers = 64;

// A name by which the program can open what this process holds open.
std::string name_of(const descriptor& held) {
  return "/proc/" + std::to_string(getpid()) + "/fd/" + std::to_string(held.get());
}

std::string in_front_of(const char* variable, const std::string& first) {
  const char* rest = std::getenv(variable);
  return rest != nullptr && *rest != 0 ? first + ':' + rest : first;
}

// Leaves only the servers whose GPUs the program gets.
remote::lease_id be_admitted(named_servers& servers, const remote_options& options) {
  if (options.gpus == 0) throw std::runtime_error("YOKE_GPUS is 0: this job was given no GPU");
  remote::lease_id lease{};
  if (options.gpus || !options.gpu_memory.empty()) {
    remote::randomise(lease);
    servers.all = lease_gpus(servers, lease, options);
  } else if (options.wait_seconds != 0) {
    throw std::runtime_error("--wait needs --gpus: without it there is no line to wait in");
  }
  const bool leased = lease != remote::lease_id{};
  if (leased && options.ucx.empty()) return lease;
  servers.for_each([&](std::size_t index) {
    remote::server& there = *servers.all[index];
    const auto wanted = leased ? remote::purpose::count : remote::purpose::check;
    if (there.ask({.wanted = wanted}, first_answer_within).ucx == 0 && !options.ucx.empty()) {
      std::fprintf(stderr, "yoke: %s has no interface for UCX; copies go over TLS\n", there.name().c_str());
    }
  });
  return lease;
}

}  // namespace

void notify(remote::server& there, const remote::request& news) {
  try {
    there.ask(news, std::chrono::seconds(2));
  } catch (const remote::link_error&) {
    return;
  }
}

named_servers::named_servers(const remote_options& options) {
  if (options.servers.size() > most_servers)
    throw std::runtime_error("at most 64 servers can be used at once");
  if (options.key.empty()) {
    key_file = options.key_file.empty() ? default_key_file().string() : options.key_file;
    if (std::error_code failure; options.key_file.empty() && !fs::exists(key_file, failure) && !failure) {
      throw std::runtime_error("there is no key in " + key_file +
                               "; copy the file that `yoke serve` names, and give it as --key-file");
    }
    key = remote::read_key(key_file);
  } else if (!remote::from_hex(options.key, key)) {
    throw std::runtime_error("YOKE_KEY is not a key of 64 hex digits; a file's name goes in YOKE_KEY_FILE");
  }
  require_ucx(options.ucx);
  for (const std::string& each : options.servers) {
    all.push_back(std::make_shared<remote::server>(remote::address::parse(each), key));
  }
}

void named_servers::for_each(const std::function<void(std::size_t)>& action) const {
  std::vector<std::exception_ptr> failures(all.size());
  {
    std::vector<std::jthread> threads;
    threads.reserve(all.size());
    for (std::size_t index = 0; index < all.size(); ++index) {
      threads.emplace_back([&, index] {
        try {
          action(index);
        } catch (...) {
          failures[index] = std::current_exception();
        }
      });
    }
  }
  for (const std::exception_ptr& each : failures) {
    if (each) std::rethrow_exception(each);
  }
}

struct remote_run::resources {
  resources(const named_servers& servers, const remote::lease_id& lease) : deaths(servers.all, lease) {}

  // The loader splits its lists at spaces and colons, and has no way to quote them.
  std::string name_for_loader(const fs::path& folder) {
    if (folder.string().find_first_of(" :;$") == std::string::npos) return folder;
    libraries = descriptor(open(folder.c_str(), O_PATH | O_CLOEXEC));
    return name_of(libraries);
  }

  // A pipe can be read only once, and each of the program's processes needs the key.
  std::string name_for_key(const named_servers& servers) {
    std::error_code not_a_file;
    const fs::path file = fs::canonical(servers.key_file, not_a_file);
    if (fs::is_regular_file(file, not_a_file)) return file;
    key = descriptor(memfd_create("yoke-key", MFD_CLOEXEC));
    const std::string text = remote::to_hex(servers.key);
    if (write(key.get(), text.data(), text.size()) != std::ssize(text)) {
      throw std::runtime_error("cannot keep the key for the program: " + remote::error_text(errno));
    }
    return name_of(key);
  }

  watcher deaths;
  descriptor libraries;
  descriptor key;
};

remote_run::remote_run(const remote_options& given) {
  const remote_options options = with_settings(given);
  const fs::path libraries = client_libraries();
  named_servers servers(options);
  const remote::lease_id lease = be_admitted(servers, options);
  resources_ = std::make_unique<resources>(servers, lease);

  const std::string folder = resources_->name_for_loader(libraries);
  std::string preloads;
  for (const fs::directory_entry& each : fs::directory_iterator(libraries)) {
    // The stand-ins are the ones with a version.
    if (each.path().stem().extension() == ".so")
      preloads += (preloads.empty() ? "" : ":") + (folder / each.path().filename()).string();
  }
  std::string list;
  for (const auto& each : servers.all) list += (list.empty() ? "" : ",") + each->name();
  environment_ = {{"LD_PRELOAD", in_front_of("LD_PRELOAD", preloads)},
                  {"LD_LIBRARY_PATH", in_front_of("LD_LIBRARY_PATH", folder)},
                  {"TRITON_LIBCUDA_PATH", folder},
                  {remote::servers_variable, list},
                  {remote::key_file_variable, resources_->name_for_key(servers)},
                  {remote::patience_variable, std::to_string(options.patience_seconds)},
                  {remote::watcher_variable, resources_->deaths.name()},
                  {remote::lease_variable, std::nullopt},
                  {remote::ucx_variable, std::nullopt},
                  {key_variable, std::nullopt}};
  if (options.stats) environment_[remote::stats_variable] = "1";
  if (lease != remote::lease_id{}) environment_[remote::lease_variable] = remote::to_hex(lease);
  if (options.ucx.empty()) return;
  environment_[remote::ucx_variable] = options.ucx;
  for (const auto& [name, value] : remote::ucx_environment) {
    if (std::getenv(name) == nullptr) environment_[name] = value;
  }
}

remote_run::~remote_run() = default;

int run_remotely(const remote_options& options, const std::vector<std::string>& command) {
  check_cuda_runtime(support::find_program(command.front()));
  const support::outcome ended = [&] {
    const remote_run run(options);
    return support::run_through({.arguments = command, .environment = run.environment()});
  }();
  support::end_by_signal(ended.signal);
  return ended.status;
}

}  // namespace yoke::cli
