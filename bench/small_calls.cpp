// What a call on 100 elements costs over a plain loop.
#include <algorithm>
#include <numeric>

#include "suites.hpp"

namespace bench {
namespace {

double run_plain(operation op, const arrays& a) {
  const float* const x_end = a.x + a.n;
  if (op == operation::sum) return std::accumulate(a.x, x_end, 0.0F);
  if (op == operation::copy_if)
    return static_cast<double>(std::copy_if(a.x, x_end, a.out, upper_half{}) - a.out);
  if (op == operation::saxpy) std::transform(a.x, x_end, a.y, a.out, saxpy{});
  if (op == operation::option) std::transform(a.x, x_end, a.y, a.out, option{});
  if (op == operation::scan) std::partial_sum(a.x, x_end, a.out);
  if (op == operation::sort) std::sort(a.out, a.out + a.n);
  if (op == operation::histogram) {
    std::fill_n(a.counts, bins, 0);
    std::for_each(a.x, x_end,
                  [&](float x) { a.counts[static_cast<int>(x * bins)] += x >= 0 && x < 1 ? 1 : 0; });
  }
  if (op != operation::reduce_by_key) return 0;
  std::size_t runs = 0;
  for (std::size_t i = 0; i < a.n; ++runs) {
    float total = 0;
    for (a.out_keys[runs] = a.keys[i]; i < a.n && a.keys[i] == a.out_keys[runs]; ++i) total += a.x[i];
    a.out[runs] = total;
  }
  return static_cast<double>(runs);
}

}  // namespace

std::vector<row> time_small_calls(host_data& data) {
  constexpr std::size_t n = 100;
  const arrays a = data.first(n);
  const runner yoke = yoke_on_host_data().run;
  std::vector<row> rows;
  for (std::size_t k = 0; k < operation_names.size(); ++k) {
    const auto op = static_cast<operation>(k);
    if (op == operation::sort_by_key) continue;  // There is no plain loop for it.
    const auto time = [&](const runner& run) {
      return median_seconds([&] { run(op, a); }, data.reset(op, n));
    };
    rows.push_back(
        {operation_names[k], n, race({[&] { return time(yoke); }, [&] { return time(run_plain); }})});
  }
  return rows;
}

}  // namespace bench
