// The sweep's elements, steps and functions. Knows nothing of Yoke.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "../workload.hpp"

namespace bench::sweep {

struct __attribute__((visibility("default"))) record {
  double key;
  double weight;
  std::uint64_t id;

  BENCH_HOST_DEVICE bool operator<(const record& other) const { return key < other.key; }
  BENCH_HOST_DEVICE bool operator==(const record& other) const { return key == other.key; }
  BENCH_HOST_DEVICE record operator+(const record& other) const {
    return {key + other.key, weight + other.weight, id + other.id};
  }
};

/// What an element is ordered by.
template <class T>
BENCH_HOST_DEVICE constexpr auto key_of(const T& x) {
  if constexpr (std::is_same_v<T, record>) {
    return x.key;
  } else {
    return x;
  }
}

/// Every key is below this.
template <class T>
inline constexpr double key_limit = !std::is_integral_v<T> ? 1
                                    : sizeof(T) == 1       ? 255
                                                           : 0x1p62;

/// The element that lies `share` of the way to the limit.
template <class T>
BENCH_HOST_DEVICE constexpr T element_at(double share) {
  if constexpr (std::is_same_v<T, record>) {
    return {share, 1, 1};
  } else {
    return static_cast<T>(share * key_limit<T>);
  }
}

/// What elements are summed in.
template <class T>
using total_t = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;

// Name, and what it is: "d" if its time depends on the data, "p" if it works in place, "c" if it returns how
// much of its output counts, "s" if it sums elements.
// clang-format off
#define BENCH_SWEEP_STEPS(X) \
  X(for_each, "p") X(transform, "") X(transform_two, "") X(fill, "") X(copy, "") X(gather, "d") X(scatter, "d") \
  X(stencil, "") X(iota_view, "") X(filter_view, "ds") X(gather_view, "ds") X(zip_view, "s") \
  X(reduce, "s") X(reduce_own, "d") X(segmented_reduce, "ds") X(count_if, "d") X(find_if, "") X(all_of, "") \
  X(min_element, "d") X(minmax_element, "d") X(inclusive_scan, "s") X(exclusive_scan, "s") \
  X(inclusive_scan_by_key, "d") X(exclusive_scan_by_key, "d") X(copy_if, "dc") X(remove_if, "dpc") \
  X(stable_partition, "dp") X(unique, "dpc") X(reduce_by_key, "dc") X(sort, "dp") X(sort_own, "dp") \
  X(stable_sort, "dp") X(sort_by_key, "dp") X(merge, "d") X(top_k, "dc") X(lower_bound, "d") X(upper_bound, "d") \
  X(histogram, "d")
// clang-format on

#define BENCH_SWEEP_NAME(name, marks) name,
enum class step : std::uint8_t { BENCH_SWEEP_STEPS(BENCH_SWEEP_NAME) };

struct step_info {
  step which;
  const char* name;
  std::string_view marks;

  [[nodiscard]] bool has(char mark) const { return marks.find(mark) != std::string_view::npos; }
};
#define BENCH_SWEEP_INFO(name, marks) step_info{step::name, #name, marks},
inline constexpr std::array all_steps{BENCH_SWEEP_STEPS(BENCH_SWEEP_INFO)};

/// What a peer returns for a step that it does not offer.
inline constexpr double lacking = -1;

inline constexpr std::size_t top_count = 10;
inline constexpr std::size_t bin_count = 100;

struct doubled {
  template <class T>
  BENCH_HOST_DEVICE T operator()(const T& x) const {
    return static_cast<T>(x + x);
  }
};

struct double_in_place {
  template <class T>
  BENCH_HOST_DEVICE void operator()(T& x) const {
    x = doubled{}(x);
  }
};

template <class T>
struct added {
  BENCH_HOST_DEVICE T operator()(const T& a, const T& b) const { return static_cast<T>(a + b); }
};

/// An operator that no library knows.
template <class T>
struct larger {
  BENCH_HOST_DEVICE T operator()(const T& a, const T& b) const { return a < b ? b : a; }
};

/// An order that no library knows.
template <class T>
struct before {
  BENCH_HOST_DEVICE bool operator()(const T& a, const T& b) const { return a < b; }
};

template <class T>
struct below {
  T limit;
  BENCH_HOST_DEVICE bool operator()(const T& x) const { return x < limit; }
};

template <class T>
struct reaches {
  T limit;
  BENCH_HOST_DEVICE bool operator()(const T& x) const { return !(x < limit); }
};

template <class T>
struct ramp {
  double slope;
  BENCH_HOST_DEVICE T operator()(int i) const { return element_at<T>(i * slope); }
};

template <class T>
struct key_product {
  using type = total_t<decltype(key_of(T{}))>;
  BENCH_HOST_DEVICE type operator()(const T& a, const T& b) const { return type{key_of(a)} * key_of(b); }
};

template <class T>
struct own_key {
  BENCH_HOST_DEVICE auto operator()(const T& x) const { return key_of(x); }
};

/// The sum of an element's neighbours, in an array that has a spare element at each end.
struct neighbours {
  template <class In, class Out>
  BENCH_HOST_DEVICE void operator()(std::size_t i, In in, Out out) const {
    out[i] = in[i] + in[i + 2];
  }
};

/// One step's arrays, as ranges of any kind.
template <class T, template <class> class Range>
struct ranges {
  Range<const T> in;
  Range<const T> halves;               ///< `in`, with each half sorted.
  Range<const std::uint32_t> indices;  ///< Below the size, and in the order of `in`. Also the values of keys.
  Range<const std::uint32_t> offsets;  ///< Of segments, which are long where `in` has few elements.
  Range<T> out;                        ///< For a step in place, a copy of `in`.
  Range<std::uint32_t> places;         ///< For a step in place, a copy of `indices`.
  Range<std::uint32_t> counts;         ///< `bin_count` of them.
};

}  // namespace bench::sweep
