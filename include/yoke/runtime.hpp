// What the runtime knows about this machine, and the calls that act on all devices.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "yoke/policy.hpp"

namespace yoke {

struct device_info {
  device_kind kind = device_kind::cpu;
  std::string id;            ///< As YOKE_DEVICES spells it: "cpu", "gpu0", ...; "gpu" where CUDA finds none.
  std::string name;          ///< The maker's name for it.
  std::string instructions;  ///< Vector instructions in use, or the GPU's architecture ("sm_90").
  int cores = 0;             ///< Cores that this process may use, or the GPU's multiprocessors.
  std::size_t memory = 0;    ///< Bytes.
  double upload_rate = 0;    ///< A GPU's link, measured from pinned memory, in bytes a second.
  double download_rate = 0;
  std::string problem;  ///< Why the default policy passes it over; empty if it is usable.
};

/// The CPU, then each GPU. Where CUDA finds none, one entry of kind `gpu` says why. Starts CUDA.
std::vector<device_info> devices();

/// Waits for every queued call, and throws if one failed.
void wait();

/// Returns cached scratch, staging buffers and freed GPU memory to the system. Vectors keep their data.
void trim();

/// Totals over all GPUs since the process began.
struct gpu_counters {
  bool started = false;  ///< Whether Yoke has started CUDA.
  std::uint64_t calls = 0;
  std::uint64_t waits = 0;  ///< Times that the host waited for everything queued on a GPU.
  std::uint64_t bytes_uploaded = 0;
  std::uint64_t bytes_downloaded = 0;
  std::uint64_t bytes_held = 0;  ///< GPU memory that vectors and scratch hold now.
};

/// Never starts CUDA.
gpu_counters gpu_usage();

}  // namespace yoke
