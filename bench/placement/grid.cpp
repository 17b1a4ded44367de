#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <numeric>
#include <random>

#include "suites.hpp"
#include "system/host.hpp"

namespace yoke::detail::placement {
namespace {

constexpr int calls_to_learn = 10;
constexpr int rounds = 11;

double turn() { return turn_length(1e-3); }

class summary {
 public:
  void add(double seconds, double best) {
    logs_ += std::log(seconds / best);
    worst_ = std::max(worst_, (seconds - 50e-9) / best);
    over_ += seconds > 1.25 * best + 50e-9 ? 1 : 0;
    ++count_;
  }
  void print(const char* title) const {
    fmt::print("{:<34}{:>7.3f}{:>8.2f}{:>7} of {}\n", title, std::exp(logs_ / count_), worst_, over_, count_);
  }

 private:
  double logs_ = 0;
  double worst_ = 0;
  int over_ = 0;
  int count_ = 0;
};

struct entrant {
  const char* name;
  contender who;
  double first_calls = 0;
  std::vector<double> times{};
};

/// The first calls, and the first turn. A forced policy that is far behind `best` is not waited for.
double begin(entrant& next, bool forced, double best) {
  next.who.resume();
  if (forced) next.who.calls(3);
  const double fourth = forced ? next.who.calls(1) : 0;
  const bool hopeless = fourth > std::max(8 * best, 4 * turn()) && next.name != std::string_view("split");
  if (!hopeless) next.first_calls = next.who.calls(calls_to_learn);
  next.times.push_back(hopeless ? fourth : next.who.steady(turn(), 3));
  next.who.suspend();
  return next.times.back();
}

/// The machine's pace drifts, and a turn leaves caches and threads to the next, so each round has a new
/// order.
void race(std::vector<entrant>& all, double best) {
  static std::mt19937 bits(1);
  std::vector<std::size_t> order(all.size());
  std::iota(order.begin(), order.end(), 0);
  for (int round = 1; round < (best > 300e-6 || turn() > 2e-3 ? rounds / 2 : rounds); ++round) {
    std::ranges::shuffle(order, bits);
    for (const std::size_t k : order) {
      entrant& next = all[k];
      // A split starts with vectors in parts, and gathering them on a far GPU can be all of its first turn.
      const bool settling = next.name == std::string_view("split") && round < 3;
      if (k >= 2 && !settling && std::ranges::min(next.times) > (round < 3 ? 3 : 2) * best) continue;
      next.who.resume();
      next.times.push_back(next.who.steady(turn(), 3));
      next.who.suspend();
    }
  }
}

struct totals {
  summary tuned, untuned, again, tuned_start, untuned_start;
};

void run_case(const test_case& timed, const machines& known, totals& sums) {
  std::vector<entrant> all{{"tuned", {timed, yoke::fastest, known.tuned}},
                           {"untuned", {timed, yoke::fastest, known.untuned}}};
  for (const auto& [name, policy] : forced_policies()) all.push_back({name, {timed, policy, known.tuned}});
  // Loading its code is no part of any one contender's time.
  if (has_gpu()) timed.what.run(yoke::gpu, *timed.on.all, timed.size, home::host);
  static std::size_t goes_first = 0;
  goes_first ^= 1;
  double least = INFINITY;
  for (const std::size_t k : {goes_first, goes_first ^ 1}) least = std::min(least, begin(all[k], false, 0));
  for (entrant& each : std::span(all).subspan(2)) {
    // One core is timed only where a team has not left it far behind.
    if (each.name == std::string_view("seq") && timed.size >= 1'000'000 && usable_cores() >= 4) {
      each.times = {INFINITY};
    } else {
      least = std::min(least, begin(each, true, least));
    }
  }
  const auto time = [](const entrant& each) { return median(each.times); };
  const auto best_forced = [&] { return std::ranges::min_element(all.begin() + 2, all.end(), {}, time); };
  // The leader's twin shows how much of a ratio is noise.
  const auto twinned = static_cast<std::size_t>(best_forced() - all.begin());
  all.push_back(all[twinned]);
  all.back().times = {};
  begin(all.back(), false, 0);
  race(all, least);
  const double twin = time(all.back());
  all.pop_back();
  const entrant& best = *best_forced();
  sums.tuned.add(time(all[0]), time(best));
  sums.untuned.add(time(all[1]), time(best));
  sums.again.add(twin, time(all[twinned]));
  sums.tuned_start.add(all[0].first_calls, time(best));
  sums.untuned_start.add(all[1].first_calls, time(best));
  fmt::print("{:<16}{:<8}{:>9}{:>7}{:>10.2f}", timed.what.name,
             timed.after_each == test_case::sequel::read   ? "read"
             : timed.after_each == test_case::sequel::wait ? "waited"
             : timed.at == home::host                      ? "host"
                                                           : "vectors",
             timed.size, best.name, time(best) * 1e6);
  for (const entrant& each : std::span(all).first(2))
    fmt::print("{:>8.2f} {:<10}", time(each) / time(best), each.who.route_name());
  fmt::print("{:>6.2f} ", twin / time(all[twinned]));
  for (const entrant& each : std::span(all).subspan(2)) fmt::print("{:>7.2f}", time(each) / time(best));
  fmt::print("\n");
  std::fflush(stdout);
}

}  // namespace

void run_grid(data& on, const machines& known, std::span<const std::size_t> sizes,
              const std::set<std::string>& only) {
  fmt::print("\nTime over the best forced policy's\n{:<16}{:<8}{:>9}{:>7}{:>10}{:>8}{:>19}{:>17} ", "",
             "data", "n", "best", "µs", "tuned", "untuned", "twin");
  for (const auto& [name, policy] : forced_policies()) fmt::print("{:>7}", name);
  fmt::print("\n");
  totals sums;
  for (const std::size_t size : sizes) {
    on.make_vectors(size);
    for (const kernel& each : kernels()) {
      if (!only.empty() && !only.contains(each.name)) continue;
      for (const home at : {home::host, home::vectors}) run_case({each, on, size, at}, known, sums);
    }
    for (const test_case::sequel after_each : {test_case::sequel::wait, test_case::sequel::read})
      run_case({kernel_named("polynomial"), on, size, home::vectors, after_each}, known, sums);
  }
  fmt::print("\n{:<34}{:>7}{:>8}  over 1.25x + 50 ns\n", "", "mean", "worst");
  sums.tuned.print("fastest, tuned");
  sums.untuned.print("fastest, no profile");
  sums.again.print("a forced policy over its twin");
  sums.tuned_start.print("first 10 calls, tuned");
  sums.untuned_start.print("first 10 calls, no profile");
}

}  // namespace yoke::detail::placement
