#include "plan/profile_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <memory>
#include <system_error>
#include <thread>

#include "plan/machine_key.hpp"
#include "system/environment.hpp"
#include "system/settings.hpp"
#include "system/text.hpp"
#include "yoke/error.hpp"

namespace yoke::detail {
namespace {

namespace fs = std::filesystem;

struct closer {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using open_file = std::unique_ptr<std::FILE, closer>;

[[noreturn]] void refuse(const std::string& path, const std::string& cause) {
  throw error("cannot write the profile " + path + ": " + cause);
}
[[noreturn]] void refuse(const std::string& path) { refuse(path, std::generic_category().message(errno)); }

/// Not blocking, in case it is a pipe.
open_file open_for(const std::string& path, int flags) {
  constexpr mode_t anyone = 0666;
  const int descriptor = open(path.c_str(), flags | O_CLOEXEC | O_NONBLOCK | O_NOCTTY, anyone);
  return open_file(descriptor < 0 ? nullptr : fdopen(descriptor, "r"));
}

parsed_profile parse_file(std::FILE* file) {
  struct stat status{};
  if (fstat(fileno(file), &status) != 0 || !S_ISREG(status.st_mode) ||
      static_cast<std::size_t>(status.st_size) > profile::most_bytes) {
    return {parsed_profile::state::foreign, {}, "it is not a plain file of at most 16 MiB"};
  }
  std::string text(static_cast<std::size_t>(status.st_size), '\0');
  if (std::fread(text.data(), 1, text.size(), file) != text.size())
    return {parsed_profile::state::foreign, {}, "it cannot be read"};
  return parse_profile(text);
}

/// Opens the file that is at `path` once this process has its lock. A writer replaces the file, so the lock
/// on one that is no longer there is worth nothing.
open_file lock(const std::string& path, std::chrono::milliseconds patience, struct stat& status) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  for (;;) {
    open_file file = open_for(path, O_RDWR | O_CREAT);
    if (!file) refuse(path);
    // Where the file system has no locks, a race can lose an update but never tears the file.
    const bool held = flock(fileno(file.get()), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
    struct stat named{};
    if (held && fstat(fileno(file.get()), &status) == 0 && stat(path.c_str(), &named) == 0 &&
        named.st_ino == status.st_ino) {
      return file;
    }
    file.reset();
    if (std::chrono::steady_clock::now() > deadline) refuse(path, "another process has it locked");
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

void replace(const std::string& path, const struct stat& old, const std::string& text) {
  std::error_code failure;
  const std::string target = fs::canonical(path, failure);
  if (failure) refuse(path, failure.message());
  std::string temporary = target + ".XXXXXX";
  const int descriptor = mkostemp(temporary.data(), O_CLOEXEC);
  if (descriptor < 0) refuse(path);
  // Under sudo, the file must stay its owner's.
  [[maybe_unused]] const int kept_owner = fchown(descriptor, old.st_uid, old.st_gid);
  fchmod(descriptor, old.st_mode & ACCESSPERMS);
  errno = ENOSPC;
  const bool written = write(descriptor, text.data(), text.size()) == static_cast<ssize_t>(text.size());
  if (close(descriptor) == 0 && written && std::rename(temporary.c_str(), target.c_str()) == 0) return;
  const std::string cause = std::generic_category().message(errno);
  unlink(temporary.c_str());
  refuse(path, cause);
}

fs::path cache_folder() {
  const fs::path cache = process_environment("XDG_CACHE_HOME");
  const fs::path home = process_environment("HOME");
  return cache.is_absolute() ? cache / "yoke" : home.is_absolute() ? home / ".cache/yoke" : fs::path();
}

constexpr std::string_view cached_prefix = "profile-";

/// Each machine has a file of its own there, so that a process reads nothing of the others.
void drop_oldest_in_cache() {
  constexpr std::size_t most_files = 64;
  std::error_code failure;
  std::multimap<fs::file_time_type, fs::path> files;
  for (fs::directory_iterator next(cache_folder(), failure); next != fs::directory_iterator();
       next.increment(failure)) {
    if (next->path().filename().string().starts_with(cached_prefix))
      files.emplace(next->last_write_time(failure), next->path());
  }
  for (; files.size() > most_files; files.erase(files.begin())) fs::remove(files.begin()->second, failure);
}

}  // namespace

std::string profile_path() {
  const settings& wanted = current_settings();
  if (!wanted.use_profile) return {};
  if (!wanted.profile.empty() || cache_folder().empty()) return wanted.profile;
  return cache_folder() / (std::string(cached_prefix) + hexadecimal(stable_hash(machine_key())) + ".json");
}

parsed_profile inspect_profile(const std::string& path) {
  const open_file file = open_for(path, O_RDONLY);
  return file ? parse_file(file.get()) : parsed_profile{.problem = std::generic_category().message(errno)};
}

void update_profile(const std::string& path, std::chrono::milliseconds patience,
                    const std::function<void(profile&)>& change) {
  const fs::path folder = fs::path(path).parent_path();
  const bool in_cache = !folder.empty() && folder == cache_folder();
  std::error_code failure;
  if (in_cache) fs::create_directories(folder, failure);
  if (failure) refuse(path, failure.message() + "; set YOKE_PROFILE to a file elsewhere");
  struct stat status{};
  const open_file file = lock(path, patience, status);
  if ((status.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)) == 0) refuse(path, "it is read-only");
  parsed_profile now = parse_file(file.get());
  if (now.found == parsed_profile::state::newer) refuse(path, now.problem);
  const bool own_name =
      in_cache && S_ISREG(status.st_mode) && fs::path(path).filename().string().starts_with(cached_prefix);
  if (now.found == parsed_profile::state::foreign && !own_name)
    refuse(path, "the file there is not a profile; remove it, or set YOKE_PROFILE to another");
  change(now.content);
  replace(path, status, print_profile(now.content));
  if (in_cache && status.st_size == 0) drop_oldest_in_cache();
}

}  // namespace yoke::detail
