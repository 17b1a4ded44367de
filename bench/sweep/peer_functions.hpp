// What the peers need in place of views and segments.
#pragma once

#include "steps.hpp"

namespace bench::sweep {

template <class T>
struct doubled_if {
  below<T> wanted;
  BENCH_HOST_DEVICE total_t<T> operator()(const T& x) const { return wanted(x) ? doubled{}(x) : T{}; }
};

template <class T>
struct segment_sum {
  const T* in;
  BENCH_HOST_DEVICE T operator()(std::uint32_t begin, std::uint32_t end) const {
    T total{};
    for (std::size_t i = begin; i < end; ++i) total = added<T>{}(total, in[i]);
    return total;
  }
};

/// Keeps the compiler from leaving out the work that finds `result`.
inline void keep(const void* result) { asm volatile("" : : "r"(result)); }

}  // namespace bench::sweep
