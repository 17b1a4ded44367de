// The CPU time that control groups allow this process.
#pragma once

#include <filesystem>
#include <optional>

namespace yoke::detail {

/// The least quota of this process's cgroup (v1 or v2) and those above it, rounded up to whole cores; nothing
/// if there is none or it cannot be read. `root` is the folder that holds proc/ and sys/.
std::optional<int> cgroup_cores(const std::filesystem::path& root);

}  // namespace yoke::detail
