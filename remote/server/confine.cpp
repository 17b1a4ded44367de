#include "server/confine.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <linux/landlock.h>
#include <pwd.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <filesystem>

namespace yoke::remote {
namespace {

namespace fs = std::filesystem;

void require(bool done, const char* what) {
  if (!done) throw std::runtime_error(std::string("the worker cannot ") + what + ": " + error_text(errno));
}

long landlock_version() {
  return syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION);
}

// Older headers lack the later versions' fields and flags.
struct ruleset {
  std::uint64_t files = 0;
  std::uint64_t network = 0;
  std::uint64_t scopes = 0;
};
constexpr std::uint64_t truncate_file = 1 << 14;   // Version 3.
constexpr std::uint64_t tcp_bind_and_connect = 3;  // Version 4.
constexpr std::uint64_t sockets_and_signals = 3;   // Version 6.

constexpr std::uint64_t reading = LANDLOCK_ACCESS_FS_READ_FILE;
constexpr std::uint64_t changing_folders = LANDLOCK_ACCESS_FS_REMOVE_DIR | LANDLOCK_ACCESS_FS_REMOVE_FILE |
                                           LANDLOCK_ACCESS_FS_MAKE_DIR | LANDLOCK_ACCESS_FS_MAKE_REG |
                                           LANDLOCK_ACCESS_FS_MAKE_SOCK | LANDLOCK_ACCESS_FS_MAKE_FIFO |
                                           LANDLOCK_ACCESS_FS_MAKE_SYM;

// Paths that are missing, or are symbolic links, need no rule.
void allow(const descriptor& rules, const fs::path& path, std::uint64_t access) {
  const descriptor opened(open(path.c_str(), O_PATH | O_CLOEXEC | O_NOFOLLOW));
  const landlock_path_beneath_attr rule{access, opened.get()};
  if (opened) syscall(SYS_landlock_add_rule, rules.get(), LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
}

// CUDA may be installed anywhere, and Landlock can only allow. So this allows whatever branches off the way
// from the root to the key.
void allow_reading_all_but(const descriptor& rules, const fs::path& key_file) {
  fs::path folder = "/";
  for (const fs::path& next : key_file.relative_path()) {
    std::error_code unreadable;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, unreadable)) {
      if (entry.path().filename() != next) allow(rules, entry.path(), reading);
    }
    folder /= next;
  }
}

descriptor landlock_rules(const worker_orders& orders) {
  const long version = landlock_version();
  if (version < 1) return {};
  const std::uint64_t writing = LANDLOCK_ACCESS_FS_WRITE_FILE | (version >= 3 ? truncate_file : 0);
  // UCX makes connections of its own.
  const bool offline = version >= 4 && orders.ucx[0] == 0;
  const ruleset handled{reading | writing | changing_folders, offline ? tcp_bind_and_connect : 0,
                        version >= 6 ? sockets_and_signals : 0};
  descriptor rules(static_cast<int>(syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0)));
  require(bool(rules), "make its Landlock rules");
  allow_reading_all_but(rules, orders.key_file.data());
  for (const char* folder : {"/dev", "/proc"}) allow(rules, folder, writing);
  for (const char* folder : {"/tmp", "/dev/shm", orders.code_cache.data()}) {
    allow(rules, folder, writing | changing_folders);
  }
  return rules;
}

void leave_root(const worker_orders& orders) {
  // These may lie where only root can look. A later load by the same name finds them.
  for (const char* library : {"libcuda.so.1", "libcudart.so.13", "libnvidia-ml.so.1"})
    dlopen(library, RTLD_LAZY);
  const passwd* account = getpwuid(orders.user);
  require((account ? initgroups(account->pw_name, orders.group) : setgroups(0, nullptr)) == 0 &&
              setgid(orders.group) == 0 && setuid(orders.user) == 0,
          "change its user (see --user)");
}

}  // namespace

bool can_hide_files() { return landlock_version() >= 1; }

void confine(const worker_orders& orders) {
  const descriptor rules = landlock_rules(orders);
  if (geteuid() == 0 && orders.user != 0) leave_root(orders);
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> none{};
  require(syscall(SYS_capset, &header, none.data()) == 0, "drop its capabilities");
  require(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0, "give up new privileges");
  require(prctl(PR_SET_DUMPABLE, 0) == 0, "hide its memory");
  if (rules) require(syscall(SYS_landlock_restrict_self, rules.get(), 0) == 0, "apply its Landlock rules");
}

}  // namespace yoke::remote
