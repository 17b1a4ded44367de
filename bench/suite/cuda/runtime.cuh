// What the CUDA variants share.
#pragma once

#include <stdexcept>
#include <utility>

#include "problems.hpp"

namespace suite {

inline constexpr int block = 256;

inline int blocks_for(std::size_t threads) { return static_cast<int>((threads + block - 1) / block); }

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

}  // namespace suite
