// The steps in Yoke, for the element BENCH_ELEMENT.
#include <memory>
#include <yoke/yoke.hpp>

#include "entrant.hpp"
#ifdef __CUDACC__
#include "device_arrays.cuh"
#endif

template <>
inline constexpr bool yoke::portable_operators<bench::sweep::record> = true;

namespace bench::sweep {
namespace {

using element = BENCH_ELEMENT;
using yoke::portable;
namespace views = yoke::views;

/// A number's own operator, or else a function that says that a record's works on a GPU.
template <class Standard, class Own>
auto usual() {
  if constexpr (std::is_arithmetic_v<element>) {
    return Standard{};
  } else {
    return portable(Own{});
  }
}

template <class Policy, class Ranges>
double run_step(const Policy& on, step which, const Ranges& r) {
  const std::size_t n = r.in.size();
  const auto plus = usual<std::plus<>, added<element>>();
  const auto less = usual<std::less<>, before<element>>();
  const auto in_lower_half = portable(below<element>{element_at<element>(0.5)});
  const auto number = [](const auto& x) { return static_cast<double>(key_of(x)); };
  const auto sum = [&](const auto& range) {
    return number(yoke::reduce(on, range, total_t<element>{}, plus));
  };
  // clang-format off
  switch (which) {
    case step::for_each: yoke::for_each(on, r.out, portable(double_in_place{})); break;
    case step::transform: yoke::transform(on, r.in, r.out, portable(doubled{})); break;
    case step::transform_two: yoke::transform(on, r.in, r.halves, r.out, portable(added<element>{})); break;
    case step::fill: yoke::fill(on, r.out, element_at<element>(0.3)); break;
    case step::copy: yoke::copy(on, r.in, r.out); break;
    case step::gather: yoke::gather(on, r.indices, r.in, r.out); break;
    case step::scatter: yoke::scatter(on, r.in, r.indices, r.out); break;
    case step::stencil:
      yoke::for_each_index(on, n - 2, portable(neighbours{}), yoke::read(r.in).per_index(1, 2),
                           yoke::overwrite(r.out.subspan(0, n - 2)).per_index(1));
      break;
    case step::iota_view:
      yoke::transform(on, views::iota(0, static_cast<int>(n)), r.out, portable(ramp<element>{1 / number(n)}));
      break;
    case step::filter_view: return sum(r.in | views::filter(in_lower_half) | views::transform(portable(doubled{})));
    case step::gather_view: return sum(views::gather(r.indices, r.in));
    case step::zip_view:
      return number(yoke::reduce(on, views::zip(r.in, r.halves) | views::transform(portable(key_product<element>{}))));
    case step::reduce: return sum(r.in);
    case step::reduce_own: return number(yoke::reduce(on, r.in, element{}, portable(larger<element>{})));
    case step::segmented_reduce: yoke::segmented_reduce(on, r.in, r.offsets, r.out, element{}, plus); break;
    case step::count_if: return number(yoke::count_if(on, r.in, in_lower_half));
    case step::find_if: return number(yoke::find_if(on, r.in, portable(reaches<element>{element_at<element>(1)})));
    case step::all_of: return yoke::all_of(on, r.in, portable(below<element>{element_at<element>(1)})) ? 1 : 0;
    case step::min_element: return number(yoke::min_element(on, r.in, less));
    case step::minmax_element: return number(yoke::minmax_element(on, r.in, less).min);
    case step::inclusive_scan: yoke::inclusive_scan(on, r.in, r.out, plus); break;
    case step::exclusive_scan: yoke::exclusive_scan(on, r.in, r.out, element{}, plus); break;
    case step::inclusive_scan_by_key: yoke::inclusive_scan_by_key(on, r.in, r.indices, r.places); break;
    case step::exclusive_scan_by_key: yoke::exclusive_scan_by_key(on, r.in, r.indices, r.places, 0U); break;
    case step::copy_if: return number(yoke::copy_if(on, r.in, r.out, in_lower_half));
    case step::remove_if: return number(yoke::remove_if(on, r.out, in_lower_half));
    case step::stable_partition: return number(yoke::stable_partition(on, r.out, in_lower_half));
    case step::unique: return number(yoke::unique(on, r.out));
    case step::reduce_by_key: return number(yoke::reduce_by_key(on, r.in, r.indices, r.out, r.places));
    case step::sort: yoke::sort(on, r.out, less); break;
    case step::sort_own: yoke::sort(on, r.out, portable(before<element>{})); break;
    case step::stable_sort: yoke::stable_sort(on, r.out, less); break;
    case step::sort_by_key: yoke::sort_by_key(on, r.out, r.places, less); break;
    case step::merge: yoke::merge(on, r.halves.subspan(0, n / 2), r.halves.subspan(n / 2), r.out, less); break;
    case step::top_k: return number(yoke::top_k(on, r.in, r.out.subspan(0, top_count), less));
    case step::lower_bound: yoke::lower_bound(on, r.halves.subspan(0, n / 2), r.in, r.places, less); break;
    case step::upper_bound: yoke::upper_bound(on, r.halves.subspan(0, n / 2), r.in, r.places, less); break;
    case step::histogram:
      yoke::histogram(on, r.in | views::transform(portable(own_key<element>{})), r.counts, 0.0, key_limit<element>);
  }
  // clang-format on
  return 0;
}

const auto any_step = [](step which, const auto& r) { return run_step(yoke::fastest, which, r); };

}  // namespace

template <>
entrant yoke_on_host(host_arrays<element>& data) {
  return on_host("yoke", data, any_step);
}

template <>
entrant yoke_on_vectors(host_arrays<element>& host) {
  const auto data = std::make_shared<arrays_in<element, yoke::vector>>(host.copied<yoke::vector>());
  const auto part = [](auto& array, std::size_t at, std::size_t count) { return array.subspan(at, count); };
  const auto reset = [data] {
    yoke::copy(data->in, data->out);
    yoke::copy(data->indices, data->places);
    yoke::wait();
  };
  const auto fetch = [data, &host] {
    yoke::copy(data->out, host.out);
    yoke::copy(data->places, host.places);
    yoke::copy(data->counts, host.counts);
  };
  return {"yoke", on_each(data->cut<yoke::subvector>(part), any_step, [] { yoke::wait(); }), reset, fetch};
}

#ifdef __CUDACC__
template <>
entrant yoke_on_device(host_arrays<element>& data) {
  // On a stream, so that it waits as seldom as its peer's `par_nosync`.
  return on_device<yoke::device_span>(
      "yoke", data, [](step which, const auto& r) { return run_step(yoke::gpu.on(nullptr), which, r); });
}
#endif

}  // namespace bench::sweep
