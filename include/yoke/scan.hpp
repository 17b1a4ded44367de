// Running totals. Each takes an optional policy first.
//
// An operator need only be associative, and is a sum by default. The accumulator holds the input, the initial
// value and the output alike. The output may be an input.
#pragma once

#include <cstddef>

#include "yoke/cpu/scan.hpp"
#include "yoke/detail/accumulator.hpp"
#include "yoke/detail/call.hpp"
#include "yoke/views.hpp"
#ifdef __CUDACC__
#include "yoke/cuda/scan.cuh"
#else
#include "yoke/cuda/without_nvcc.hpp"
#endif

namespace yoke {
namespace detail {

/// Any scan. `Keys` is `discard`'s type if there are none, and `Init` is `nothing` for an inclusive one.
template <class Call, class Keys, class Values, class Out, class Init, class Op>
void run_scan(const Call& call, const Keys& keys, const Values& values, const Out& out, const Init& init,
              const Op& op) {
  using key = typename Keys::value_type;
  using value = typename Values::value_type;
  using rule =
      running_rule<value, std::conditional_t<present<Init>, Init, value>, typename Out::value_type, Op>;
  using total = typename rule::accumulator;
  const std::size_t n = values.size();
  if constexpr (present<key>) require_same_size(keys.size(), n);
  require_output(out.size(), n);
  const auto equal = [] {
    if constexpr (present<key>) {
      return detail::as_function<key, key>(equal_to{});
    } else {
      return nothing{};
    }
  };
  // A slice's totals can be completed only where the output has not narrowed them.
  constexpr joining joins =
      present<key>                                                                          ? joining::at_runs
      : points_to<decltype(out.template bind<true>(std::declval<binder<false>&>())), total> ? joining::carries
                                                                                            : joining::never;
  call.template run<kernels<on_cpu::scan<total>, on_gpu::scan<total>, converting<value, total>,
                            converting<total, typename Out::value_type>>>(
      {.n = n, .work = 1.5, .joins = joins, .partial_bytes = sizeof(total)}, detail::reads(keys, 1),
      detail::pass(equal()), detail::reads(values), detail::pass(rule::function(op)),
      detail::pass(static_cast<std::conditional_t<present<Init>, total, nothing>>(init)),
      detail::writes(out, n));
}

struct inclusive_scan_body {
  template <class Call, dense_range In, output_range Out, class Op = plus>
  static void run(const Call& call, In& in, Out& out, const Op& op = {}) {
    detail::run_scan(call, discard, detail::as_view(in), detail::as_view(out), nothing{}, op);
  }
};

struct exclusive_scan_body {
  template <class Call, dense_range In, output_range Out, class Init, class Op = plus>
  static void run(const Call& call, In& in, Out& out, const Init& init, const Op& op = {}) {
    detail::run_scan(call, discard, detail::as_view(in), detail::as_view(out), init, op);
  }
};

struct inclusive_scan_by_key_body {
  template <class Call, dense_range Keys, dense_range In, output_range Out, class Op = plus>
  static void run(const Call& call, Keys& keys, In& in, Out& out, const Op& op = {}) {
    detail::run_scan(call, detail::as_view(keys), detail::as_view(in), detail::as_view(out), nothing{}, op);
  }
};

struct exclusive_scan_by_key_body {
  template <class Call, dense_range Keys, dense_range In, output_range Out, class Init, class Op = plus>
  static void run(const Call& call, Keys& keys, In& in, Out& out, const Init& init, const Op& op = {}) {
    detail::run_scan(call, detail::as_view(keys), detail::as_view(in), detail::as_view(out), init, op);
  }
};

}  // namespace detail

inline namespace YOKE_DETAIL_COMPILER {

/// `inclusive_scan(in, out[, op])`: `out[i] = in[0] op ... op in[i]`.
inline constexpr detail::algorithm<detail::inclusive_scan_body> inclusive_scan{"inclusive_scan"};

/// `exclusive_scan(in, out, init[, op])`: `out[i] = init op in[0] op ... op in[i - 1]`.
inline constexpr detail::algorithm<detail::exclusive_scan_body> exclusive_scan{"exclusive_scan"};

/// `inclusive_scan_by_key(keys, values, out[, op])`: an inclusive scan of each run of equal keys.
inline constexpr detail::algorithm<detail::inclusive_scan_by_key_body> inclusive_scan_by_key{
    "inclusive_scan_by_key"};

/// `exclusive_scan_by_key(keys, values, out, init[, op])`: an exclusive scan of each run of equal keys.
inline constexpr detail::algorithm<detail::exclusive_scan_by_key_body> exclusive_scan_by_key{
    "exclusive_scan_by_key"};

}  // namespace YOKE_DETAIL_COMPILER
}  // namespace yoke
