// The state between two steps, as one file that does not depend on the ranks that wrote it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "problem/problem.hpp"

namespace heat {

struct progress {
  std::int64_t steps = 0;
  std::int64_t iterations = 0;
};

struct checkpoint {
  progress done;
  std::vector<double> u;
};

/// Whatever happens, the file holds either its old checkpoint or this one.
void write_checkpoint(const std::string& path, const problem& posed, const checkpoint& state);

/// Nothing if there is no such file, or an empty one. Throws if it is damaged, is no checkpoint, is of
/// another problem, or is past this one's last step.
std::optional<checkpoint> read_checkpoint(const std::string& path, const problem& posed);

}  // namespace heat
