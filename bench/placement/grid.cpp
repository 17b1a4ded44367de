#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>

#include "suites.hpp"
#include "system/host.hpp"

namespace yoke::detail::placement {
namespace {

constexpr int calls_to_learn = 10;
constexpr int rounds = 5;
constexpr double turn = 1.5e-3;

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

/// Each takes its first calls, and then they take turns. A forced policy that is far behind is not waited
/// for.
void race(std::vector<entrant>& all, std::size_t first_forced, bool with_seq = true) {
  double best = INFINITY;
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t k = 0; k < all.size(); ++k) {
      entrant& next = all[k];
      const bool forced = k >= first_forced;
      if (round != 0 && ((forced && std::ranges::min(next.times) > 2 * best) || (round >= 3 && best > turn)))
        continue;
      // One core is timed only where a team has not left it far behind.
      const bool slow = forced && round == 0 && next.name == std::string_view("seq") && !with_seq;
      if (slow) {
        next.times.push_back(INFINITY);
        continue;
      }
      next.who.resume();
      if (round == 0 && forced) next.who.calls(3);
      const double fourth = round == 0 && forced ? next.who.calls(1) : 0;
      const bool hopeless = fourth > std::max(8 * best, 4 * turn) && next.name != std::string_view("split");
      if (round == 0 && !hopeless) next.first_calls = next.who.calls(calls_to_learn);
      next.times.push_back(hopeless ? fourth : next.who.steady(turn, 3));
      next.who.suspend();
      best = std::min(best, next.times.back());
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
  race(all, 2, timed.size < 1'000'000 || usable_cores() < 4);
  const auto time = [](const entrant& each) { return median(each.times); };
  const entrant& best = *std::ranges::min_element(all.begin() + 2, all.end(), {}, time);

  // The same policy again shows how much of a ratio is noise.
  std::vector<entrant> again{{best.name, best.who}};
  race(again, 0);
  sums.tuned.add(time(all[0]), time(best));
  sums.untuned.add(time(all[1]), time(best));
  sums.again.add(time(again[0]), time(best));
  sums.tuned_start.add(all[0].first_calls, time(best));
  sums.untuned_start.add(all[1].first_calls, time(best));
  fmt::print("{:<16}{:<8}{:>9}{:>7}{:>10.2f}", timed.what.name,
             timed.reads_results      ? "read"
             : timed.at == home::host ? "host"
                                      : "vectors",
             timed.size, best.name, time(best) * 1e6);
  for (const entrant& each : std::span(all).first(2))
    fmt::print("{:>8.2f} {:<10}", time(each) / time(best), each.who.route_name());
  fmt::print("{:>6.2f} ", time(again[0]) / time(best));
  for (const entrant& each : std::span(all).subspan(2)) fmt::print("{:>7.2f}", time(each) / time(best));
  fmt::print("\n");
  std::fflush(stdout);
}

}  // namespace

void run_grid(data& on, const machines& known, std::span<const std::size_t> sizes) {
  fmt::print("\nTime over the best forced policy's\n{:<16}{:<8}{:>9}{:>7}{:>10}{:>8}{:>19}{:>17} ", "",
             "data", "n", "best", "µs", "tuned", "untuned", "again");
  for (const auto& [name, policy] : forced_policies()) fmt::print("{:>7}", name);
  fmt::print("\n");
  totals sums;
  for (const std::size_t size : sizes) {
    on.make_vectors(size);
    for (const kernel& each : kernels()) {
      for (const home at : {home::host, home::vectors}) run_case({each, on, size, at}, known, sums);
    }
    run_case({kernel_named("polynomial"), on, size, home::vectors, true}, known, sums);
  }
  fmt::print("\n{:<34}{:>7}{:>8}  over 1.25x + 50 ns\n", "", "mean", "worst");
  sums.tuned.print("fastest, tuned");
  sums.untuned.print("fastest, no profile");
  sums.again.print("the best forced policy again");
  sums.tuned_start.print("first 10 calls, tuned");
  sums.untuned_start.print("first 10 calls, no profile");
}

}  // namespace yoke::detail::placement
