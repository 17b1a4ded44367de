// The transport kernel launched by hand, with its table and its tallies in each kind of memory.
#pragma once

#include <cuda_runtime.h>

#include "study/study.hpp"
#include "transport/transport.hpp"

namespace scatter::by_hand {

enum class table_memory : std::uint8_t { global, constant, shared, texture };

/// With the tallies, this fits the 48 KiB that any block may have.
inline constexpr std::size_t small_table_bytes = 32 << 10;
inline constexpr unsigned threads = 256, resident_blocks = 4;

// NOLINTNEXTLINE(misc-use-anonymous-namespace): only strategies.cu includes this
static __constant__ float constant_table[small_table_bytes / sizeof(float)];

using word = unsigned long long;

struct launch {
  world scene;
  medium layer;
  float height;
  std::uint64_t first, photons;
  const float* table;
  cudaTextureObject_t texture;
  word* tallies;
  unsigned tally_words;
};

struct block_queue {
  static constexpr std::size_t lanes = 1;

  unsigned* claimed;
  unsigned count;

  __device__ bool pop(std::size_t& index) const { return (index = atomicAdd(claimed, 1U)) < count; }
  __device__ static bool any(bool condition) { return __any_sync(~0U, condition) != 0; }
  template <class F>
  __device__ static void each_lane(const F& f) {
    f(0);
  }
};

template <class T>
struct everywhere {
  const T& value;
  __device__ T operator[](std::size_t /*cell*/) const { return value; }
};

template <table_memory Where>
struct table_reader {
  const float* data;
  cudaTextureObject_t texture;

  __device__ float operator[](std::uint32_t entry) const {
    if constexpr (Where == table_memory::constant) {
      return constant_table[entry];
    } else if constexpr (Where == table_memory::texture) {
      return tex1Dfetch<float>(texture, static_cast<int>(entry));
    } else {
      return data[entry];
    }
  }
};

struct adder {
  word* data;
  __device__ void add(std::size_t j, word x) const { atomicAdd(data + j, x); }
};

template <table_memory Where, bool SharedTallies>
__global__ void __launch_bounds__(threads, resident_blocks) transport_kernel(const launch job) {
  extern __shared__ word shared[];
  __shared__ unsigned claimed;
  auto* const shared_table = reinterpret_cast<float*>(shared + (SharedTallies ? job.tally_words : 0));
  if (threadIdx.x == 0) claimed = 0;
  for (unsigned j = threadIdx.x; SharedTallies && j < job.tally_words; j += threads) shared[j] = 0;
  for (unsigned j = threadIdx.x; Where == table_memory::shared && j < job.scene.table_size; j += threads)
    shared_table[j] = job.table[j];
  __syncthreads();

  const std::uint64_t begin = job.photons * blockIdx.x / gridDim.x;
  const auto count = static_cast<unsigned>(job.photons * (blockIdx.x + 1) / gridDim.x - begin);
  word* const tallies = SharedTallies ? shared : job.tallies;
  follow_photons(job.scene, job.first + begin, block_queue{&claimed, count}, everywhere<medium>{job.layer},
                 everywhere<float>{job.height},
                 table_reader<Where>{Where == table_memory::shared ? shared_table : job.table, job.texture},
                 adder{tallies}, adder{tallies + total_words}, adder{tallies});

  if constexpr (SharedTallies) {
    __syncthreads();
    for (unsigned j = threadIdx.x; j < job.tally_words; j += threads) {
      if (shared[j] != 0) atomicAdd(job.tallies + j, shared[j]);
    }
  }
}

}  // namespace scatter::by_hand
