// Algorithms that keep some elements, in order, and return how many. Each takes an optional policy first.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "yoke/cpu/select.hpp"
#include "yoke/detail/accumulator.hpp"
#include "yoke/detail/call.hpp"
#include "yoke/reduce.hpp"
#include "yoke/vector.hpp"
#include "yoke/views.hpp"
#ifdef __CUDACC__
#include "yoke/cuda/elementwise.cuh"
#include "yoke/cuda/scan.cuh"
#include "yoke/cuda/select.cuh"
#else
#include "yoke/cuda/without_nvcc.hpp"
#endif

namespace yoke {
namespace detail {

template <class View>
used<View, true> appends(const View& view, std::size_t most) {
  return detail::writes_all(view, most, access::append);
}

/// `n` elements for an algorithm's own use, which follow its calls from device to device if they can.
template <class T>
auto temporary(std::size_t n) {
  if constexpr (std::is_trivially_copyable_v<T> && alignof(T) <= 64) {
    return vector<T>(n, uninitialized);
  } else {
    return std::vector<T>(n);
  }
}

/// Packs a filtered view into `out`. `Move` moves from its elements.
template <bool Move, class Call, class In, class Out>
std::size_t pack_kept(const Call& call, const In& in, const Out& out) {
  using value = typename In::value_type;
  const std::size_t n = in.size();
  const used<In, Move && !plain<value>> source{in, detail::reads(in).use};
  const std::size_t count = call.template run<kernels<on_cpu::select<value, Move>, on_gpu::select<value>,
                                                      converting<value, typename Out::value_type>>>(
      {.n = n, .work = 1.5, .returns = true}, source, detail::appends(out, n), detail::pass(out.size()));
  require_output(out.size(), count);
  return count;
}

/// `pack_kept`, where an output that might be too short is found to be so before it is changed.
template <class Call, class In, class Out>
std::size_t copy_kept(const Call& call, const In& in, const Out& out) {
  if (out.size() < in.size()) require_output(out.size(), detail::count_kept(call, in));
  return detail::pack_kept<false>(call, in, out);
}

struct copy_if_body {
  template <class Call, range In, output_range Out, class P>
  static std::size_t run(const Call& call, In& in, Out& out, const P& p) {
    return detail::copy_kept(call, in | views::filter(p), detail::as_view(out));
  }
};

struct remove_if_body {
  template <class Call, mutable_range R, class P>
  static std::size_t run(const Call& call, R& r, const P& p) {
    const auto keeps = detail::wrap<negated>(detail::function_over<view_t<R>>(p));
    return detail::pack_kept<true>(call, r | views::filter(keeps), detail::as_view(r));
  }
};

/// The elements of a view whose flag is `wanted`.
template <class Base>
struct flagged_view : view_base {
  using value_type = typename Base::value_type;
  static constexpr std::size_t leaves = Base::leaves + 1;
  static constexpr bool is_sparse = true;
  static constexpr abilities can = Base::can;
  Base base;
  leaf<std::uint8_t> flags;
  std::uint8_t wanted;

  [[nodiscard]] std::size_t size() const { return base.size(); }
  void describe(operand*& out, const usage& use) const {
    base.describe(out, use);
    flags.describe(out, use);
  }
  template <bool Write, class Binder>
  auto bind(Binder& from) const {
    auto under = base.template bind<Write>(from);
    return flagged_cursor<decltype(under)>{under, flags.template bind<false>(from), wanted};
  }
};

struct stable_partition_body {
  template <class Call, mutable_range R, class P>
  static std::size_t run(const Call& call, R& r, const P& p) {
    using value = value_t<R>;
    const auto rows = detail::as_view(r);
    const std::size_t n = rows.size();
    // `p` is asked once about each element, so that none is lost whatever it answers.
    const auto goes_behind = detail::wrap<negated>(detail::function_over<view_t<R>>(p));
    const auto ask = [&](const leaf<std::uint8_t>& flags) {
      call.template run<kernels<on_cpu::map, on_gpu::map>>(
          {n}, detail::reads(r | views::transform(goes_behind)), detail::writes(flags, n));
    };
    if constexpr (plain<value> && Call::template may_keep_to_host<decltype(goes_behind)>) {
      if (call.keeps_to_host(detail::reads(rows))) {
        YOKE_DETAIL_UNSET const scratch<std::uint8_t> storage(n);
        const leaf<std::uint8_t> flags(storage.row(), n);
        ask(flags);
        return call.template run<cpu_kernel<on_cpu::partition<value>>>(
            {.n = n, .grain = 0, .work = 3, .returns = true}, detail::writes_all(rows, n, access::update),
            detail::reads(flags));
      }
    }
    auto flags = detail::temporary<std::uint8_t>(n);
    ask(flags.elements());

    // Only the last step writes to `r`, so running out of memory between steps loses no number.
    auto storage = detail::temporary<value>(n);
    const auto aside = detail::as_view(storage);
    const std::size_t ahead =
        detail::pack_kept<true>(call, flagged_view<view_t<R>>{{}, rows, flags.elements(), 0}, aside);
    detail::pack_kept<true>(call, flagged_view<view_t<R>>{{}, rows, flags.elements(), 1},
                            aside.part(ahead, n - ahead));
    if constexpr (plain<value>) {
      call.template run<kernels<on_cpu::map, on_gpu::map>>({n}, detail::reads(aside),
                                                           detail::writes(rows, n));
    } else {
      const auto moved =
          aside | views::transform([](const value& x) { return std::move(const_cast<value&>(x)); });
      call.template run<kernels<on_cpu::map, on_gpu::map>>({n}, detail::reads(moved),
                                                           detail::writes(rows, n));
    }
    return ahead;
  }
};

/// One key and total for each run of equal keys. `Move` moves from the keys.
template <class A, bool Move, class Call, class Keys, class Values, class Op, class OutKeys, class OutValues>
std::size_t reduce_runs(const Call& call, const Keys& keys, const Values& values, const Op& op,
                        const OutKeys& out_keys, const OutValues& out_values) {
  using key = typename Keys::value_type;
  using run_kernels =
      kernels<on_cpu::runs<key, A>, on_gpu::runs<key, A>, converting<key, typename OutKeys::value_type>,
              converting<typename Values::value_type, A>, converting<A, typename OutValues::value_type>>;
  const std::size_t n = keys.size();
  const std::size_t capacity = std::min(out_keys.size(), out_values.size());
  const used<Keys, Move && !plain<key>> source{keys, detail::reads(keys, 1).use};
  const std::size_t count = call.template run<run_kernels>(
      {.n = n, .work = 2, .returns = true, .joins = joining::at_runs}, source,
      detail::pass(detail::as_function<key, key>(equal_to{})), detail::reads(values), detail::pass(op),
      detail::appends(out_keys, n), detail::appends(out_values, n), detail::pass(capacity));
  require_output(capacity, count);
  return count;
}

struct unique_body {
  template <class Call, mutable_range R>
  static std::size_t run(const Call& call, R& r) {
    const auto keys = detail::as_view(r);
    return detail::reduce_runs<nothing, true>(call, keys, discard, nothing{}, keys, discard);
  }
};

struct reduce_by_key_body {
  template <class Call, dense_range Keys, dense_range Values, output_range OutKeys, output_range OutValues,
            class Op = plus>
  static std::size_t run(const Call& call, Keys& keys, Values& values, OutKeys& out_keys,
                         OutValues& out_values, const Op& op = {}) {
    const auto by = detail::as_view(keys);
    require_same_size(by.size(), detail::as_view(values).size());
    const std::size_t capacity =
        std::min(detail::as_view(out_keys).size(), detail::as_view(out_values).size());
    if (capacity < by.size()) {
      require_output(capacity,
                     detail::reduce_runs<nothing, false>(call, by, discard, nothing{}, discard, discard));
    }
    using rule = running_rule<value_t<Values>, value_t<Values>, value_t<OutValues>, Op>;
    return detail::reduce_runs<typename rule::accumulator, false>(
        call, by, detail::as_view(values), rule::function(op), detail::as_view(out_keys),
        detail::as_view(out_values));
  }
};

}  // namespace detail

inline namespace YOKE_DETAIL_COMPILER {

/// `copy_if(in, out, p)`: copies the elements for which `p` holds. `out` need only hold those; if it is
/// shorter than `in`, they are counted first.
inline constexpr detail::algorithm<detail::copy_if_body> copy_if{"copy_if"};

/// `remove_if(r, p)`: moves the elements for which `p` does not hold to the front.
inline constexpr detail::algorithm<detail::remove_if_body> remove_if{"remove_if"};

/// `stable_partition(r, p)`: moves the elements for which `p` holds before the others. Calls `p` once for
/// each.
inline constexpr detail::algorithm<detail::stable_partition_body> stable_partition{"stable_partition"};

/// `unique(r)`: moves the first of each run of equal elements to the front.
inline constexpr detail::algorithm<detail::unique_body> unique{"unique"};

/// `reduce_by_key(keys, values, out_keys, out_values[, op])`: the first key and the total of each run of
/// equal keys. If an output is shorter than `keys`, the runs are counted first.
inline constexpr detail::algorithm<detail::reduce_by_key_body> reduce_by_key{"reduce_by_key"};

}  // namespace YOKE_DETAIL_COMPILER
}  // namespace yoke
