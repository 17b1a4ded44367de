// Where the files of the remote commands are.
#pragma once

#include <filesystem>

namespace yoke::cli {

/// server.key in the user's configuration folder.
std::filesystem::path default_key_file();

/// remote.toml in that folder, or else in /etc/yoke. Empty if there is neither.
std::filesystem::path default_config_file();

/// Under the user's cache folder, or /var/cache for root. Empty if the user has no home.
std::filesystem::path default_code_cache();

/// These two lie beside the command, in the build tree or the installed one. They throw if it has none.
/// YOKE_WORKER and YOKE_REMOTE_LIBRARIES name others.
std::filesystem::path worker_program();
std::filesystem::path client_libraries();

}  // namespace yoke::cli
