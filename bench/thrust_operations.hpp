// The grid in Thrust, for any of its back ends.
#pragma once

#include <thrust/copy.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <thrust/transform.h>

#include "workload.hpp"

namespace bench {

/// Thrust has no histogram, so the caller brings the best that its back end allows.
template <class Policy, class Histogram>
double run_thrust(const Policy& policy, operation op, const arrays& a, const Histogram& histogram) {
  const float* const x_end = a.x + a.n;
  switch (op) {
    case operation::saxpy:
      thrust::transform(policy, a.x, x_end, a.y, a.out, saxpy{});
      break;
    case operation::option:
      thrust::transform(policy, a.x, x_end, a.y, a.out, option{});
      break;
    case operation::sum:
      return thrust::reduce(policy, a.x, x_end);
    case operation::scan:
      thrust::inclusive_scan(policy, a.x, x_end, a.out);
      break;
    case operation::copy_if:
      return static_cast<double>(thrust::copy_if(policy, a.x, x_end, a.out, upper_half{}) - a.out);
    case operation::sort:
      thrust::sort(policy, a.out, a.out + a.n);
      break;
    case operation::sort_by_key:
      thrust::stable_sort_by_key(policy, a.out, a.out + a.n, a.out_keys);
      break;
    case operation::reduce_by_key:
      return static_cast<double>(
          thrust::reduce_by_key(policy, a.keys, a.keys + a.n, a.x, a.out_keys, a.out).second - a.out);
    case operation::histogram:
      histogram(a);
  }
  return 0;
}

}  // namespace bench
