#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "yoke/cpu/histogram.hpp"
#include "yoke/elementwise.hpp"
#ifdef __CUDACC__
#include "yoke/cuda/histogram.cuh"
#else
#include "yoke/cuda/without_nvcc.hpp"
#endif

namespace yoke {
namespace detail {

struct histogram_body {
  template <class Call, range In, range Counts, number Low, number High>
    requires(number<value_t<In>> && writable_memory<Counts> && number<value_t<Counts>> &&
             std::is_integral_v<value_t<Counts>> && !std::is_same_v<value_t<Counts>, bool>)
  static void run(const Call& call, In& in, Counts& counts, const Low& low, const High& high) {
    using count = value_t<Counts>;
    const auto from = detail::as_view(in);
    const leaf<count> to = detail::as_view(counts);
    constexpr auto most = static_cast<std::uint64_t>(highest<count>);
    if (sizeof(count) == sizeof(std::uint64_t) || from.size() <= most)
      return count_into(call, from, to, low, high);

    // A count might not fit, and that must be known before any is written.
    call.check_apart(detail::reads(from), detail::writes_all(to, to.size()));
    auto storage = detail::temporary<std::uint64_t>(to.size());
    count_into(call, from, storage.elements(), low, high);
    const auto wide = storage.read();
    if (*std::max_element(wide.begin(), wide.end()) > most)
      fail("a count does not fit in the type of the counts");
    const std::vector<count> narrow(wide.begin(), wide.end());
    copy_body::run(call, narrow, to);
  }

 private:
  template <class Call, class In, class Count, class Low, class High>
  static void count_into(const Call& call, const In& in, const leaf<Count>& counts, Low low, High high) {
    auto tally = detail::writes_all(counts, counts.size());
    tally.use.merge = merging::sum;
    const auto with = [&](const auto& bins) {
      call.template run<kernels<on_cpu::histogram, on_gpu::histogram>>(
          {.n = in.size(), .work = 2}, detail::reads(in), detail::pass(bins), tally);
    };
    if constexpr (std::is_integral_v<std::common_type_t<typename In::value_type, Low, High>>) {
      const wide_bins exact = make_wide_bins(low, high, counts.size());
      if (!exact_in_doubles(exact)) return with(exact);
    }
    with(make_real_bins(static_cast<double>(low), static_cast<double>(high), counts.size()));
  }
};

}  // namespace detail

inline namespace YOKE_DETAIL_COMPILER {

/// `histogram([policy,] in, counts, low, high)`: overwrites `counts` with how many elements fall in each of
/// its equal bins over [low, high). Others, and NaNs, are left out. A count that does not fit its type
/// throws.
inline constexpr detail::algorithm<detail::histogram_body> histogram{"histogram"};

}  // namespace YOKE_DETAIL_COMPILER
}  // namespace yoke
