// The timings of one route at one call site, for each unit of size.
#pragma once

#include <algorithm>
#include <array>
#include <numeric>

namespace yoke::detail {

class record {
 public:
  /// A first run is cold: it loads code, touches pages, starts threads; and on a busy machine the second may
  /// be slow too. So a route is judged by the least of this many, and by its recent mean after that.
  static constexpr int settled = 3;
  /// A team's short runs go on getting faster for up to this many, as its cores' caches fill.
  static constexpr int warm = 12;
  static constexpr double usual_cold_start = 5e-3;
  static constexpr double longest_cold_start = 0.2;

  /// How long a route has gone untried, which outlasts the process.
  struct neglect {
    double seconds = 0;
    int retries = 0;
  };

  record() = default;
  /// From an earlier run.
  record(double rate, double best, const neglect& so_far)
      : neglected(so_far), typical_(rate), best_(best), samples_(settled), runs_(warm) {
    recent_.fill(rate);
  }

  [[nodiscard]] int samples() const { return samples_; }
  /// Since its trial began, up to `warm`.
  [[nodiscard]] int runs() const { return runs_; }
  /// The mean of the latest timings but the longest: one hiccup means nothing, and two mean a busy machine.
  [[nodiscard]] double typical() const { return typical_; }
  [[nodiscard]] double least() const { return *std::min_element(recent_.begin(), recent_.end()); }
  [[nodiscard]] bool has_stalled() const { return longest() > 4 * typical_; }
  /// The least that there has ever been, or 0.
  [[nodiscard]] double best() const { return best_; }

  /// Few timings are taken with hope, so that a route that is at all close gets three.
  [[nodiscard]] double expected(double size, double guess) const {
    const double seen = typical_ * size;
    if (samples_ == 0) return guess;
    if (samples_ == 1) {
      return std::max(
          {std::min(guess, 0.6 * (seen - usual_cold_start)), 0.4 * (seen - longest_cold_start), 0.0});
    }
    return samples_ == 2 ? seen - std::min(0.4 * seen, usual_cold_start + 0.05 * seen) : seen;
  }

  void add(double rate) {
    constexpr unsigned long_reign = 64;
    best_ = best_ == 0 ? rate : std::min(best_, rate);
    runs_ = std::min(runs_ + 1, warm);
    if (samples_ == settled && runs_ < warm && rate < typical_ && !has_stalled()) {
      typical_ = rate;
      recent_.fill(rate);
      return;
    }
    if (samples_ < settled) {
      typical_ = samples_++ == 0 ? rate : std::min(typical_, rate);
      recent_.fill(typical_);
      if (samples_ == settled) recent_[0] = rate;
      return;
    }
    recent_[++added_ % recent_.size()] = rate;
    const double others = std::accumulate(recent_.begin(), recent_.end(), 0.0) - longest();
    typical_ = std::max(others / static_cast<double>(recent_.size() - 1), least());
    if (added_ % long_reign == 0) neglected = {};
  }

  /// Called when this route loses to one that takes `winner`, where a trial would lose `gap` in its runs and
  /// `setup` before them. True, with the timings forgotten, when it should be tried again: rarely enough to
  /// cost a few per cent at first, and less each time. One that was better once has probably met a slow
  /// spell, and waits less.
  bool due(double winner, double gap, double setup, bool overtaken) {
    constexpr std::array patience{100.0, 400.0, 1600.0};
    constexpr double long_enough = 10;
    const double price = std::max(gap + setup, winner / 4);
    const std::array after_overtaking{12 * winner + 3 * setup, 100 * std::max(gap, winner / 4) + 10 * setup,
                                      400 * price};
    const auto retries = static_cast<std::size_t>(neglected.retries);
    const double wait = std::min(overtaken ? after_overtaking[retries] : patience[retries] * price,
                                 std::max(patience[0] * price, long_enough));
    neglected.seconds += winner;
    if (neglected.seconds < wait) return false;
    neglected = {0, std::min(neglected.retries + 1, most_retries)};
    samples_ = runs_ = 0;
    added_ = 0;
    return true;
  }

  static constexpr int most_retries = 2;
  neglect neglected;

 private:
  [[nodiscard]] double longest() const { return *std::max_element(recent_.begin(), recent_.end()); }

  std::array<double, 8> recent_{};
  double typical_ = 0;
  double best_ = 0;
  int samples_ = 0;
  int runs_ = 0;
  unsigned added_ = 0;
};

}  // namespace yoke::detail
