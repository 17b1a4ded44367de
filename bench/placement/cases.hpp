// Calls that `yoke tune` does not time, on data of either kind.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <yoke/policy.hpp>

namespace yoke::detail::placement {

enum class home { host, vectors };

/// Inputs and outputs, as std::vectors and as yoke::vectors.
class data {
 public:
  explicit data(std::size_t most);
  data(const data&) = delete;
  data& operator=(const data&) = delete;
  ~data();

  /// Makes new yoke::vectors of `size`, on the host.
  void make_vectors(std::size_t size);
  /// Leaves the host with their only copy.
  void bring_home();
  /// Reads the vector of results on the host.
  void read_results();

  struct arrays;
  std::unique_ptr<arrays> all;
};

struct kernel {
  const char* name;
  void (*run)(const yoke::policy& where, data::arrays& all, std::size_t size, home at);
  /// Restores the input of a sort, where the data is.
  void (*reset)(data::arrays& all, std::size_t size, home at, bool on_gpu) = nullptr;
};

std::span<const kernel> kernels();
const kernel& kernel_named(const char* name);

}  // namespace yoke::detail::placement
