// The peers that run on the CPU, for the element BENCH_ELEMENT.
#define THRUST_DEVICE_SYSTEM THRUST_DEVICE_SYSTEM_OMP

#include <omp.h>
#include <thrust/system/cpp/execution_policy.h>
#include <thrust/system/omp/execution_policy.h>
#include <thrust/system/tbb/execution_policy.h>

#include <execution>
#include <numeric>

#include "thrust_steps.hpp"

namespace bench::sweep {
namespace {

using element = BENCH_ELEMENT;
using spans = ranges<element, host_span>;

/// Each of `chunks` counts into its own bins.
template <class Policy>
void count_bins(const Policy& on, const spans& r, std::size_t chunks) {
  struct alignas(64) chunk {
    std::array<std::uint32_t, bin_count> counts;
  };
  static std::vector<chunk> own;
  own.resize(chunks);
  std::for_each(on, own.begin(), own.end(), [&](chunk& mine) {
    const auto k = static_cast<std::size_t>(&mine - own.data());
    mine.counts = {};
    for (std::size_t i = r.in.size() * k / chunks, end = r.in.size() * (k + 1) / chunks; i < end; ++i) {
      const double place = static_cast<double>(key_of(r.in[i])) * (bin_count / key_limit<element>);
      if (place >= 0 && place < bin_count) ++mine.counts[static_cast<int>(place)];
    }
  });
  std::ranges::fill(r.counts, 0);
  for (const chunk& each : own)
    std::ranges::transform(r.counts, each.counts, r.counts.begin(), std::plus<>());
}

template <class Policy>
double standard_step(const Policy& on, std::size_t threads, step which, const spans& r) {
  using total = total_t<element>;
  const std::size_t n = r.in.size();
  const element* const in = r.in.data();
  const element* const halves = r.halves.data();
  element* const out = r.out.data();
  const below<element> in_lower_half{element_at<element>(0.5)};
  const auto number = [](const auto& x) { return static_cast<double>(key_of(x)); };
  const auto search = [&](const auto& bound) {
    std::transform(on, in, in + n, r.places.begin(), [=](const element& x) {
      return static_cast<std::uint32_t>(bound(halves, halves + n / 2, x, std::less<>()) - halves);
    });
  };
  // clang-format off
  switch (which) {
    case step::for_each: std::for_each(on, out, out + n, double_in_place{}); break;
    case step::transform: std::transform(on, in, in + n, out, doubled{}); break;
    case step::transform_two: std::transform(on, in, in + n, halves, out, added<element>{}); break;
    case step::fill: std::fill(on, out, out + n, element_at<element>(0.3)); break;
    case step::copy: std::copy(on, in, in + n, out); break;
    case step::stencil: std::transform(on, in, in + n - 2, in + 2, out, added<element>{}); break;
    case step::filter_view:
      return number(std::transform_reduce(on, in, in + n, total{}, std::plus<>(), doubled_if<element>{in_lower_half}));
    case step::zip_view:
      return number(std::transform_reduce(on, in, in + n, halves, key_product<element>::type{}, std::plus<>(),
                                          key_product<element>{}));
    case step::reduce: return number(std::reduce(on, in, in + n, total{}));
    case step::reduce_own: return number(std::reduce(on, in, in + n, element{}, larger<element>{}));
    case step::count_if: return number(std::count_if(on, in, in + n, in_lower_half));
    case step::find_if: return number(std::find_if(on, in, in + n, reaches<element>{element_at<element>(1)}) - in);
    case step::all_of: return std::all_of(on, in, in + n, below<element>{element_at<element>(1)}) ? 1 : 0;
    case step::min_element: return number(std::min_element(on, in, in + n) - in);
    case step::minmax_element: {
      const auto [least, most] = std::minmax_element(on, in, in + n);
      keep(most);
      return number(least - in);
    }
    case step::inclusive_scan: std::inclusive_scan(on, in, in + n, out, added<element>{}); break;
    case step::exclusive_scan: std::exclusive_scan(on, in, in + n, out, element{}, added<element>{}); break;
    case step::copy_if: return number(std::copy_if(on, in, in + n, out, in_lower_half) - out);
    case step::remove_if: return number(std::remove_if(on, out, out + n, in_lower_half) - out);
    case step::stable_partition: return number(std::stable_partition(on, out, out + n, in_lower_half) - out);
    case step::unique: return number(std::unique(on, out, out + n) - out);
    case step::sort: std::sort(on, out, out + n); break;
    case step::sort_own: std::sort(on, out, out + n, before<element>{}); break;
    case step::stable_sort: std::stable_sort(on, out, out + n); break;
    case step::merge: std::merge(on, halves, halves + n / 2, halves + n / 2, halves + n, out); break;
    case step::top_k: return number(std::partial_sort_copy(on, in, in + n, out, out + top_count) - out);
    case step::lower_bound: search([](const auto&... a) { return std::lower_bound(a...); }); break;
    case step::upper_bound: search([](const auto&... a) { return std::upper_bound(a...); }); break;
    case step::histogram: count_bins(on, r, threads); break;
    default: return lacking;
  }
  // clang-format on
  return 0;
}

}  // namespace

template <>
std::vector<entrant> cpu_peers(host_arrays<element>& data) {
  const auto standard = [&](const char* name, const auto& on, std::size_t threads) {
    return on_host(name, data, [on, threads](step which, const spans& r) {
      return standard_step(on, threads, which, r);
    });
  };
  const auto thrust = [&](const char* name, const auto& on) {
    return on_host(name, data, [on](step which, const spans& r) { return thrust_step(on, which, r); });
  };
  return {standard("std", std::execution::seq, 1), thrust("serial", thrust::cpp::par),
          thrust("tbb", thrust::tbb::par),
          standard("par_unseq", std::execution::par_unseq, static_cast<std::size_t>(omp_get_max_threads())),
          thrust("omp", thrust::omp::par)};
}

}  // namespace bench::sweep
