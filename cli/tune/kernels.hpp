// The calls that `yoke tune` times, and their data.
#pragma once

#include <cstddef>
#include <memory>
#include <span>

namespace yoke::tune {

/// Arrays of each element type, on the host and on a GPU. Every member makes calls, and so needs a `trial`.
class workspace {
 public:
  /// Bytes on each device for each index.
  static constexpr std::size_t bytes_per_index = 32;

  /// Touches no memory yet.
  explicit workspace(std::size_t most);
  workspace(const workspace&) = delete;
  workspace& operator=(const workspace&) = delete;
  ~workspace();

  /// Makes the host's inputs for calls of up to `size`.
  void fill_host(std::size_t size);
  /// Copies those to the GPU.
  void fill_gpu(std::size_t size);

  struct arrays;
  std::unique_ptr<arrays> data;
};

struct kernel {
  using step = void (*)(workspace::arrays& data, std::size_t size, bool on_gpu);

  const char* name;
  bool trivial;  ///< Its function costs next to nothing.
  bool quick;    ///< `--quick` times it too.
  step run;
  step reset = nullptr;  ///< Restores the input of a call that works in place.
};

std::span<const kernel> kernels();

}  // namespace yoke::tune
