#include "remote/places.hpp"

#include <unistd.h>

#include <cstdlib>
#include <stdexcept>

namespace yoke::cli {
namespace {

namespace fs = std::filesystem;

fs::path from_variable(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

fs::path user_folder(const char* variable, const char* under_home) {
  if (fs::path set = from_variable(variable); set.is_absolute()) return set / "yoke";
  const fs::path home = from_variable("HOME");
  return home.empty() ? home : home / under_home / "yoke";
}

fs::path shipped(const char* variable, const char* built, const char* installed, const char* sign) {
  if (const fs::path set = from_variable(variable); !set.empty()) return fs::absolute(set);
  const fs::path here = fs::read_symlink("/proc/self/exe").parent_path();
  for (const fs::path& each : {here / YOKE_PRIVATE_FOLDER / installed, here / "../remote" / built}) {
    if (fs::exists(*sign ? each / sign : each)) return fs::canonical(each);
  }
  throw std::runtime_error(
      std::string("this copy of Yoke lacks ") + (*sign ? sign : installed) +
      ", which is built only with CUDA 13: its headers for a client, its toolkit for a server");
}

}  // namespace

fs::path default_key_file() {
  const fs::path folder = user_folder("XDG_CONFIG_HOME", ".config");
  if (folder.empty()) throw std::runtime_error("HOME is not set, so --key-file is needed");
  return folder / "server.key";
}

fs::path default_config_file() {
  for (const fs::path& folder : {user_folder("XDG_CONFIG_HOME", ".config"), fs::path("/etc/yoke")}) {
    std::error_code unreachable;
    if (!folder.empty() && fs::exists(folder / "remote.toml", unreachable)) return folder / "remote.toml";
  }
  return {};
}

fs::path default_code_cache() {
  const fs::path folder = geteuid() == 0 ? "/var/cache/yoke" : user_folder("XDG_CACHE_HOME", ".cache");
  return folder.empty() ? folder : folder / "code";
}

fs::path worker_program() { return shipped("YOKE_WORKER", "yoke-worker", "yoke-worker", ""); }

fs::path client_libraries() { return shipped("YOKE_REMOTE_LIBRARIES", "lib", "remote", "libcudart.so.13"); }

}  // namespace yoke::cli
