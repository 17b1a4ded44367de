#include "support/files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/random.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <filesystem>
#include <system_error>

#include "support/descriptor.hpp"
#include "support/format.hpp"

namespace yoke::support {
namespace {

[[noreturn]] void cannot(std::string_view verb, const std::string& path, int cause = errno) {
  throw std::system_error(cause, std::generic_category(), fmt::format("cannot {} {}", verb, path));
}

std::string folder_of(const std::string& path) { return path.substr(0, path.rfind('/') + 1); }

/// Where a write to a path goes.
struct destination {
  std::string path;  ///< After following symbolic links.
  bool exists = false;
  bool in_place = false;
  struct stat status{};
};

destination destination_of(const std::string& path) {
  if (path.empty()) cannot("write", "a file with no name", ENOENT);
  destination to{path};
  to.exists = ::stat(path.c_str(), &to.status) == 0;
  if (!to.exists && errno != ENOENT) cannot("write", path);
  if (to.exists && S_ISDIR(to.status.st_mode)) cannot("write", path, EISDIR);
  if (to.exists && ::access(path.c_str(), W_OK) != 0) cannot("write", path);
  to.in_place = to.exists && !S_ISREG(to.status.st_mode);
  std::array<char, PATH_MAX> link{};
  while (!to.in_place) {
    // /dev/stdout may lead to a log, which is not ours to replace.
    to.in_place = to.path.starts_with("/proc/") || to.path.starts_with("/dev/fd/");
    const ssize_t size = ::readlink(to.path.c_str(), link.data(), link.size());
    if (size <= 0) break;
    to.path = (link[0] == '/' ? "" : folder_of(to.path)).append(link.data(), size);
  }
  return to;
}

/// A new file beside the destination, removed unless it was renamed. Where the file system allows, it has no
/// name until it is whole, so that a kill leaves nothing behind.
struct draft {
  draft(const destination& to, const std::string& shown) {
    std::uint64_t unique = 0;
    if (::getrandom(&unique, sizeof unique, 0) < 0) cannot("write", shown);
    path = fmt::format("{}.yoke-{:016x}", folder_of(to.path), unique);
    const mode_t mode = to.exists ? 0600 : 0666;
    file = descriptor(::open((folder_of(to.path) + '.').c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, mode));
    if (file) handle = fmt::format("/proc/self/fd/{}", file.get());
    if (file && ::access(handle.c_str(), F_OK) == 0) return;
    handle.clear();
    file = descriptor(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
    if (!file) cannot("write", shown);
  }
  ~draft() { ::unlink(path.c_str()); }

  bool give_name() const {
    return handle.empty() ||
           ::linkat(AT_FDCWD, handle.c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW) == 0;
  }

  std::string path;
  std::string handle;  ///< Leads to the file while it has no name.
  descriptor file;
};

bool write_all(const descriptor& file, std::initializer_list<std::string_view> parts) {
  for (std::string_view rest : parts) {
    while (!rest.empty()) {
      const ssize_t written = ::write(file.get(), rest.data(), rest.size());
      if (written < 0 && errno != EINTR) return false;
      rest.remove_prefix(std::max<ssize_t>(written, 0));
    }
  }
  return true;
}

}  // namespace

std::string read_file(const std::string& path, std::size_t max_bytes) {
  const descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (!file || ::fstat(file.get(), &status) != 0) cannot("read", path);
  std::string bytes;
  std::size_t filled = 0;
  auto expected = static_cast<std::size_t>(status.st_size);
  while (expected <= max_bytes) {
    if (filled == bytes.size()) bytes.resize(expected + 1 + std::min(filled + 4096, max_bytes - expected));
    const ssize_t got = ::read(file.get(), bytes.data() + filled, bytes.size() - filled);
    if (got < 0 && errno != EINTR) cannot("read", path);
    if (got == 0) {
      bytes.resize(filled);
      return bytes;
    }
    filled += std::max<ssize_t>(got, 0);
    expected = filled;
  }
  throw std::runtime_error(fmt::format("{} is over the limit of {}", path, format_bytes(max_bytes)));
}

void write_file(const std::string& path, std::initializer_list<std::string_view> parts) {
  const destination to = destination_of(path);
  if (to.in_place) {
    const descriptor file(::open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
    if (!file || !write_all(file, parts)) cannot("write", path);
    return;
  }
  const draft next(to, path);
  if (to.exists) {
    // Only root may give a file away, and some file systems have no modes.
    [[maybe_unused]] const int owned = ::fchown(next.file.get(), to.status.st_uid, to.status.st_gid);
    ::fchmod(next.file.get(), to.status.st_mode & 0777);
  }
  if (!write_all(next.file, parts) || ::fsync(next.file.get()) != 0 || !next.give_name() ||
      std::rename(next.path.c_str(), to.path.c_str()) != 0) {
    cannot("write", path);
  }
}

void write_file(const std::string& path, std::string_view content) { write_file(path, {content}); }

void check_writable(const std::string& path) {
  const destination to = destination_of(path);
  if (!to.in_place) const draft trial(to, path);
}

void make_folder(const std::string& path) {
  std::error_code failure;
  std::filesystem::create_directories(path, failure);
  if (failure) cannot("make the folder", path, failure.value());
}

}  // namespace yoke::support
