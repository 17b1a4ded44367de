// Where a call runs.
#pragma once

#include <cstdint>

#include "yoke/detail/config.hpp"
#include "yoke/error.hpp"

namespace yoke {

enum class device_kind : std::uint8_t { cpu, gpu };

/// Any policy, as a value that can be chosen at run time.
struct policy {
  enum class kind : std::uint8_t { fastest, seq, cpu, gpu, split, least_energy };
  static constexpr int any_gpu = -1;

  kind where = kind::fastest;
  bool has_stream = false;
  int device = any_gpu;
  stream_handle stream = nullptr;
};

/// The type of `gpu`. With it, a function that cannot run on a GPU is a compile error.
struct gpu_policy : policy {
  /// CUDA's device `index`.
  constexpr gpu_policy operator()(int index) const {
    if (index < 0) throw error("yoke::gpu: a GPU's number cannot be negative");
    gpu_policy chosen = *this;
    chosen.device = index;
    return chosen;
  }

  /// Runs in order on `given`, which belongs to the chosen GPU.
  [[nodiscard]] constexpr gpu_policy on(stream_handle given) const {
    gpu_policy chosen = *this;
    chosen.has_stream = true;
    chosen.stream = given;
    return chosen;
  }
};

/// The device expected to finish first, given where the data is. A GPU that cannot take the call is passed
/// over.
inline constexpr policy fastest{policy::kind::fastest};
/// The calling thread.
inline constexpr policy seq{policy::kind::seq};
/// The CPU, on all usable cores where that pays.
inline constexpr policy cpu{policy::kind::cpu};
/// The GPU that holds the data, or else the first of this process's share. Throws if it cannot take the call.
inline constexpr gpu_policy gpu{{policy::kind::gpu}};
/// The CPU and every GPU at once, less any that would not make the call faster. Never throws for want of a
/// GPU.
inline constexpr policy split{policy::kind::split};
/// As `fastest`, but the device expected to use the fewest joules.
inline constexpr policy least_energy{policy::kind::least_energy};

}  // namespace yoke
