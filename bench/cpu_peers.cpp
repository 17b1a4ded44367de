// The peers that run on the CPU.
#define THRUST_DEVICE_SYSTEM THRUST_DEVICE_SYSTEM_OMP

#include <omp.h>
#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/system/cpp/execution_policy.h>
#include <thrust/system/omp/execution_policy.h>
#include <thrust/system/tbb/execution_policy.h>

#include <execution>
#include <numeric>
#include <utility>

#include "suites.hpp"
#include "thrust_operations.hpp"

namespace bench {
namespace {

/// Each of `chunks` counts into its own bins, through `for_each(first, last, f)`.
template <class ForEach>
void chunked_histogram(const arrays& a, int chunks, const ForEach& for_each) {
  struct alignas(64) chunk {
    std::array<int, bins> counts;
  };
  static std::vector<chunk> own;
  own.resize(static_cast<std::size_t>(chunks));
  for_each(own.data(), own.data() + chunks, [&](chunk& mine) {
    const auto k = static_cast<std::size_t>(&mine - own.data());
    mine.counts = {};
    for (std::size_t i = a.n * k / own.size(), end = a.n * (k + 1) / own.size(); i < end; ++i) {
      if (a.x[i] >= 0 && a.x[i] < 1) ++mine.counts[static_cast<int>(a.x[i] * bins)];
    }
  });
  std::fill_n(a.counts, bins, 0);
  for (const chunk& each : own)
    std::transform(a.counts, a.counts + bins, each.counts.begin(), a.counts, std::plus<>());
}

template <class Policy>
runner thrust_on(const Policy& policy, int threads) {
  return [policy, threads](operation op, const arrays& a) {
    return run_thrust(policy, op, a, [&](const arrays& counted) {
      chunked_histogram(counted, threads, [&](auto first, auto last, const auto& f) {
        thrust::for_each(policy, first, last, f);
      });
    });
  };
}

void sort_pairs(const arrays& a) {
  using std::execution::par_unseq;
  static std::vector<std::pair<float, int>> pairs;
  pairs.resize(a.n);
  std::transform(par_unseq, a.out, a.out + a.n, a.out_keys, pairs.begin(),
                 [](float key, int value) { return std::pair(key, value); });
  std::stable_sort(par_unseq, pairs.begin(), pairs.end(),
                   [](const auto& p, const auto& q) { return p.first < q.first; });
  std::transform(par_unseq, pairs.begin(), pairs.end(), a.out, [](const auto& pair) { return pair.first; });
  std::transform(par_unseq, pairs.begin(), pairs.end(), a.out_keys,
                 [](const auto& pair) { return pair.second; });
}

double run_standard(operation op, const arrays& a) {
  using std::execution::par_unseq;
  const float* const x_end = a.x + a.n;
  if (op == operation::sum) return std::reduce(par_unseq, a.x, x_end);
  if (op == operation::copy_if)
    return static_cast<double>(std::copy_if(par_unseq, a.x, x_end, a.out, upper_half{}) - a.out);
  if (op == operation::saxpy) std::transform(par_unseq, a.x, x_end, a.y, a.out, saxpy{});
  if (op == operation::option) std::transform(par_unseq, a.x, x_end, a.y, a.out, option{});
  if (op == operation::scan) std::inclusive_scan(par_unseq, a.x, x_end, a.out);
  if (op == operation::sort) std::sort(par_unseq, a.out, a.out + a.n);
  if (op == operation::sort_by_key) sort_pairs(a);
  if (op == operation::histogram) {
    chunked_histogram(a, omp_get_max_threads(),
                      [](auto first, auto last, const auto& f) { std::for_each(par_unseq, first, last, f); });
  }
  return 0;
}

}  // namespace

std::vector<contender> YOKE_BENCH_PEERS() {
  return {{"serial", thrust_on(thrust::cpp::par, 1)},
          {"omp", thrust_on(thrust::omp::par, omp_get_max_threads())},
          {"tbb", thrust_on(thrust::tbb::par, omp_get_max_threads())},
          {"par_unseq", run_standard, false}};
}

}  // namespace bench
