// for_each_index on the CPU, where each index has a struct of its own. Around a function that has a loop, g++
// vectorises across indices only if their values lie in rows of numbers, so blocks of structs are turned into
// such rows and back.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <type_traits>
#include <utility>

#include "yoke/accessors.hpp"
#include "yoke/cpu/by_index.hpp"

namespace yoke::detail {

/// Larger ones would not stay in registers.
template <class T>
concept record = std::is_class_v<T> && std::is_default_constructible_v<T> && pointer_free<T> &&
                 sizeof(T) % 4 == 0 && sizeof(T) <= 64;

/// Any loop but `by_record`'s takes it for its base.
template <class T>
struct bound_records : bound_array<T, writer<T>, nothing> {};

/// The accessor of an index that touches one element.
template <class T>
class own_element : public accessor {
 public:
  YOKE_DETAIL_FLAT own_element(T& element, std::size_t size) : accessor(size, nullptr), element_(&element) {}

  YOKE_DETAIL_FLAT T& operator[](std::size_t /*own*/) const { return *element_; }

 private:
  T* element_;
};

namespace on_cpu {

struct only_a_double {
  template <std::same_as<double> T>
  operator T() const;
};

/// An array, for the length of a block of indices.
template <class Array>
struct in_rows {
  struct lane {
    Array array;
    [[nodiscard]] YOKE_DETAIL_FLAT auto get() const { return array.at(0); }
    YOKE_DETAIL_FLAT void put_back() const {}
  };

  Array array;

  YOKE_DETAIL_FLAT in_rows(const Array& bound, std::size_t /*first*/, std::size_t /*count*/) : array(bound) {}
  [[nodiscard]] YOKE_DETAIL_FLAT lane take(std::size_t /*k*/) const { return {array}; }
  YOKE_DETAIL_FLAT void close() const {}
};

template <class T>
struct in_rows<bound_records<T>> {
  using value = std::remove_const_t<T>;
  /// Words are only copied, so a wrong guess at the members' width costs no more than the vector code.
  using word = unsigned_of_size<sizeof(T) % 8 == 0 && requires { value{only_a_double()}; } ? 8 : 4>;
  static constexpr std::size_t width = sizeof(T) / sizeof(word);

  struct lane {
    in_rows* block;
    std::size_t k;
    value element;

    [[nodiscard]] YOKE_DETAIL_FLAT own_element<T> get() { return {element, block->size}; }
    YOKE_DETAIL_FLAT void put_back() const {
      if constexpr (!std::is_const_v<T>) block->set(k, element, std::make_index_sequence<width>());
    }
  };

  T* elements;
  std::size_t count;
  std::size_t size;
  alignas(64) word rows[width][widest_lanes];

  YOKE_DETAIL_FLAT in_rows(const bound_records<T>& array, std::size_t first, std::size_t length)
      : elements(array.data + first), count(length), size(array.size) {
    for (std::size_t k = 0; k < count; ++k) set(k, elements[k], std::make_index_sequence<width>());
  }
  [[nodiscard]] YOKE_DETAIL_FLAT lane take(std::size_t k) {
    return {this, k, at(k, std::make_index_sequence<width>())};
  }
  YOKE_DETAIL_FLAT void close() const {
    if constexpr (!std::is_const_v<T>) {
      for (std::size_t k = 0; k < count; ++k) elements[k] = at(k, std::make_index_sequence<width>());
    }
  }

 private:
  template <std::size_t... Word>
  YOKE_DETAIL_FLAT value at(std::size_t k, std::index_sequence<Word...> /*each*/) const {
    value made;
    (__builtin_memcpy(reinterpret_cast<char*>(&made) + Word * sizeof(word), &rows[Word][k], sizeof(word)),
     ...);
    return made;
  }
  template <std::size_t... Word>
  YOKE_DETAIL_FLAT void set(std::size_t k, const value& from, std::index_sequence<Word...> /*each*/) {
    ((rows[Word][k] = word_of(from, Word)), ...);
  }
  static YOKE_DETAIL_FLAT word word_of(const value& from, std::size_t which) {
    word made;
    __builtin_memcpy(&made, reinterpret_cast<const char*>(&from) + which * sizeof(word), sizeof(word));
    return made;
  }
};

template <class Array>
inline constexpr bool has_records = false;
template <class T>
inline constexpr bool has_records<bound_records<T>> = true;

/// `by_index`, through rows wherever that could make vector code.
struct by_record {
  template <bool Vectorise, class F, class... Array>
  static void run(crew<Vectorise> with, std::size_t n, const F& f, const Array&... arrays) {
    if constexpr (Vectorise && (has_records<Array> || ...) &&
                  !((is_combined<Array> || is_atomic<Array>) || ...)) {
      // A function may name `reader` or `writer` for its parameters.
      if constexpr (std::is_invocable_v<const F&, std::size_t,
                                        decltype(std::declval<typename in_rows<Array>::lane>().get())...>) {
        if (!with->checks) return run_in_rows(with, n, f, arrays...);
      }
    }
    by_index::run(with, n, f, arrays...);
  }

 private:
  template <class F, class... Array>
  static void run_in_rows(crew<true> with, std::size_t n, const F& f, const Array&... arrays) {
    with->for_ranges(n, with.grain(), [&](std::size_t begin, std::size_t end, int /*worker*/) {
      begin += with->first();
      end += with->first();
      detail::on_widest_vectors([=]() YOKE_DETAIL_FLAT {
        for (std::size_t first = begin; first < end; first += widest_lanes) {
          const std::size_t count = std::min(widest_lanes, end - first);
          run_block(first, count, f, in_rows<Array>(arrays, first, count)...);
        }
      });
    });
  }

  template <class F, class... Block>
  static YOKE_DETAIL_FLAT void run_block(std::size_t first, std::size_t count, const F& f,
                                         Block&&... blocks) {
    detail::vector_loop(0, count,
                        [&](std::size_t k) YOKE_DETAIL_FLAT { run_lane(first + k, f, blocks.take(k)...); });
    (blocks.close(), ...);
  }

  template <class F, class... Lane>
  static YOKE_DETAIL_FLAT void run_lane(std::size_t i, const F& f, Lane&&... lanes) {
    f(i, lanes.get()...);
    (lanes.put_back(), ...);
  }
};

}  // namespace on_cpu
}  // namespace yoke::detail
