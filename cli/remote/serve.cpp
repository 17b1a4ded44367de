#include "remote/serve.hpp"

#include <fcntl.h>
#include <pwd.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>

#include "remote/places.hpp"
#include "remote/settings.hpp"
#include "server/confine.hpp"
#include "server/supervisor.hpp"
#include "support/process.hpp"
#include "wire/address.hpp"

namespace yoke::cli {
namespace {

namespace fs = std::filesystem;
using remote::descriptor;
using remote::error_text;

// The file appears whole or not at all, is never readable by others, and replaces nothing.
bool make_key_if_missing(const fs::path& file) {
  std::error_code ignored;
  if (fs::exists(fs::symlink_status(file, ignored))) return false;
  remote::secret key;
  remote::randomise(key);
  const std::string text = remote::to_hex(key) + '\n';
  std::error_code no_folder;
  fs::create_directories(file.parent_path(), no_folder);
  std::string draft = file.string() + ".XXXXXX";
  const descriptor made(mkostemp(draft.data(), O_CLOEXEC));
  const bool done = made && write(made.get(), text.data(), text.size()) == std::ssize(text) &&
                    fsync(made.get()) == 0 && link(draft.c_str(), file.c_str()) == 0;
  const int code = errno;
  if (made) unlink(draft.c_str());
  if (done || code == EEXIST) return done;
  throw std::runtime_error("cannot make the key file " + file.string() + ": " +
                           (no_folder ? no_folder.message() : error_text(code)) +
                           "; name another with --key-file");
}

void require_private(const fs::path& key_file) {
  const fs::file_status status = fs::status(key_file);
  if (fs::is_regular_file(status) && (status.permissions() & fs::perms::others_all) != fs::perms::none) {
    throw std::runtime_error("every user here has access to the key; run: " +
                             support::shell_words({"chmod", "600", key_file}));
  }
}

void choose_user(const std::string& name, remote::worker_orders& orders) {
  orders.user = geteuid();
  orders.group = getegid();
  if (name.empty() && orders.user != 0) return;
  const std::string wanted = name.empty() ? "nobody" : name;
  const passwd* account = getpwnam(wanted.c_str());
  if (account == nullptr) throw std::runtime_error("there is no user " + wanted + "; name one with --user");
  if (orders.user != 0 && account->pw_uid != orders.user)
    throw std::runtime_error("only root can use --user");
  orders.user = account->pw_uid;
  orders.group = account->pw_gid;
}

// Workers manage without a cache, but one that was asked for must work.
fs::path prepare_code_cache(const std::string& asked, const remote::worker_orders& orders) {
  const fs::path folder = asked.empty() ? default_code_cache() : fs::absolute(asked);
  std::error_code failure;
  if (fs::create_directories(folder, failure) &&
      (chmod(folder.c_str(), 0700) != 0 || chown(folder.c_str(), orders.user, orders.group) != 0)) {
    failure.assign(errno, std::generic_category());
  }
  if (!failure) return fs::canonical(folder);
  if (asked.empty()) return {};
  throw std::runtime_error("cannot make the code cache " + asked + ": " + failure.message());
}

descriptor listen_at(const remote::address& where) {
  try {
    return remote::listen_on(remote::resolve(where).front());
  } catch (const remote::connection_error& failure) {
    throw std::runtime_error("cannot listen on " + where.text() + ": " + failure.what());
  }
}

// A port alone is on loopback.
descriptor listen_for_metrics(const std::string& text) {
  if (text.empty()) return {};
  const bool port_alone = text.find_first_not_of("0123456789") == std::string::npos;
  const remote::address where = remote::address::parse(port_alone ? "127.0.0.1:" + text : text);
  if (!port_alone && !text.ends_with(':' + std::to_string(where.port)))
    throw std::runtime_error("--metrics " + text + " lacks a port: write PORT or HOST:PORT");
  return listen_at(where);
}

void print_directions(const remote::address& bound, const fs::path& key_file, bool new_key, bool pool_only) {
  remote::address named = bound;
  if (std::array<char, 256> host{}; bound.host == "0.0.0.0" || bound.host == "::") {
    gethostname(host.data(), host.size() - 1);
    named.host = host.data();
  }
  const bool local = bound.host.starts_with("127.") || bound.host == "::1";
  const std::string line = support::shell_words({"yoke", "run", "--server", named.text(), "--key-file",
                                                 local ? key_file : key_file.filename()}) +
                           (pool_only ? " --gpus 1" : "") + " -- PROGRAM";
  std::printf("Listening on %s%s\nThe %s in %s. Treat it as a login to this machine.\n%s\n  %s\n",
              bound.text().c_str(), local ? " (this machine only; --listen 0.0.0.0 serves others)" : "",
              new_key ? "new key is" : "key is", key_file.c_str(),
              local ? "To use the GPUs, run:" : "Copy that file to the client, and run there:", line.c_str());
  std::fflush(stdout);
}

// Each client and each connection that is being checked takes a descriptor.
void raise_descriptor_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = std::max(limit.rlim_cur, std::min<rlim_t>(limit.rlim_max, 4096));
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

void serve(const serve_options& options) {
  prctl(PR_SET_DUMPABLE, 0);  // Workers may be of the same user, and must not read the key from memory.
  raise_descriptor_limit();
  remote::worker_orders orders{.gpu_memory = gpu_memory_bytes(options.gpu_memory),
                               .grace_seconds = static_cast<std::uint32_t>(options.grace_seconds)};
  choose_user(options.user, orders);
  require_ucx(options.ucx);
  options.ucx.copy(orders.ucx.data(), orders.ucx.size() - 1);
  const fs::path program = worker_program();
  const descriptor listener = listen_at(remote::address::parse(options.listen));
  const descriptor metrics = listen_for_metrics(options.metrics);

  const fs::path key_file = options.key_file.empty() ? default_key_file() : fs::absolute(options.key_file);
  const bool new_key = make_key_if_missing(key_file);
  const remote::secret key = remote::read_key(key_file);
  require_private(key_file);
  std::error_code a_pipe;
  const fs::path hidden = fs::canonical(key_file, a_pipe);
  (a_pipe ? "/.no-key" : hidden).string().copy(orders.key_file.data(), orders.key_file.size() - 1);
  prepare_code_cache(options.code_cache, orders).string().copy(orders.code_cache.data(), PATH_MAX - 1);
  if (orders.user == geteuid() && !a_pipe && !remote::can_hide_files()) {
    remote::log_line(
        "this kernel has no Landlock to hide the key file from workers; to keep it from them, "
        "start the server as root with --user");
  }

  const descriptor signals = remote::hold_signals();
  remote::workers all(program, orders, {static_cast<std::uint32_t>(options.most_clients), options.pool_only});
  if (metrics)
    remote::log_line("metrics are at http://" + remote::local_endpoint(metrics).numeric().text() +
                     "/metrics");
  print_directions(remote::local_endpoint(listener).numeric(), key_file, new_key, options.pool_only);
  remote::supervise(listener, signals, key, all, metrics);
}

}  // namespace yoke::cli
