#include "system/cgroup.hpp"

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <limits>
#include <sstream>
#include <string>
#include <vector>

#include "system/text.hpp"

namespace yoke::detail {
namespace {

namespace fs = std::filesystem;

enum class version : std::uint8_t { v1, v2 };

struct group {
  fs::path folder;
  version kind;
};

constexpr std::uint64_t unlimited = std::numeric_limits<std::uint64_t>::max();

/// Empty if the file cannot be read.
std::string contents(const fs::path& file) {
  std::ostringstream text;
  text << std::ifstream(file).rdbuf();
  return text.str();
}

bool lists(std::string_view controllers, std::string_view wanted) {
  return std::ranges::count(fields(controllers, ","), wanted) > 0;
}

/// This process's group, from the "id:controllers:path" lines of /proc/self/cgroup.
fs::path own_group(std::string_view memberships, version kind, std::string_view controller) {
  for (std::string_view line : fields(memberships, "\n")) {
    line.remove_prefix(line.find(':') + 1);
    const auto colon = line.find(':');
    if (colon == std::string_view::npos) continue;
    if (kind == version::v2 ? colon == 0 : lists(line.substr(0, colon), controller))
      return line.substr(colon + 1);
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

/// This process's group and those above it, under each mount that may have `controller`. A line of mountinfo
/// reads "id parent device top mount-point options [tags...] - type source controllers".
std::vector<group> groups_of(const fs::path& root, std::string_view controller) {
  const std::string memberships = contents(root / "proc/self/cgroup");
  const std::string mounts = contents(root / "proc/self/mountinfo");
  std::vector<group> all;
  for (const std::string_view mount : fields(mounts, "\n")) {
    const auto words = fields(mount, " ");
    const auto dash = std::ranges::find(words, "-");
    if (dash - words.begin() < 6 || words.end() - dash < 3) continue;
    const version kind = dash[1] == "cgroup2" ? version::v2 : version::v1;
    if (kind == version::v1 && !(dash[1] == "cgroup" && lists(words.back(), controller))) continue;

    // A container may have only a part of the hierarchy mounted.
    const fs::path below = own_group(memberships, kind, controller).lexically_relative(unescaped(words[3]));
    if (below.empty() || *below.begin() == "..") continue;
    all.push_back({root / unescaped(words[4]).relative_path(), kind});
    for (const fs::path& name : below) all.push_back({all.back().folder / name, kind});
  }
  return all;
}

std::uint64_t cores_of(const group& one) {
  const std::string text = one.kind == version::v2 ? contents(one.folder / "cpu.max")
                                                   : contents(one.folder / "cpu.cfs_quota_us") + ' ' +
                                                         contents(one.folder / "cpu.cfs_period_us");
  const auto numbers = fields(text, blanks);
  if (numbers.size() != 2) return unlimited;
  // "max" and "-1" mean that there is no quota.
  const auto quota = parse_number<std::uint64_t>(numbers[0]).value_or(0);
  const auto period = parse_number<std::uint64_t>(numbers[1]).value_or(0);
  return quota == 0 || period == 0 ? unlimited : (quota - 1) / period + 1;
}

std::uint64_t memory_of(const group& one) {
  const char* const file = one.kind == version::v2 ? "memory.max" : "memory.limit_in_bytes";
  return parse_number<std::uint64_t>(contents(one.folder / file)).value_or(unlimited);
}

}  // namespace

std::optional<int> cgroup_cores(const fs::path& root) {
  std::uint64_t cores = unlimited;
  for (const group& each : groups_of(root, "cpu")) cores = std::min(cores, cores_of(each));
  return cores < std::numeric_limits<int>::max() ? std::optional(static_cast<int>(cores)) : std::nullopt;
}

std::optional<std::size_t> cgroup_memory(const fs::path& root) {
  std::uint64_t bytes = unlimited;
  for (const group& each : groups_of(root, "memory")) bytes = std::min(bytes, memory_of(each));
  return bytes != unlimited ? std::optional<std::size_t>(bytes) : std::nullopt;
}

}  // namespace yoke::detail
