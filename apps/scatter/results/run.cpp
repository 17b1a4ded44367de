#include "results/run.hpp"

#include <algorithm>
#include <bit>
#include <chrono>
#include <cmath>
#include <yoke/mpi/job.hpp>
#include <yoke/runtime.hpp>

#include "transport/engine.hpp"

namespace scatter {
namespace {

using clock = std::chrono::steady_clock;

double seconds_since(clock::time_point start) {
  return std::chrono::duration<double>(clock::now() - start).count();
}

estimate estimate_of(wide_sum weights, wide_sum squares, std::uint64_t photons) {
  if (photons < 2) return {};
  // About the whole part of the mean, so that a small spread does not cancel away.
  const wide_sum whole = weights / photons;
  const auto rest = static_cast<double>(weights % photons);
  const auto n = static_cast<double>(photons);
  const double spread =
      static_cast<double>(squares + whole * whole * photons - 2 * whole * weights) - rest * rest / n;
  const double mean = static_cast<double>(weights) / n / full_weight;
  // The photons may all have done alike, though the next one would not.
  return {mean, std::hypot(std::sqrt(std::max(spread, 0.0) / (n * (n - 1))) / full_weight, mean / n)};
}

/// The error over the wanted one: at most 1 once that is met.
double excess_error(const scene& described, const totals& sums) {
  const goal& until = described.until;
  double excess = 0;
  if (until.error != 0) {
    excess = absorbed_share(sums).error / until.error;
    for (const fate each : {fate::top, fate::bottom, fate::sides, fate::received})
      excess = std::max(excess, share_of(sums, each).error / until.error);
  }
  if (until.relative_error != 0) {
    const estimate watched =
        share_of(sums, described.kernel.receiver.present ? fate::received : fate::bottom);
    excess = std::max(excess,
                      watched.value == 0 ? HUGE_VAL : watched.error / watched.value / until.relative_error);
  }
  return excess;
}

/// Sizes batches so that a run shows progress and heeds Ctrl-C, yet seldom waits for a device.
class pacer {
 public:
  /// At most `left`, and all of it rather than leave a scrap.
  [[nodiscard]] std::uint64_t next(std::uint64_t left) const {
    return left < size_ + size_ / 2 ? left : size_;
  }

  void took(std::uint64_t count, double seconds) {
    constexpr double long_wait = 3, most_growth = 64;
    // Short at first, while the devices are being timed.
    elapsed_ += seconds;
    const double wanted = std::clamp(elapsed_, 0.04, 0.4);
    if (count < size_) return;
    const double rate = static_cast<double>(count) / seconds;
    double growth = 1;
    if (seconds < wanted / 2) {
      growth = std::min(wanted / seconds, most_growth);
    } else if (rate > 1.4 * rate_) {
      // A batch lasts as long as its longest photon, however small it is. So it also grows while that pays.
      growth = seconds < 1.3 * seconds_ ? 4 : 2;
    } else if (seconds > long_wait && rate < rate_ / 2) {
      growth = 0.25;
    }
    size_ = std::bit_floor(static_cast<std::uint64_t>(std::max(2.0, static_cast<double>(size_) * growth)));
    rate_ = rate;
    seconds_ = seconds;
  }

 private:
  std::uint64_t size_ = 1 << 13;
  double elapsed_ = 0;
  double rate_ = 0, seconds_ = 0;  // Of the last batch.
};

/// Yoke sees one call at a time, and so starts CUDA only once it has lost as much time as that takes.
void start_gpus_if_long(double batch_seconds, double batches_left) {
  constexpr double mostly_overhead = 2e-3, long_run = 0.7;
  if (batch_seconds < mostly_overhead || batch_seconds * batches_left < long_run) return;
  [[maybe_unused]] static const std::vector<yoke::device_info> started = yoke::devices();
}

}  // namespace

estimate share_of(const totals& sums, fate which) {
  const auto j = static_cast<std::size_t>(which);
  const bool may_be_rare = which != fate::sides && which != fate::unfinished;
  if (sums.weights[j] == 0 && may_be_rare) return {0, 1 / static_cast<double>(sums.photons)};
  return estimate_of(sums.weights[j], sums.squares[j], sums.photons);
}

estimate absorbed_share(const totals& sums) {
  wide_sum weights = 0, squares = 0;
  for (std::size_t j = 0; j <= static_cast<std::size_t>(fate::unfinished); ++j) {
    weights += sums.weights[j];
    squares += sums.squares[j];
  }
  // A photon has one of those fates, and what is absorbed of it is the rest of its weight.
  const wide_sum launched = wide_sum{sums.photons} * full_weight;
  return estimate_of(launched - weights, (launched - 2 * weights) * full_weight + squares, sums.photons);
}

outcome run(const scene& described, std::optional<double> wavelength, const yoke::policy& where,
            const observer& tell) {
  outcome result;
  result.wavelength = wavelength;
  engine photons = [&] {
    prepared ready = prepare(described, wavelength);
    result.optics = std::move(ready.optics);
    return engine(ready.built, where);
  }();

  // The error is looked at only at counts that follow from the results, so that a run can be repeated.
  constexpr std::uint64_t first_look = 100'000;
  const goal& until = described.until;
  const bool by_error = until.error != 0 || until.relative_error != 0;
  std::uint64_t look_at = by_error ? std::min(first_look, until.photons) : until.photons;
  auto expected = static_cast<double>(until.photons);

  const clock::time_point start = clock::now();
  double first_seconds = 0;
  std::uint64_t first_count = 0, done = 0;
  for (pacer pace; done < until.photons;) {
    const clock::time_point before = clock::now();
    const std::uint64_t count = pace.next(look_at - done);
    photons.advance(count);
    const double seconds = yoke::mpi::broadcast(seconds_since(before));
    pace.took(count, seconds);
    if (done != 0 && where.where == yoke::policy::kind::fastest)
      start_gpus_if_long(seconds, (expected - static_cast<double>(done)) / static_cast<double>(count) - 1);
    if (done == 0) {
      first_seconds = seconds_since(start);
      first_count = count;
    }
    done += count;
    if (by_error && done == look_at) {
      const double excess = excess_error(described, photons.so_far());
      if (excess <= 1) {
        result.stopped = stop::error;
        break;
      }
      const auto so_far = static_cast<double>(done);
      expected = std::min(so_far * excess * excess * 1.02, static_cast<double>(until.photons));
      look_at = std::min(until.photons,
                         static_cast<std::uint64_t>(std::clamp(expected, 1.05 * so_far, 16 * so_far)));
    }
    if (tell && !tell(std::min(1.0, static_cast<double>(done) / expected), photons.so_far()) &&
        done < until.photons) {
      result.stopped = stop::interrupted;
      break;
    }
  }
  result.sums = photons.so_far();
  result.spread = photons.collect();
  result.seconds = seconds_since(start);
  if (done == first_count) first_seconds = static_cast<double>(first_count = 0);
  result.photons_per_ms = static_cast<double>(done - first_count) / (result.seconds - first_seconds) / 1000;
  return result;
}

}  // namespace scatter
