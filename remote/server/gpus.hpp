// What a server's GPUs are, and how much of them is in use. Only workers load CUDA to find out.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "wire/protocol.hpp"

namespace yoke::remote {

struct gpu_record {
  std::array<char, 92> name{};
  std::uint32_t busy_percent = 0;  ///< Of the driver's last sample period; 0 without NVML.
  std::uint64_t memory = 0;
  std::uint64_t free_memory = 0;
};

struct gpu_survey {
  std::array<char, 248> problem{};  ///< Why there are no GPUs.
  std::uint64_t count = 0;
  std::array<gpu_record, most_gpus> records{};

  [[nodiscard]] std::span<const gpu_record> gpus() const {
    return {records.data(), count < most_gpus ? count : most_gpus};
  }
};

/// In CUDA's order.
gpu_survey survey_gpus();

}  // namespace yoke::remote
