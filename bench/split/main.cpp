// One call on the CPU, on the GPU and split, in one run.
//
//   yoke-bench-split [--pinned] [--only TEXT] [ELEMENTS]
//
// --pinned has CUDA pin the std::vectors, and --only keeps the tables with TEXT in their titles. With
// YOKE_GPU_MEMORY set, it times only data that streams through the GPU.
#include <cuda_runtime_api.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <random>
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

/// A call that uses host memory as another does, and does nothing else. No split can beat it.
struct bound {
  double seconds = 0;
};

class table {
 public:
  explicit table(std::string only) : only_(std::move(only)) {}

  /// Prints the heading if the table is wanted.
  [[nodiscard]] bool begins(const std::string& title) const {
    if (title.find(only_) == std::string::npos) return false;
    std::printf("\n%-34s %9s %9s %9s %8s %7s %8s %8s\n", title.c_str(), "cpu ms", "gpu ms", "split ms",
                "vs best", "of sum", "of bound", "again");
    return true;
  }

  /// Each policy's best median of several turns. Their order changes, since each leaves the caches to the
  /// next.
  static void row(const std::string& name, const call& timed, bound memory = {}, const call& prepare = {}) {
    constexpr int learning_calls = 4;
    constexpr int turns = 6;
    std::array<std::size_t, 4> order{0, 1, 2, 3};
    std::array<double, 4> best{1e9, 1e9, 1e9, 1e9};
    std::mt19937 bits(1);
    for (int k = 0; k < learning_calls; ++k) seconds_of(timed, yoke::split, prepare);
    for (int turn = 0; turn < turns; ++turn, std::ranges::shuffle(order, bits)) {
      for (const std::size_t k : order) {
        // The better device is timed twice, which shows the noise.
        const std::array<yoke::policy, 3> policies{yoke::cpu, yoke::gpu, yoke::split};
        const yoke::policy where = policies[k != 3 ? k : std::size_t{best[1] < best[0]}];
        if (turn == 0 || best[k] < 3 * best[2])
          best[k] = std::min(best[k], median_seconds(timed, where, prepare));
      }
    }
    const auto [cpu, gpu, split, again] = best;
    const double limit = std::max(1 / (1 / cpu + 1 / gpu), memory.seconds);
    std::printf("%-34s %9.3f %9.3f %9.3f %7.2fx %6.0f%% %7.0f%% %7.2fx\n", name.c_str(), 1e3 * cpu, 1e3 * gpu,
                1e3 * split, std::min(cpu, gpu) / split, 100 / split / (1 / cpu + 1 / gpu),
                100 * limit / split, std::min(cpu, gpu) / again);
    std::fflush(stdout);
  }

 private:
  std::string only_;
};

struct uniform_at {
  YOKE_HOST_DEVICE float operator()(std::size_t i) const { return yoke::random(1, i).uniform(); }
};

struct above_half {
  YOKE_HOST_DEVICE bool operator()(float x) const { return x > 0.5F; }
};

template <class T>
void pin(std::vector<T>& array) {
  if (cudaHostRegister(array.data(), array.size() * sizeof(T), cudaHostRegisterPortable) != cudaSuccess)
    throw yoke::error("CUDA cannot pin the arrays");
}

/// Arrays that all have the same number of bytes.
struct data {
  std::vector<float> in;
  std::vector<float> out;
  std::vector<record> records_in;
  std::vector<record> records_out;
  yoke::vector<float> resident_in;
  yoke::vector<float> resident_out;
  bound copying;
  bound reading;

  data(std::size_t n, bool pinned)
      : in(n),
        out(n),
        records_in(n * sizeof(float) / sizeof(record)),
        records_out(records_in.size()),
        resident_out(n) {
    yoke::transform(yoke::cpu, yoke::views::iota(std::size_t{0}, n), in, uniform_at{});
    std::memcpy(records_in.data(), in.data(), records_in.size() * sizeof(record));
    resident_in = yoke::vector<float>(in);
    if (pinned) {
      pin(in);
      pin(out);
      pin(records_in);
      pin(records_out);
    }
    const auto on_cpu = [](const call& timed) {
      return bound{std::min({median_seconds(timed, yoke::cpu), median_seconds(timed, yoke::cpu),
                             median_seconds(timed, yoke::cpu)})};
    };
    copying = on_cpu([&](yoke::policy p) { yoke::copy(p, in, out); });
    reading = on_cpu([&](yoke::policy p) { yoke::reduce(p, in); });
    const double gigabytes = 1e-9 * static_cast<double>(n * sizeof(float));
    std::printf("%zu floats; the host reads %.0f GB/s, and copies %.0f GB/s counting reads and writes\n", n,
                gigabytes / reading.seconds, 2 * gigabytes / copying.seconds);
  }
};

template <template <int> class F, int Rounds>
std::string name_of() {
  return std::string(F<Rounds>::name) + ", " + std::to_string(Rounds) + " rounds";
}

template <template <int> class F, int Rounds>
void transform_row(data& on, bool resident) {
  const auto f = yoke::portable(F<Rounds>{});
  if (resident) {
    return table::row(name_of<F, Rounds>(),
                      [&](yoke::policy p) { yoke::transform(p, on.resident_in, on.resident_out, f); });
  }
  table::row(name_of<F, Rounds>(), [&](yoke::policy p) { yoke::transform(p, on.in, on.out, f); }, on.copying);
}

template <int Rounds>
void classes(data& on, bool resident) {
  transform_row<no_branch, Rounds>(on, resident);
  transform_row<light_branch, Rounds>(on, resident);
  transform_row<heavy_branch, Rounds>(on, resident);
  transform_row<divergent, Rounds>(on, resident);
}

template <class F, class T>
void sum_row(const std::string& name, const data& on, const std::vector<T>& in) {
  const auto values = in | yoke::views::transform(yoke::portable(F{}));
  table::row("sum, " + name, [&](yoke::policy p) { yoke::reduce(p, values); }, on.reading);
}

template <class F>
void records_row(data& on) {
  const auto f = yoke::portable(in_record<F>{});
  table::row(
      std::string(F::name) + ", records",
      [&](yoke::policy p) { yoke::transform(p, on.records_in, on.records_out, f); }, on.copying);
}

/// In each class, a function that takes the cores about as long as its data takes the link.
void even_calls(data& on) {
  transform_row<no_branch, 1>(on, false);
  transform_row<light_branch, 1>(on, false);
  records_row<heavy_branch<1>>(on);
  records_row<divergent<1>>(on);
  sum_row<no_branch<1>>("no branch", on, on.in);
  sum_row<light_branch<1>>("light", on, on.in);
  sum_row<of_record<heavy_branch<1>>>("heavy, records", on, on.records_in);
  sum_row<of_record<divergent<1>>>("divergent, records", on, on.records_in);
}

void families(data& on) {
  const auto values = on.in | yoke::views::transform(yoke::portable(divergent<1>{}));
  std::vector<std::uint64_t> counts(256);
  table::row("reduce", [&](yoke::policy p) { yoke::reduce(p, values); }, on.reading);
  table::row("histogram", [&](yoke::policy p) { yoke::histogram(p, values, counts, 0, 1); }, on.reading);
  table::row("inclusive_scan", [&](yoke::policy p) { yoke::inclusive_scan(p, values, on.out); }, on.copying);
  table::row(
      "copy_if", [&](yoke::policy p) { yoke::copy_if(p, values, on.out, yoke::portable(above_half{})); },
      on.copying);
}

void plain_calls(data& on) {
  table::row("copy", [&](yoke::policy p) { yoke::copy(p, on.in, on.out); });
  table::row("sum", [&](yoke::policy p) { yoke::reduce(p, on.in); });
  table::row("inclusive_scan", [&](yoke::policy p) { yoke::inclusive_scan(p, on.in, on.out); });
  table::row(
      "sort", [&](yoke::policy p) { yoke::sort(p, on.out); }, {},
      [&](yoke::policy) { yoke::copy(yoke::cpu, on.in, on.out); });
  table::row("sum of a yoke::vector", [&](yoke::policy p) { yoke::reduce(p, on.resident_in, 0.0); });
  table::row("sum of 100,000", [&](yoke::policy p) { yoke::reduce(p, std::span(on.in).first(100'000)); });
}

struct index_at {
  std::size_t limit;
  YOKE_HOST_DEVICE std::uint32_t operator()(std::size_t i) const {
    return static_cast<std::uint32_t>(yoke::random(2, i)() % limit);
  }
};

void guided_calls(data& on) {
  const std::size_t n = on.in.size();
  std::vector<std::uint32_t> indices(n);
  const auto few = std::span(on.in).first(n / 16);
  yoke::transform(yoke::cpu, yoke::views::iota(std::size_t{0}, n), indices, index_at{few.size()});
  table::row("gather from a 16th", [&](yoke::policy p) { yoke::gather(p, indices, few, on.out); });
  table::row("scatter into a 16th",
             [&](yoke::policy p) { yoke::scatter(p, on.in, indices, std::span(on.out).first(few.size())); });

  const auto offsets = std::span(indices).first(n / 16);
  for (std::size_t k = 0; k < offsets.size(); ++k) offsets[k] = static_cast<std::uint32_t>(16 * k);
  table::row("segmented_reduce by 16",
             [&](yoke::policy p) { yoke::segmented_reduce(p, on.in, offsets, on.out); });

  const auto first = std::span(on.in).first(n / 2);
  const auto second = std::span(on.in).subspan(n / 2);
  yoke::sort(first);
  yoke::sort(second);
  table::row("merge", [&](yoke::policy p) { yoke::merge(p, first, second, on.out); });
}

void run(std::size_t n, bool pinned, const table& tables) {
  for (const yoke::device_info& each : yoke::devices())
    std::printf("%s: %s, %d cores %s\n", each.id.c_str(), each.name.c_str(), each.cores,
                each.problem.c_str());
  data on(n, pinned);
  if (const char* cap = std::getenv("YOKE_GPU_MEMORY")) {
    std::printf("Each array has %zu MiB, and the GPU may hold %s\n", n * sizeof(float) >> 20, cap);
    if (tables.begins("Beyond the GPU's memory")) {
      transform_row<divergent, 3>(on, true);
      plain_calls(on);
    }
  } else {
    if (tables.begins("Where both devices can contribute")) even_calls(on);
    if (tables.begins("transform, std::vector")) {
      transform_row<heavy_branch, 1>(on, false);
      transform_row<divergent, 1>(on, false);
      classes<2>(on, false);
    }
    if (tables.begins("transform, yoke::vector: one device")) classes<3>(on, true);
    if (tables.begins("Of a divergent view: one device")) families(on);
    if (tables.begins("Plain calls: one device")) plain_calls(on);
  }
  if (tables.begins("Guided by their data")) guided_calls(on);
}

}  // namespace
}  // namespace yoke_bench

int main(int argc, char** argv) try {
  constexpr double fewest = 1e5;
  double n = 1 << 26;
  bool pinned = false;
  std::string only;
  for (int k = 1; k < argc; ++k) {
    const std::string word = argv[k];
    if (word == "--pinned") {
      pinned = true;
    } else if (word == "--only" && k + 1 < argc) {
      only = argv[++k];
    } else {
      n = std::strtod(argv[k], nullptr);
      if (std::isnan(n) || n < fewest || n > 4e9)
        throw yoke::error("usage: yoke-bench-split [--pinned] [--only TEXT] [ELEMENTS, from 1e5 to 4e9]");
    }
  }
  yoke_bench::run(static_cast<std::size_t>(n), pinned, yoke_bench::table(only));
  return 0;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
