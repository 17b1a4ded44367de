// GPU kernels that order elements by a comparison.
#pragma once

#include <cub/device/device_merge_sort.cuh>
#include <iterator>

#include "yoke/cuda/elementwise.cuh"
#include "yoke/cuda/merge.cuh"
#include "yoke/detail/order.hpp"

namespace yoke::detail::on_gpu {
inline namespace with_nvcc {

/// As much of an iterator over a cursor as CUB uses.
template <class T, class Cursor>
struct cursor_iterator {
  using value_type = T;
  using reference = decltype(std::declval<Cursor>()[0]);
  using pointer = void;
  using difference_type = std::ptrdiff_t;
  using iterator_category = std::random_access_iterator_tag;

  Cursor cursor;
  std::size_t at;

  __device__ reference operator*() const { return cursor[at]; }
  __device__ reference operator[](std::size_t i) const { return cursor[at + i]; }
  __host__ __device__ cursor_iterator operator+(std::size_t by) const { return {cursor, at + by}; }
};

template <class Rows>
inline constexpr bool two_arrays = false;
template <class Key, class Value>
inline constexpr bool two_arrays<zip_cursor<Key*, Value*>> = true;

/// Stands for CUB's kernels, which are compiled for the same GPUs, when a rehearsal loads code.
template <class Order>
__global__ void sort_witness(int /*unused*/) {}

template <class T, bool ByKey>
struct comparison_sort : kernel {
  template <class Rows, class Less>
  static void run(piece& part, const Rows& rows, const Less& less) {
    const auto order = detail::sort_order<ByKey>(less);
    const auto sort = [&](void* scratch, std::size_t& bytes) {
      if constexpr (std::is_pointer_v<Rows>) {
        return ::cub::DeviceMergeSort::StableSortKeys(scratch, bytes, rows, part.total, order, part.stream);
      } else if constexpr (ByKey && two_arrays<Rows>) {
        return ::cub::DeviceMergeSort::StableSortPairs(scratch, bytes, yoke::get<0>(rows.columns),
                                                       yoke::get<1>(rows.columns), part.total, order.less,
                                                       part.stream);
      } else {
        return ::cub::DeviceMergeSort::StableSortKeys(scratch, bytes, cursor_iterator<T, Rows>{rows, 0},
                                                      part.total, order, part.stream);
      }
    };
    on_gpu::launch(part, sort_witness<decltype(order)>, {0}, 0);
    std::size_t bytes = 0;
    check_cuda(sort(nullptr, bytes));
    void* const scratch = part.scratch.take<unsigned char>(bytes);
    if (!part.rehearsal) check_cuda(sort(scratch, bytes));
  }
};

template <bool Upper>
struct bounds : kernel {
  template <class Sorted, class Queries, class Less, class Out>
  static void run(piece& part, const Sorted& sorted, std::size_t size, const Queries& queries,
                  const Less& less, const Out& out) {
    map::run(part, bound_cursor<Upper, Sorted, Queries, Less>{sorted, size, queries, {less}}, out);
  }
};

}  // namespace with_nvcc
}  // namespace yoke::detail::on_gpu
