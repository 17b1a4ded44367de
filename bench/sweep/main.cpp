// Times every algorithm and view beside its best peer, over elements, sizes, patterns and homes.
#include <CLI/CLI.hpp>
#include <cstdio>
#include <yoke/runtime.hpp>

#include "patterns.hpp"
#include "trial.hpp"

namespace bench::sweep {
namespace {

using names = std::vector<std::string>;

struct choice {
  names elements{"byte", "float", "uint64", "record"};
  names patterns{pattern_names.begin(), pattern_names.end()};
  names homes{"host", "vector", "device"};
  names steps;
  std::vector<std::size_t> sizes{11, 137, 1013, 30'011, 700'001};
};

struct result {
  std::string name;
  std::string home;
  outcome times;
};

bool includes(const names& all, std::string_view name) { return std::ranges::find(all, name) != all.end(); }

void print(const result& each) {
  fmt::print("{} {:<7}{:>13.3f}{:>13.3f} {:<10}{:>7.2f}\n", each.name, each.home, each.times.own * 1e6,
             each.times.best * 1e6, each.times.peer, each.times.ratio());
  std::fflush(stdout);
}

/// Yoke and its peers, for data in `home`. A `yoke::vector` is to beat the peers of both other homes.
template <class T>
std::pair<entrant, std::vector<entrant>> entrants_for(const std::string& home, host_arrays<T>& data) {
  std::vector<entrant> peers = home == "device" ? std::vector<entrant>() : cpu_peers(data);
  if (home == "host") return {yoke_on_host(data), peers};
#ifdef BENCH_SWEEP_CUDA
  static const bool has_gpu = std::ranges::any_of(yoke::devices(), [](const yoke::device_info& device) {
    return device.kind == yoke::device_kind::gpu && device.problem.empty();
  });
  if (has_gpu) peers.push_back(thrust_on_device(data));
  if (has_gpu && home == "device") return {yoke_on_device(data), peers};
#endif
  return {home == "vector" ? yoke_on_vectors(data) : entrant{}, peers};
}

template <class T>
void sweep_element(const char* element, const choice& chosen, std::vector<result>& results) {
  if (!includes(chosen.elements, element)) return;
  for (const std::size_t n : chosen.sizes) {
    for (const std::string& pattern : chosen.patterns) {
      host_arrays<T> data = make_arrays<T>(pattern, n);
      for (const std::string& home : chosen.homes) {
        const auto [own, peers] = entrants_for(home, data);
        for (const step_info& each : all_steps) {
          if (peers.empty() || !includes(chosen.steps, each.name) || (pattern != "random" && !each.has('d')))
            continue;
          const outcome times = trial<T>(data, each).run(own, peers);
          const std::string name = fmt::format("{:<22}{:<7}{:<9}{:>10}", each.name, element, pattern, n);
          if (!times.peer.empty()) print(results.emplace_back(result{name, home, times}));
        }
      }
    }
  }
}

void summarise(std::vector<result> results, const names& homes) {
  constexpr double least_ratio = 0.9;
  constexpr std::size_t most_shown = 20;
  std::ranges::sort(results, {}, [](const result& each) { return each.times.lenient_ratio(); });
  for (const std::string& home : homes) {
    double logs = 0;
    std::size_t cases = 0;
    std::vector<result> losses;
    for (const result& each : results) {
      if (each.home != home) continue;
      logs += std::log(each.times.ratio());
      ++cases;
      if (each.times.lenient_ratio() < least_ratio) losses.push_back(each);
    }
    if (cases == 0) continue;
    fmt::print("\n{}: {:.2f}x in geometric mean. {} of {} cases are below {}x, less 50 ns.\n", home,
               std::exp(logs / static_cast<double>(cases)), losses.size(), cases, least_ratio);
    std::ranges::for_each(std::span(losses).first(std::min(losses.size(), most_shown)), print);
  }
}

void run(const choice& chosen) {
  fmt::print("{:<22}{:<7}{:<9}{:>10} {:<7}{:>13}{:>13} {:<10}{:>7}\n", "step", "of", "pattern", "n", "home",
             "yoke, µs", "best peer", "", "ratio");
  std::vector<result> results;
  sweep_element<std::uint8_t>("byte", chosen, results);
  sweep_element<float>("float", chosen, results);
  sweep_element<std::uint64_t>("uint64", chosen, results);
  sweep_element<record>("record", chosen, results);
  summarise(std::move(results), chosen.homes);
}

}  // namespace
}  // namespace bench::sweep

int main(int argc, char** argv) try {
  bench::sweep::choice chosen;
  for (const auto& each : bench::sweep::all_steps) chosen.steps.emplace_back(each.name);
  CLI::App app("Times every algorithm beside its best peer. A ratio above 1 means that Yoke is faster.");
  const auto add_list = [&](const char* option, bench::sweep::names& list, const char* help) {
    app.add_option(option, list, help)->delimiter(',')->check(CLI::IsMember(bench::sweep::names(list)));
  };
  add_list("--steps", chosen.steps, "Algorithms and views");
  add_list("--elements", chosen.elements, "Of 1, 4, 8 and 24 bytes");
  add_list("--patterns", chosen.patterns, "Of the input");
  add_list("--homes", chosen.homes, "std::vector, yoke::vector or device memory");
  app.add_option("--sizes", chosen.sizes, "Elements")->delimiter(',')->check(CLI::Range(10, 2'000'000'000));
  CLI11_PARSE(app, argc, argv);
  bench::sweep::run(chosen);
  return 0;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "yoke-sweep: %s\n", failure.what());
  return 1;
}
