// One call on the CPU, on the GPU and split, in one run.
//
//   yoke-bench-split [ELEMENTS]
//
// With YOKE_GPU_MEMORY set, it times only data that streams through the GPU.
#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <string>
#include <vector>

#include "functions.hpp"

namespace yoke_bench {
namespace {

using call = std::function<void(yoke::policy)>;

double seconds_of(const call& timed, yoke::policy where, const call& prepare) {
  if (prepare) prepare(where);
  yoke::wait();
  const auto start = std::chrono::steady_clock::now();
  timed(where);
  yoke::wait();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// The median of calls in a row, after the first, which moves vectors.
double median_seconds(const call& timed, yoke::policy where, const call& prepare = {}) {
  constexpr double enough = 0.02;
  seconds_of(timed, where, prepare);
  std::vector<double> times;
  for (double spent = 0; times.size() < 3 || (spent < enough && times.size() < 200); spent += times.back())
    times.push_back(seconds_of(timed, where, prepare));
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

/// Bytes of host memory that a call reads and writes for each element, whichever device takes it.
constexpr double in_and_out = 8;
constexpr double in_only = 4;

class table {
 public:
  explicit table(std::size_t n) : n_(static_cast<double>(n)) {}

  void measure_bandwidth(const call& copy) {
    bandwidth_ = in_and_out * n_ / std::min(median_seconds(copy, yoke::cpu), median_seconds(copy, yoke::cpu));
    std::printf("%.0f elements; the host copies at %.0f GB/s, reads and writes together\n", n_,
                bandwidth_ / 1e9);
  }

  static void heading(const char* title) {
    std::printf("\n%-34s %9s %9s %9s %8s %7s %8s\n", title, "cpu ms", "gpu ms", "split ms", "vs best",
                "of sum", "of bound");
  }

  /// Each policy's best median of several turns.
  void row(const std::string& name, const call& timed, double bytes_each = 0,
           const call& prepare = {}) const {
    constexpr int learning_calls = 4;
    const std::array<yoke::policy, 3> policies{yoke::cpu, yoke::gpu, yoke::split};
    std::array<double, 3> best{1e9, 1e9, 1e9};
    for (int k = 0; k < learning_calls; ++k) seconds_of(timed, yoke::split, prepare);
    for (int turn = 0; turn < 4; ++turn) {
      for (std::size_t k = 0; k < policies.size(); ++k) {
        if (turn == 0 || best[k] < 3 * best[2])
          best[k] = std::min(best[k], median_seconds(timed, policies[k], prepare));
      }
    }
    const auto [cpu, gpu, split] = best;
    const double bound = std::min(1 / cpu + 1 / gpu, bandwidth_ / (n_ * bytes_each));
    std::printf("%-34s %9.3f %9.3f %9.3f %7.2fx %6.0f%% %7.0f%%\n", name.c_str(), 1e3 * cpu, 1e3 * gpu,
                1e3 * split, std::min(cpu, gpu) / split, 100 / split / (1 / cpu + 1 / gpu),
                100 / split / bound);
    std::fflush(stdout);
  }

 private:
  double n_;
  double bandwidth_ = 0;
};

struct uniform_at {
  YOKE_HOST_DEVICE float operator()(std::size_t i) const { return yoke::random(1, i).uniform(); }
};

struct above_half {
  YOKE_HOST_DEVICE bool operator()(float x) const { return x > 0.5F; }
};

struct data {
  std::vector<float> in;
  std::vector<float> out;
  yoke::vector<float> resident_in;
  yoke::vector<float> resident_out;

  explicit data(std::size_t n) : in(n), out(n), resident_out(n) {
    yoke::transform(yoke::cpu, yoke::views::iota(std::size_t{0}, n), in, uniform_at{});
    resident_in = yoke::vector<float>(in);
  }
};

template <template <int> class F, int Rounds>
void transform_row(const table& results, data& on, bool resident) {
  const auto f = yoke::portable(F<Rounds>{});
  const std::string name = std::string(F<Rounds>::name) + ", " + std::to_string(Rounds) + " rounds";
  if (resident)
    return results.row(name, [&](yoke::policy p) { yoke::transform(p, on.resident_in, on.resident_out, f); });
  results.row(name, [&](yoke::policy p) { yoke::transform(p, on.in, on.out, f); }, in_and_out);
}

template <int Rounds>
void classes(const table& results, data& on, bool resident) {
  transform_row<no_branch, Rounds>(results, on, resident);
  transform_row<light_branch, Rounds>(results, on, resident);
  transform_row<heavy_branch, Rounds>(results, on, resident);
  transform_row<divergent, Rounds>(results, on, resident);
}

void families(const table& results, data& on) {
  const auto values = on.in | yoke::views::transform(yoke::portable(divergent<1>{}));
  std::vector<std::uint64_t> counts(256);
  results.row("reduce", [&](yoke::policy p) { yoke::reduce(p, values); }, in_only);
  results.row("histogram", [&](yoke::policy p) { yoke::histogram(p, values, counts, 0, 1); }, in_only);
  results.row("inclusive_scan", [&](yoke::policy p) { yoke::inclusive_scan(p, values, on.out); }, in_and_out);
  results.row(
      "copy_if", [&](yoke::policy p) { yoke::copy_if(p, values, on.out, yoke::portable(above_half{})); },
      in_and_out);
}

void plain_calls(const table& results, data& on) {
  results.row("copy", [&](yoke::policy p) { yoke::copy(p, on.in, on.out); });
  results.row("sum", [&](yoke::policy p) { yoke::reduce(p, on.in); });
  results.row("inclusive_scan", [&](yoke::policy p) { yoke::inclusive_scan(p, on.in, on.out); });
  results.row(
      "sort", [&](yoke::policy p) { yoke::sort(p, on.out); }, {},
      [&](yoke::policy) { yoke::copy(yoke::cpu, on.in, on.out); });
  results.row("sum of a yoke::vector", [&](yoke::policy p) { yoke::reduce(p, on.resident_in, 0.0); });
  results.row("sum of 100,000", [&](yoke::policy p) { yoke::reduce(p, std::span(on.in).first(100'000)); });
}

int run(std::size_t n) {
  const std::vector<yoke::device_info> devices = yoke::devices();
  for (const yoke::device_info& each : devices)
    std::printf("%s: %s, %d cores %s\n", each.id.c_str(), each.name.c_str(), each.cores,
                each.problem.c_str());
  table results(n);
  data on(n);
  results.measure_bandwidth([&](yoke::policy p) { yoke::copy(p, on.in, on.out); });
  if (const char* cap = std::getenv("YOKE_GPU_MEMORY")) {
    std::printf("Each array has %zu MiB, and the GPU may hold %s\n", n * sizeof(float) >> 20, cap);
    table::heading("Beyond the GPU's memory");
    transform_row<divergent, 3>(results, on, true);
    plain_calls(results, on);
    return 0;
  }
  table::heading("transform, std::vector");
  classes<1>(results, on, false);
  classes<2>(results, on, false);
  table::heading("transform, yoke::vector");
  classes<3>(results, on, true);
  table::heading("Of a divergent view, std::vector");
  families(results, on);
  table::heading("Where one device cannot contribute");
  plain_calls(results, on);
  return 0;
}

}  // namespace
}  // namespace yoke_bench

int main(int argc, char** argv) try {
  constexpr std::size_t fewest = 100'000;
  const double n = argc > 1 ? std::strtod(argv[1], nullptr) : 1 << 26;
  if (argc > 2 || std::isnan(n) || n < fewest || n > 1e11)
    throw yoke::error("usage: yoke-bench-split [ELEMENTS, from 1e5 to 1e11]");
  return yoke_bench::run(static_cast<std::size_t>(n));
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
