// The vector code of one instruction set, as a table. Highway's own dispatch is process-wide, and so cannot
// heed YOKE_VECTOR without changing the user's code too.
#pragma once

#include <cstddef>
#include <cstdint>
#include <tuple>

namespace yoke::detail {

template <class T>
using tile_summer = void (*)(const T* in, std::size_t n, T* sums);
template <class T>
using running_summer = T (*)(const T* in, const std::uint8_t* heads, std::size_t n, T base, T* out);
template <class T>
using run_summer = std::size_t (*)(const void* keys, const T* in, std::size_t n, void* out_keys, T* out);
using compressor = std::size_t (*)(const void* in, const std::uint8_t* flags, std::size_t n, void* out);
/// Packs the elements below `pivot` into `low` and the others into `high`, each with a vector to spare.
template <class T>
using splitter = std::size_t (*)(const T* in, std::size_t n, T pivot, T* low, T* high);
/// Sorts keys that are too few to repay setting up vqsort; false if they are more.
template <class T>
using few_sorter = bool (*)(T* keys, std::size_t n);

struct vector_kernels {
  const char* name;
  std::tuple<tile_summer<float>, tile_summer<double>> sum_tiles;
  std::tuple<running_summer<float>, running_summer<double>, running_summer<std::uint32_t>,
             running_summer<std::uint64_t>>
      running_sum;
  std::tuple<run_summer<float>, run_summer<double>, run_summer<std::uint32_t>, run_summer<std::uint64_t>>
      sum_runs;
  compressor compress[4];  ///< By the log of the element's size.
  std::tuple<splitter<std::uint16_t>, splitter<std::uint32_t>, splitter<std::uint64_t>> split;
  std::tuple<few_sorter<std::uint16_t>, few_sorter<std::uint32_t>, few_sorter<std::uint64_t>> sort_few;
  void (*stream_copy)(void* to, const void* from, std::size_t bytes);
};

/// The widest that the CPU and YOKE_VECTOR allow. The first call also sets `vectors_in_use`.
const vector_kernels& vector_kernels_in_use();

}  // namespace yoke::detail
