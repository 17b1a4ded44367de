// The steps in Thrust, for any of its back ends.
#pragma once

#include <thrust/binary_search.h>
#include <thrust/copy.h>
#include <thrust/count.h>
#include <thrust/extrema.h>
#include <thrust/fill.h>
#include <thrust/find.h>
#include <thrust/gather.h>
#include <thrust/inner_product.h>
#include <thrust/iterator/permutation_iterator.h>
#include <thrust/logical.h>
#include <thrust/merge.h>
#include <thrust/partition.h>
#include <thrust/reduce.h>
#include <thrust/remove.h>
#include <thrust/scan.h>
#include <thrust/scatter.h>
#include <thrust/sort.h>
#include <thrust/tabulate.h>
#include <thrust/transform.h>
#include <thrust/transform_reduce.h>
#include <thrust/unique.h>

#include "entrant.hpp"
#include "peer_functions.hpp"

namespace bench::sweep {

template <class Policy, class T>
double thrust_step(const Policy& on, step which, const ranges<T, host_span>& r) {
  using total = total_t<T>;
  const std::size_t n = r.in.size();
  const T* const in = r.in.data();
  const T* const halves = r.halves.data();
  const std::uint32_t* const indices = r.indices.data();
  const std::uint32_t* const offsets = r.offsets.data();
  T* const out = r.out.data();
  std::uint32_t* const places = r.places.data();
  const below<T> in_lower_half{element_at<T>(0.5)};
  const auto number = [](const auto& x) { return static_cast<double>(key_of(x)); };
  const auto gathered = thrust::make_permutation_iterator(in, indices);
  // clang-format off
  switch (which) {
    case step::for_each: thrust::for_each(on, out, out + n, double_in_place{}); break;
    case step::transform: thrust::transform(on, in, in + n, out, doubled{}); break;
    case step::transform_two: thrust::transform(on, in, in + n, halves, out, added<T>{}); break;
    case step::fill: thrust::fill(on, out, out + n, element_at<T>(0.3)); break;
    case step::copy: thrust::copy(on, in, in + n, out); break;
    case step::gather: thrust::gather(on, indices, indices + n, in, out); break;
    case step::scatter: thrust::scatter(on, in, in + n, indices, out); break;
    case step::stencil: thrust::transform(on, in, in + n - 2, in + 2, out, added<T>{}); break;
    case step::iota_view: thrust::tabulate(on, out, out + n, ramp<T>{1 / number(n)}); break;
    case step::filter_view:
      return number(thrust::transform_reduce(on, in, in + n, doubled_if<T>{in_lower_half}, total{}, added<total>{}));
    case step::gather_view: return number(thrust::reduce(on, gathered, gathered + n, total{}));
    case step::zip_view:
      using product = typename key_product<T>::type;
      return number(thrust::inner_product(on, in, in + n, halves, product{}, added<product>{}, key_product<T>{}));
    case step::reduce: return number(thrust::reduce(on, in, in + n, total{}));
    case step::reduce_own: return number(thrust::reduce(on, in, in + n, T{}, larger<T>{}));
    case step::segmented_reduce:
      thrust::transform(on, offsets, offsets + r.offsets.size() - 1, offsets + 1, out, segment_sum<T>{in});
      break;
    case step::count_if: return number(thrust::count_if(on, in, in + n, in_lower_half));
    case step::find_if: return number(thrust::find_if(on, in, in + n, reaches<T>{element_at<T>(1)}) - in);
    case step::all_of: return thrust::all_of(on, in, in + n, below<T>{element_at<T>(1)}) ? 1 : 0;
    case step::min_element: return number(thrust::min_element(on, in, in + n) - in);
    case step::minmax_element: {
      const auto [least, most] = thrust::minmax_element(on, in, in + n);
      keep(most);
      return number(least - in);
    }
    case step::inclusive_scan: thrust::inclusive_scan(on, in, in + n, out, added<T>{}); break;
    case step::exclusive_scan: thrust::exclusive_scan(on, in, in + n, out, T{}, added<T>{}); break;
    case step::inclusive_scan_by_key: thrust::inclusive_scan_by_key(on, in, in + n, indices, places); break;
    case step::exclusive_scan_by_key: thrust::exclusive_scan_by_key(on, in, in + n, indices, places, 0U); break;
    case step::copy_if: return number(thrust::copy_if(on, in, in + n, out, in_lower_half) - out);
    case step::remove_if: return number(thrust::remove_if(on, out, out + n, in_lower_half) - out);
    case step::stable_partition: return number(thrust::stable_partition(on, out, out + n, in_lower_half) - out);
    case step::unique: return number(thrust::unique(on, out, out + n) - out);
    case step::reduce_by_key: return number(thrust::reduce_by_key(on, in, in + n, indices, out, places).first - out);
    case step::sort: thrust::sort(on, out, out + n); break;
    case step::sort_own: thrust::sort(on, out, out + n, before<T>{}); break;
    case step::stable_sort: thrust::stable_sort(on, out, out + n); break;
    case step::sort_by_key: thrust::stable_sort_by_key(on, out, out + n, places); break;
    case step::merge: thrust::merge(on, halves, halves + n / 2, halves + n / 2, halves + n, out); break;
    case step::lower_bound: thrust::lower_bound(on, halves, halves + n / 2, in, in + n, places); break;
    case step::upper_bound: thrust::upper_bound(on, halves, halves + n / 2, in, in + n, places); break;
    case step::top_k:
    case step::histogram: return lacking;
  }
  // clang-format on
  return 0;
}

}  // namespace bench::sweep
