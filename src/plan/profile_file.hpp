// The profile on disk, which many processes share.
#pragma once

#include <chrono>
#include <functional>
#include <string>

#include "plan/profile.hpp"

namespace yoke::detail {

/// YOKE_PROFILE, or else this machine's file in the user's cache folder. Empty if there is to be none.
std::string profile_path();

/// Never waits for a writer.
parsed_profile inspect_profile(const std::string& path);
/// Empty unless the file is a whole profile.
inline profile read_profile(const std::string& path) { return inspect_profile(path).content; }

/// Applies `change` to the file's latest content, and replaces the file in one step. Waits at most `patience`
/// for other writers. Throws, leaving the file as it was, if that cannot be done or the file is not Yoke's to
/// replace.
void update_profile(const std::string& path, std::chrono::milliseconds patience,
                    const std::function<void(profile&)>& change);

}  // namespace yoke::detail
