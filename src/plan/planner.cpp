#include "plan/planner.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <map>
#include <memory>
#include <mutex>

namespace yoke::detail {
namespace {

// Guesses that stand in until there are timings. They lean to the fast side, so that a route that might win
// is tried.
constexpr double core_bytes_per_second = 20e9;
constexpr double gpu_bytes_per_second = 2e12;
constexpr double indices_per_core_of_gpu = 32;  // A GPU's thread is this much slower than a core,
constexpr double most_cores_of_gpu = 2000;      // and all of them are at most as fast as this many.
constexpr double always_streamed_bytes = 512e6;

constexpr double fork_time(int threads) { return 0.4e-6 + 0.1e-6 * threads; }

/// Below this, trying the calling thread alone costs too little to reason about.
constexpr double cheap_trial = 60e-6;

/// The timings of one route, for each unit of size.
class record {
 public:
  [[nodiscard]] int samples() const { return samples_; }
  [[nodiscard]] double time(std::size_t size) const { return rate_ * static_cast<double>(size); }

  /// A first run is cold: it loads code, touches pages, starts threads; and on a busy machine the second may
  /// be slow too. So few timings are taken with hope, and a route that is at all close gets three.
  [[nodiscard]] double expected(std::size_t size, double guess) const {
    constexpr double cold_start = 5e-3;
    const double seen = time(size);
    if (samples_ == 0) return guess;
    if (samples_ == 1) return std::min(guess, 0.6 * std::max(seen - cold_start, 0.0));
    return samples_ == 2 ? seen - std::min(0.5 * seen, cold_start) : seen;
  }

  void add(double seconds, std::size_t size) {
    const double rate = seconds / static_cast<double>(size);
    if (samples_ == 0 || (samples_ > 1 && rate > 4 * rate_ && seconds > cheap_trial)) {
      rate_ = rate;  // A jump is a hiccup or a change; as after a first run, the next timing tells which.
      samples_ = 1;
    } else if (samples_ < settled) {
      rate_ = std::min(rate_, rate);
      ++samples_;
    } else {
      rate_ += rate < rate_ ? (rate - rate_) / 2 : std::min(rate - rate_, rate_) / 8;
    }
  }

  /// Called when this route loses by `gap` to one that takes `winner`. True when it should be tried again:
  /// rarely enough to cost a few per cent at first, and less each time.
  bool due(double winner, double gap) {
    constexpr double most_patience = 3200;
    idle_ += winner;
    if (idle_ < patience_ * std::max(gap, winner / 4)) return false;
    patience_ = std::min(4 * patience_, most_patience);
    idle_ = 0;
    samples_ = std::min(samples_, 1);
    rate_ *= 2;  // The old timing must not hide a change for the worse.
    return true;
  }

  static constexpr int settled = 3;

 private:
  double rate_ = 0;
  int samples_ = 0;
  double idle_ = 0;
  double patience_ = 50;
};

/// What is known of calls within a factor of about 1.5 in size.
struct bucket {
  std::array<record, 5> routes;
  double inherited_core_rate = 0;
  int threads = 1;  ///< Of a whole team.
  unsigned calls = 0;
  route retrying = route::alone;
  int retries = 0;

  record& operator[](route how) { return routes[static_cast<std::size_t>(how)]; }
  const record& operator[](route how) const { return routes[static_cast<std::size_t>(how)]; }

  /// One core's time, or 0 if nothing says. The least that any route implies, since a timing is only ever too
  /// long.
  [[nodiscard]] double core_time(std::size_t size) const {
    double least = 0;
    for (const route how : {route::alone, route::together, route::streaming}) {
      const double implied = (*this)[how].time(size) * (how == route::alone ? 1 : threads);
      if ((*this)[how].samples() != 0 && (least == 0 || implied < least)) least = implied;
    }
    return least != 0 ? least : inherited_core_rate * static_cast<double>(size);
  }
};

int bucket_of(std::size_t size) {
  const int width = static_cast<int>(std::bit_width(size));
  return 2 * width + (width < 2 ? 0 : static_cast<int>(size >> (width - 2) & 1));
}

void price_cpu(offer& cpu, const bucket& known, const demand& asked, double core) {
  const record& alone = known[route::alone];
  const record& together = known[route::together];
  double best = alone.expected(asked.size, core);
  const bool team_was_quick = together.samples() != 0 && together.time(asked.size) < cheap_trial;
  if (alone.samples() == 0 && team_was_quick) best = 0;
  cpu.best = route::alone;
  const auto consider = [&](route how, double guess) {
    const double seconds = known[how].expected(asked.size, guess);
    if (seconds < best) {
      best = seconds;
      cpu.best = how;
    }
  };
  // Timings at another size are only a hint, and are taken with hope.
  const double share = (alone.samples() == 0 ? 0.25 : 1) * core / asked.threads;
  if (asked.threads > 1) consider(route::together, fork_time(asked.threads) + share);
  if (asked.may_stream && (known[cpu.best].samples() >= 2 || asked.bytes > always_streamed_bytes)) {
    consider(route::streaming, 0.8 * best);
  }
  cpu.steady = cpu.each_time + best;
}

void price_gpu(offer& gpu, const bucket& known, const demand& asked, double core) {
  const double cores = std::clamp(static_cast<double>(asked.size) / indices_per_core_of_gpu,
                                  1.0 / indices_per_core_of_gpu, most_cores_of_gpu);
  const double guess = std::max(asked.bytes / gpu_bytes_per_second, core / cores);
  gpu.best = gpu.staged ? route::gpu_staged : route::gpu;
  gpu.steady = gpu.each_time + known[route::gpu].expected(asked.size, guess);
  if (gpu.staged) gpu.steady = known[route::gpu_staged].expected(asked.size, gpu.steady);
}

}  // namespace

class history {
 public:
  /// Never destroyed, since calls may come from the destructors of globals.
  static history& of(site& where) {
    history* known = where.learned.load(std::memory_order_acquire);
    if (known != nullptr) return *known;
    auto fresh = std::make_unique<history>();
    return where.learned.compare_exchange_strong(known, fresh.get()) ? *fresh.release() : *known;
  }

  bucket& at(std::size_t size) {
    const int key = bucket_of(size);
    const auto [found, added] = buckets_.try_emplace(key);
    int distance = added ? 1000 : 0;
    for (auto other = buckets_.begin(); distance != 0 && other != buckets_.end(); ++other) {
      if (other == found || other->second.core_time(1) == 0 || std::abs(other->first - key) >= distance)
        continue;
      distance = std::abs(other->first - key);
      found->second.inherited_core_rate = other->second.core_time(1);
    }
    return found->second;
  }

  std::mutex mutex;

 private:
  std::map<int, bucket> buckets_;
};

choice choose(site& where, const demand& given, std::span<offer> offers) {
  demand asked = given;
  asked.size = std::max<std::size_t>(asked.size, 1);
  history& past = history::of(where);
  const std::scoped_lock lock(past.mutex);
  bucket& known = past.at(asked.size);
  known.threads = asked.cores;

  choice made;
  made.core_time = known.core_time(asked.size);
  made.core_known = made.core_time != 0;
  if (!made.core_known) made.core_time = asked.bytes * asked.work / core_bytes_per_second;
  for (offer& each : offers) {
    (each.is_gpu ? price_gpu : price_cpu)(each, known, asked, made.core_time);
    if (made.taken == nullptr || each.steady + each.once < made.taken->steady + made.taken->once)
      made.taken = &each;
  }
  made.how = made.taken->best;

  // A route that lost is run again now and then, twice since the first is cold, in case the machine has
  // changed.
  const choice winner = made;
  for (const offer& each : offers) {
    if (each.once != 0) continue;
    for (const route how : {route::alone, route::together, route::streaming, route::gpu, route::gpu_staged}) {
      const bool possible = each.is_gpu
                                ? how == each.best
                                : how == route::alone || (how == route::together && asked.threads > 1) ||
                                      (how == route::streaming && asked.may_stream);
      // Of routes never run, only the team is retried: a bad guess must not shut the CPU out.
      const bool timed = known[how].samples() != 0;
      if (!possible || (!timed && (how != route::together || !winner.taken->is_gpu))) continue;
      const double expected = timed ? known[how].time(asked.size) : made.core_time / asked.threads;
      const double gap = expected + (how == route::gpu_staged ? 0 : each.each_time) - winner.taken->steady;
      if (known.retries == 0 && how != winner.how && known[how].due(winner.taken->steady, gap)) {
        known.retrying = how;
        known.retries = 2;
      }
      if (known.retries != 0 && how == known.retrying) {
        made.taken = &each;
        made.how = how;
      }
    }
  }
  known.retries = std::max(known.retries - 1, 0);
  made.wants_timing = known[made.how].samples() < record::settled || ++known.calls % 64 == 0;
  return made;
}

void learn(site& where, std::size_t size, route how, double seconds) {
  size = std::max<std::size_t>(size, 1);
  history& past = history::of(where);
  const std::scoped_lock lock(past.mutex);
  past.at(size)[how].add(seconds, size);
}

void allow_shortcut(site& where, std::size_t size, route taken) {
  // Beyond this, planning is too small a part of a call to matter.
  constexpr double longest = 60e-6;
  const std::size_t units = std::max<std::size_t>(size, 1);
  history& past = history::of(where);
  const std::scoped_lock lock(past.mutex);
  const bucket& known = past.at(units);
  const double time = known[taken].time(units);
  const record& rival = known[taken == route::alone ? route::together : route::alone];
  const double rival_guess = taken != route::alone ? 0 : fork_time(known.threads) + time / known.threads;
  const bool settled = known[taken].samples() >= record::settled && time < longest &&
                       time <= rival.expected(units, rival_guess);

  std::size_t limit = where.alone_below.load(std::memory_order_relaxed);
  if (settled && taken == route::alone) {
    const double headroom = std::clamp(fork_time(known.threads) / time, 1.0, 8.0);
    limit = std::max(limit, static_cast<std::size_t>(static_cast<double>(size) * headroom) + 1);
  } else if (size < limit) {
    limit = size / 2;
  }
  where.alone_below.store(limit, std::memory_order_release);
  where.together_at.store(settled && taken == route::together ? size : 0, std::memory_order_release);
}

}  // namespace yoke::detail
