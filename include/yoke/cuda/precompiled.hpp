// The GPU kernels that are compiled into the library, for ranges of numbers.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <type_traits>

#include "yoke/cuda/piece.hpp"
#include "yoke/detail/bins.hpp"
#include "yoke/detail/order.hpp"

namespace yoke::detail {

/// An array whose element type is known only at run time.
struct numbers {
  void* data;
  number_type type;

  template <number T>
  numbers(const T* first) : data(const_cast<T*>(first)), type(number_type_of<T>) {}
};

/// An array of any elements.
struct column {
  void* data;
  std::size_t element;
};

class precompiled_kernels {
 public:
  virtual void sort(piece& part, void* keys, const number_order& order,
                    std::span<const column> values) const = 0;
  /// `init` is one host element, of the accumulator's type.
  virtual void sum(piece& part, numbers in, numbers init, numbers out) const = 0;
  /// Inclusive if `init.data` is null.
  virtual void scan(piece& part, numbers in, numbers init, numbers out) const = 0;
  virtual void histogram(piece& part, numbers in, const real_bins& bins, numbers counts) const = 0;
  virtual void histogram(piece& part, numbers in, const wide_bins& bins, numbers counts) const = 0;
  virtual void copy(piece& part, const void* in, column out) const = 0;
  /// `value` is one host element.
  virtual void fill(piece& part, numbers value, void* out) const = 0;

 protected:
  precompiled_kernels() = default;
  ~precompiled_kernels() = default;
};

namespace on_gpu {

struct number_sort {
  template <class... Argument>
  static constexpr bool accepts = true;

  template <class Key, class Values>
  static void run(piece& part, Key* keys, const Values& values, const number_order& order) {
    std::array<column, max_operands> columns;
    std::size_t count = 0;
    if constexpr (present<Values>) {
      detail::for_each_column(values, [&](auto* data) { columns[count++] = {data, sizeof(*data)}; });
    }
    part.precompiled->sort(part, keys, order, {columns.data(), count});
  }
};

}  // namespace on_gpu
}  // namespace yoke::detail
