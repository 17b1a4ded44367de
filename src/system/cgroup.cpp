#include "system/cgroup.hpp"

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <limits>
#include <sstream>
#include <string>

#include "system/text.hpp"

namespace yoke::detail {
namespace {

namespace fs = std::filesystem;

enum class version : std::uint8_t { v1, v2 };

constexpr int unlimited = std::numeric_limits<int>::max();

/// Empty if the file cannot be read.
std::string contents(const fs::path& file) {
  std::ostringstream text;
  text << std::ifstream(file).rdbuf();
  return text.str();
}

bool lists_cpu(std::string_view controllers) {
  return std::ranges::count(fields(controllers, ","), "cpu") > 0;
}

/// This process's group, from the "id:controllers:path" lines of /proc/self/cgroup.
fs::path own_group(std::string_view memberships, version kind) {
  for (std::string_view line : fields(memberships, "\n")) {
    line.remove_prefix(line.find(':') + 1);
    const auto colon = line.find(':');
    if (colon == std::string_view::npos) continue;
    if (kind == version::v2 ? colon == 0 : lists_cpu(line.substr(0, colon))) return line.substr(colon + 1);
  }
  return {};
}

/// A path of /proc/self/mountinfo, which writes blanks and backslashes in octal, as "\040".
fs::path unescaped(std::string_view field) {
  std::string path(field);
  for (auto at = path.find('\\'); at != std::string::npos; at = path.find('\\', at + 1)) {
    unsigned char code = 0;
    const std::string digits = path.substr(at + 1, 3);
    std::from_chars(digits.data(), digits.data() + digits.size(), code, 8);
    if (code != 0) path.replace(at, 4, 1, static_cast<char>(code));
  }
  return path;
}

int cores_of_group(const fs::path& folder, version kind) {
  const std::string text = kind == version::v2 ? contents(folder / "cpu.max")
                                               : contents(folder / "cpu.cfs_quota_us") + ' ' +
                                                     contents(folder / "cpu.cfs_period_us");
  const auto numbers = fields(text, blanks);
  if (numbers.size() != 2) return unlimited;
  // "max" and "-1" mean that there is no quota.
  const auto quota = parse_number<std::uint64_t>(numbers[0]).value_or(0);
  const auto period = parse_number<std::uint64_t>(numbers[1]).value_or(0);
  if (quota == 0 || period == 0) return unlimited;
  return static_cast<int>(std::min<std::uint64_t>((quota - 1) / period + 1, unlimited));
}

/// The least quota of the groups from a mount's top down to this process's. A line of mountinfo reads
/// "id parent device top mount-point options [tags...] - type source controllers".
int cores_under_mount(const fs::path& root, std::string_view mount, std::string_view memberships) {
  const auto words = fields(mount, " ");
  const auto dash = std::ranges::find(words, "-");
  if (dash - words.begin() < 6 || words.end() - dash < 3) return unlimited;
  const version kind = dash[1] == "cgroup2" ? version::v2 : version::v1;
  if (kind == version::v1 && !(dash[1] == "cgroup" && lists_cpu(words.back()))) return unlimited;

  // A container may have only a part of the hierarchy mounted.
  const fs::path below = own_group(memberships, kind).lexically_relative(unescaped(words[3]));
  if (below.empty() || *below.begin() == "..") return unlimited;
  fs::path folder = root / unescaped(words[4]).relative_path();
  int cores = cores_of_group(folder, kind);
  for (const fs::path& name : below) {
    folder /= name;
    cores = std::min(cores, cores_of_group(folder, kind));
  }
  return cores;
}

}  // namespace

std::optional<int> cgroup_cores(const fs::path& root) {
  const std::string memberships = contents(root / "proc/self/cgroup");
  const std::string mounts = contents(root / "proc/self/mountinfo");
  int cores = unlimited;
  for (const std::string_view mount : fields(mounts, "\n")) {
    cores = std::min(cores, cores_under_mount(root, mount, memberships));
  }
  return cores == unlimited ? std::nullopt : std::optional(cores);
}

}  // namespace yoke::detail
