// Plain serial versions of the algorithms, to compare with.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <numeric>
#include <type_traits>
#include <vector>

#include "data.hpp"

namespace yoke_test::serial {

template <typename T, typename F>
std::vector<std::invoke_result_t<F, T>> map(const std::vector<T>& in, F f) {
  std::vector<std::invoke_result_t<F, T>> out(in.size());
  std::transform(in.begin(), in.end(), out.begin(), f);
  return out;
}

template <typename T, typename F>
std::vector<T> map(const std::vector<T>& a, const std::vector<T>& b, F f) {
  std::vector<T> out(a.size());
  std::transform(a.begin(), a.end(), b.begin(), out.begin(), f);
  return out;
}

template <typename To, typename T>
std::vector<To> convert(const std::vector<T>& in) {
  return serial::map(in, [](T x) { return static_cast<To>(x); });
}

template <typename T, typename Predicate>
std::vector<T> filter(const std::vector<T>& in, Predicate keep) {
  std::vector<T> out;
  std::copy_if(in.begin(), in.end(), std::back_inserter(out), keep);
  return out;
}

template <typename T>
std::vector<T> gather(const std::vector<int>& indices, const std::vector<T>& in) {
  return serial::map(indices, [&](int i) { return in[static_cast<std::size_t>(i)]; });
}

template <typename T>
std::int64_t sum(const std::vector<T>& in) {
  return std::accumulate(in.begin(), in.end(), std::int64_t{0});
}

template <typename T, typename Op = std::plus<>>
std::vector<T> inclusive_scan(std::vector<T> values, Op op = {}) {
  std::partial_sum(values.begin(), values.end(), values.begin(), op);
  return values;
}

template <typename T, typename Op = std::plus<>>
std::vector<T> exclusive_scan(std::vector<T> values, T init, Op op = {}) {
  values.insert(values.begin(), init);
  values.pop_back();
  return serial::inclusive_scan(values, op);
}

inline bool starts_run(const std::vector<int>& keys, std::size_t i) {
  return i == 0 || keys[i] != keys[i - 1];
}

/// `Less`, with all NaNs equal and last.
template <typename Less = std::less<>>
struct nans_last {
  template <typename T>
  bool operator()(T a, T b) const {
    return !std::isnan(a) && (std::isnan(b) || Less{}(a, b));
  }
};

template <typename T, typename Less = std::less<>>
std::vector<T> sorted(std::vector<T> values, Less less = {}) {
  std::stable_sort(values.begin(), values.end(), less);
  return values;
}

/// The indices of `keys` in stably sorted order.
template <typename T, typename Less = std::less<>>
std::vector<int> sorted_order(const std::vector<T>& keys, Less less = {}) {
  return serial::sorted(counting(keys.size()), [&](int a, int b) {
    return less(keys[static_cast<std::size_t>(a)], keys[static_cast<std::size_t>(b)]);
  });
}

/// Exact, for whole numbers and whole bounds.
template <typename Count, typename T>
std::vector<Count> histogram(const std::vector<T>& in, std::size_t bins, __int128_t low, __int128_t high) {
  std::vector<Count> counts(bins);
  for (const T element : in) {
    const auto x = static_cast<__int128_t>(+element);
    if (x < low || x >= high) continue;
    ++counts[static_cast<std::size_t>((x - low) * static_cast<__int128_t>(bins) / (high - low))];
  }
  return counts;
}

/// The one order of a floating-point sum. To leave an element out and keep its place, pass -0.0 for it.
template <typename T>
T ordered_sum(std::vector<T> values, T init = 0) {
  constexpr std::size_t tile = 4096;
  constexpr std::size_t lanes = 256;
  while (values.size() > 1) {
    std::vector<T> sums;
    for (std::size_t first = 0; first < values.size(); first += tile) {
      std::vector<T> lane(lanes, -T{0});
      for (std::size_t i = first; i < std::min(first + tile, values.size()); ++i)
        lane[i % lanes] += values[i];
      for (std::size_t half = lanes / 2; half > 0; half /= 2) {
        for (std::size_t j = 0; j < half; ++j) lane[j] += lane[j + half];
      }
      sums.push_back(lane[0]);
    }
    values = sums;
  }
  return values.empty() ? init : init + values[0];
}

}  // namespace yoke_test::serial
