#pragma once

#include <cmath>
#include <cstddef>
#include <vector>
#include <yoke/random.hpp>

/// Of both signs and many sizes, so that any other order of additions, or a fused one, changes a sum.
template <class T>
std::vector<T> reals(std::size_t n, int exponent = 0) {
  yoke::random next(n, sizeof(T));
  std::vector<T> values(n);
  for (T& each : values) {
    const T fraction = next.uniform<T>() - T{0.5};
    each = std::ldexp(fraction, exponent + static_cast<int>(next.below(12)));
  }
  return values;
}
