// The grid in Yoke, under the default policy, on any kind of range.
#pragma once

#include <yoke/yoke.hpp>

#include "workload.hpp"

namespace bench {

template <template <class> class Span>
double run_yoke(operation op, const arrays& a) {
  const Span<const float> x(a.x, a.n);
  const Span<const float> y(a.y, a.n);
  const Span<float> out(a.out, a.n);
  const Span<int> out_keys(a.out_keys, a.n);
  switch (op) {
    case operation::saxpy:
      yoke::transform(x, y, out, yoke::portable(saxpy{}));
      break;
    case operation::option:
      yoke::transform(x, y, out, YOKE_FN(BENCH_OPTION_PRICE));
      break;
    case operation::sum:
      return yoke::reduce(x);
    case operation::scan:
      yoke::inclusive_scan(x, out);
      break;
    case operation::copy_if:
      return static_cast<double>(yoke::copy_if(x, out, yoke::portable(upper_half{})));
    case operation::sort:
      yoke::sort(out);
      break;
    case operation::sort_by_key:
      yoke::sort_by_key(out, out_keys);
      break;
    case operation::reduce_by_key:
      return static_cast<double>(yoke::reduce_by_key(Span<const int>(a.keys, a.n), x, out_keys, out));
    case operation::histogram:
      yoke::histogram(x, Span<int>(a.counts, bins), 0.0F, 1.0F);
  }
  return 0;
}

}  // namespace bench
