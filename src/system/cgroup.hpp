// The CPU time and memory that control groups allow this process.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>

namespace yoke::detail {

/// The least quota of this process's cgroup (v1 or v2) and those above it, rounded up to whole cores; nothing
/// if there is none or it cannot be read. `root` is the folder that holds proc/ and sys/.
std::optional<int> cgroup_cores(const std::filesystem::path& root);

/// The same for its limit on memory, in bytes. Where v1 has none, it gives a huge one.
std::optional<std::size_t> cgroup_memory(const std::filesystem::path& root);

}  // namespace yoke::detail
