// What the environment asks of Yoke.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "system/watts.hpp"

namespace yoke::detail {

struct settings {
  bool use_cpu = true;    ///< YOKE_DEVICES: the default policy may choose the CPU,
  bool every_gpu = true;  ///< any GPU,
  std::vector<int> gpus;  ///< or else these.
  std::size_t gpu_memory = std::numeric_limits<std::size_t>::max();  ///< YOKE_GPU_MEMORY
  int widest_vector = 2;    ///< YOKE_VECTOR: 0 baseline, 1 avx2, 2 avx512.
  bool check = false;       ///< YOKE_CHECK
  bool explain = false;     ///< YOKE_EXPLAIN
  std::string trace;        ///< YOKE_TRACE
  bool use_profile = true;  ///< YOKE_PROFILE,
  std::string profile;      ///< where it names a file.
  power_draw watts;         ///< YOKE_WATTS
  int local_rank = 0;       ///< This process's place among the ranks that mpirun or srun put on this node.
  int local_ranks = 1;
};

/// The environment as it was at the first call that succeeded. Throws, each time, while a value is wrong.
/// The result is never destroyed, so destructors of globals can use it.
const settings& current_settings();

/// The GPUs that the default policy may choose, of the `count` that CUDA sees: those that YOKE_DEVICES names,
/// or else this rank's share. Throws if YOKE_DEVICES names one past a non-zero `count`.
std::vector<int> allowed_gpus(const settings& wanted, int count);

}  // namespace yoke::detail
