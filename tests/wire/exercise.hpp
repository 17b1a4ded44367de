// A small protocol that stands in for CUDA calls. Both ends check every byte that they get.
#pragma once

#include <cstdint>
#include <string>

#include "worker/serve_calls.hpp"

namespace yoke::testing {

enum class task : std::uint64_t {
  count,   ///< Returns how many orders came before.
  post,    ///< `size` bytes follow, and nothing returns.
  fetch,   ///< `size` bytes return.
  upload,  ///< A transfer of `size` bytes.
  download,
  both_ways,  ///< Two transfers at once.
  side,       ///< `size` bytes go and return on the side channel.
  hang,       ///< Like a kernel that never ends.
  crash,
  process,     ///< Returns the worker's process id.
  gpu_memory,  ///< Returns the worker's limit.
  read_file,   ///< A name of `size` bytes follows. Returns whether the worker can open it.
  write_file,
  variable,  ///< The same, for whether it has the variable.
};

/// Throws `std::logic_error` if bytes are lost, repeated or changed.
class exercise {
 public:
  explicit exercise(remote::link& worker) : link_(worker) {}

  /// Returns what the task returns, or 0. With `hang` and `crash` it does not wait.
  std::uint64_t run(task what, std::uint64_t size = 0);
  bool ask(task what, const std::string& name);

 private:
  std::uint64_t order(task what, std::uint64_t size);
  std::uint64_t answer();

  remote::link& link_;
  std::uint64_t orders_ = 0;
};

/// The worker's end.
void serve_exercise(remote::link& client, const remote::worker_settings& settings);

}  // namespace yoke::testing
