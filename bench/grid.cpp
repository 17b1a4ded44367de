// The grid on host data.
#include <fmt/core.h>

#include <cstdio>
#include <limits>
#include <stdexcept>
#include <thread>

#include "suites.hpp"

namespace bench {
namespace {

constexpr double not_run = std::numeric_limits<double>::infinity();

struct entrant {
  contender who;
  bool fast_math;
  double seconds = 0;  ///< In the latest cell.
};

class cell {
 public:
  cell(host_data& data, operation op, std::size_t n) : data_(data), op_(op), n_(n) {}

  /// Throws if the result differs from the first contender's.
  double time(const contender& who, int warm_ups) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));  // Lets the last one's threads stop spinning.
    const arrays a = data_.first(n_);
    double result = 0;
    const double seconds = median_seconds([&] { result = who.run(op_, a); }, data_.reset(op_, n_), warm_ups);
    const double digest = data_.digest(op_, n_, result);
    if (expected_ == 0) expected_ = digest;
    // A peer's float total stops growing at 2^24.
    const bool saturates = (op_ == operation::sum || op_ == operation::scan) && n_ > 10'000'000;
    if (!saturates && !(std::abs(digest - expected_) <= 1e-3 * expected_)) {
      throw std::runtime_error(fmt::format("{} gives {} where yoke gives {}", who.name, digest, expected_));
    }
    return seconds;
  }

 private:
  host_data& data_;
  operation op_;
  std::size_t n_;
  double expected_ = 0;
};

/// The best time among the entrants without -ffast-math, or among all.
double best_of(const std::vector<entrant>& peers, bool with_fast_math) {
  double best = not_run;
  for (const entrant& peer : peers)
    best = with_fast_math || !peer.fast_math ? std::min(best, peer.seconds) : best;
  return best;
}

/// Sets the peers' times, and returns Yoke's.
double time_all(cell& timed, operation op, const contender& yoke, std::vector<entrant>& peers) {
  const bool computes = op != operation::sort && op != operation::sort_by_key && op != operation::copy_if;
  const std::array<double, 2> best_before{best_of(peers, false), best_of(peers, true)};
  // The planner tries each route up to three times.
  std::vector<std::function<double()>> timings{[&] { return timed.time(yoke, 12); }};
  for (const entrant& peer : peers) {
    // One that was slow and far behind at the size before is not waited for.
    const bool hopeless = peer.seconds > 10e-3 && peer.seconds > 3 * best_before[peer.fast_math ? 1 : 0];
    const bool lacks =
        (op == operation::reduce_by_key && !peer.who.has_reduce_by_key) || (peer.fast_math && !computes);
    timings.emplace_back(
        [&, skipped = hopeless || lacks] { return skipped ? not_run : timed.time(peer.who, 2); });
  }
  const std::vector<double> seconds = race(timings);
  for (std::size_t k = 0; k < peers.size(); ++k) peers[k].seconds = seconds[k + 1];
  return seconds[0];
}

}  // namespace

void run_host_grid(const selection& cells, host_data& data, std::vector<contender> peers) {
  std::vector<entrant> entrants;
  fmt::print("\nData in std::vector, median µs\n{:<14}{:>10}{:>11}", "", "n", "yoke");
  for (contender& peer : peers) {
    fmt::print("{:>11}", peer.name);
    entrants.push_back({std::move(peer), false});
  }
  for (contender& peer : fast_math_peers()) entrants.push_back({std::move(peer), true});
  fmt::print("{:>8}{:>11}{:>8}\n", "ratio", "fast-math", "ratio");

  const contender yoke = yoke_on_host_data();
  std::array<double, 2> logs{};
  double worst = not_run;
  for (const operation op : cells.operations) {
    for (entrant& peer : entrants) peer.seconds = 0;
    for (const std::size_t n : cells.sizes) {
      cell timed(data, op, n);
      const double own = time_all(timed, op, yoke, entrants);
      fmt::print("{:<14}{:>10}{:>11.2f}", operation_names[static_cast<std::size_t>(op)], n, own * 1e6);
      for (const entrant& peer : entrants) {
        if (!peer.fast_math)
          fmt::print("{:>11}", peer.seconds == not_run ? "-" : fmt::format("{:.2f}", peer.seconds * 1e6));
      }
      const double strict = best_of(entrants, false);
      const double loose = best_of(entrants, true);
      fmt::print("{:>8.2f}{:>11.2f}{:>8.2f}\n", strict / own, loose * 1e6, loose / own);
      std::fflush(stdout);
      logs[0] += std::log(strict / own);
      logs[1] += std::log(loose / own);
      if (own > strict + 50e-9) worst = std::min(worst, strict / own);
    }
  }
  const auto count = static_cast<double>(cells.operations.size() * cells.sizes.size());
  fmt::print("Geometric mean {:.2f}x; {:.2f}x where peers may use -ffast-math. ", std::exp(logs[0] / count),
             std::exp(logs[1] / count));
  fmt::print("Worst loss of over 50 ns: {}\n", worst == not_run ? "none" : fmt::format("{:.2f}x", worst));
}

}  // namespace bench
