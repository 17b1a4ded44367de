// The parsers of environment variables, apart from the process's own environment.
#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "system/settings.hpp"

namespace yoke::detail {

/// Gives a variable's value, or an empty text if it is unset.
using environment = std::function<std::string_view(const char* name)>;

std::string_view process_environment(const char* name);

/// Throws if a YOKE_* value is wrong.
settings read_settings(const environment& variable);

struct node_place {
  int rank = 0;
  int ranks = 1;
};

/// This process's place among its node's ranks; alone, unless a launcher's variables make sense.
node_place read_node_place(const environment& variable);

/// The outermost level of OMP_NUM_THREADS. Like OpenMP, ignores a value that is not a positive number.
std::optional<int> read_thread_limit(const environment& variable);

}  // namespace yoke::detail
