#include "execute/split_price.hpp"

#include <algorithm>
#include <atomic>
#include <limits>

#include "execute/operands.hpp"
#include "execute/split_slices.hpp"
#include "system/environment.hpp"
#include "system/settings.hpp"

namespace yoke::detail {
namespace {

/// A split must be expected to take at most this much of the best device's time, since forecasts err.
constexpr double least_gain = 0.96;
constexpr double gathering_threads = 20e-6;
constexpr double cpu_slice = 5e-6;
constexpr double gpu_slice = 10e-6;  // And its round trips.
constexpr double slices_each = 1.5;
/// A pass that writes pages for the first time, in passes that only copy.
constexpr double into_fresh_memory = 5;
constexpr double choosing_buckets = 500e-6;
/// Indices that give each of a large GPU's threads one.
constexpr std::size_t filling_indices = std::size_t{1} << 18;

std::atomic<double> staging_rate{0};

/// Bytes a second that all threads copy.
double copy_rate(int threads) {
  const double seen = staging_rate.load(std::memory_order_relaxed);
  return seen != 0 ? seen : std::min(8e9 * threads, 64e9);
}

/// An array that a call names twice goes to a GPU once.
bool is_read_before(const job& work, const operand& each) {
  return !each.written() &&
         std::any_of(static_cast<const operand*>(work.operands.data()), &each, [&](const operand& other) {
           return !other.written() && other.where.owner == each.where.owner &&
                  other.where.at == each.where.at;
         });
}

/// A call's bytes, by what a split does with them.
struct volumes {
  double staged = 0;     ///< Host memory that is cut, once for each way that it goes.
  double copied = 0;     ///< What of that is not pinned, and so passes through the cores.
  double whole = 0;      ///< Host memory that each GPU reads whole.
  double tallies = 0;    ///< Each GPU has its own.
  double rewritten = 0;  ///< Copies that joining makes on the host.
  double fetched = 0;    ///< Vectors that have to go to the host and back at each call.

  volumes(const job& work, bool gpu_open) {
    for (const operand& each : work.operands) {
      const auto bytes = static_cast<double>(each.bytes());
      const double on_host = each.where.owner == nullptr && !is_read_before(work, each) ? bytes : 0;
      const double before = staged;
      switch (role_of(work, each)) {
        case role::section:
          staged += on_host;
          break;
        case role::cut:
          staged += on_host * (each.use.mode == access::update && work.size.joins != joining::guided ? 2 : 1);
          if (work.size.joins == joining::carries && each.written()) rewritten += on_host;
          if (work.size.joins == joining::buckets) {
            rewritten += 3 * into_fresh_memory * bytes;
            fetched += 2 * (bytes - on_host);
          }
          break;
        case role::appended:
          staged += on_host / 2;
          rewritten += into_fresh_memory * on_host;
          break;
        case role::whole:
          whole += on_host;
          break;
        case role::tally:
          tallies += bytes;
          break;
        default:
          break;
      }
      if (staged != before && !(gpu_open && is_pinned(memory_of(each), each.bytes())))
        copied += staged - before;
    }
  }
};

class pricer {
 public:
  pricer(const job& work, int threads, bool gpu_open)
      : work_(work), bytes_(work, gpu_open), threads_(threads), n_(static_cast<double>(work.size.n)) {}

  [[nodiscard]] split_lane lane_for(const share& device, std::size_t index) const {
    constexpr double shortest = 1e-9;
    split_lane made{.device = index,
                    .place = device.place,
                    .expected = {.measured = device.measured, .fixed = cpu_slice}};
    double overhead = 0;
    if (device.place != host_place) {
      const gpu_device* gpu = opened_gpu(device.place);
      const double trip = gpu != nullptr ? gpu->round_trip() : gpu_slice;
      // The first and last pieces of a staged slice overlap with nothing.
      const double draining =
          std::min(bytes_.staged / 12, bytes_.copied != 0 ? 16e6 : 2e6) / link_rate(device.place);
      made.expected.fixed = gpu_slice + trip * (bytes_.staged != 0 ? 3 : 1) + draining;
      made.expected.least = std::min(filling_indices, work_.size.n / 4);
      made.once = (bytes_.whole + bytes_.tallies) / link_rate(device.place);
      overhead = trip + draining + bytes_.whole / link_rate(device.place);
    }
    made.expected.rate = n_ / std::max({device.seconds_alone - overhead, device.seconds_alone / 4, shortest});
    if (device.place != host_place)
      made.staging = std::min(made.expected.rate * bytes_.copied / n_ / copy_rate(threads_), 1.0);
    return made;
  }

  /// Slows `lanes` by what they take from each other.
  [[nodiscard]] split_plan together(std::vector<split_lane> lanes) const {
    constexpr double never_starved = 0.02;
    double staging = 0;
    double leaders = 0;
    for (const split_lane& each : lanes) {
      staging += each.staging;
      if (each.place != host_place) leaders += (1 - each.staging) / threads_;
    }
    double rate = 0;
    double indices = n_;
    double joining_time =
        bytes_.rewritten / copy_rate(threads_) + bytes_.fetched / link_rate(lanes.back().place);
    if (work_.size.joins == joining::buckets) joining_time += choosing_buckets;
    for (split_lane& each : lanes) {
      each.expected.rate *= each.place == host_place ? std::max(1 - staging - leaders, never_starved)
                                                     : 1 / std::max(staging, 1.0);
      rate += each.expected.rate;
      indices += each.expected.rate * (slices_each * each.expected.fixed + each.once);
      joining_time += bytes_.tallies / copy_rate(threads_);
    }
    return {std::move(lanes), gathering_threads + indices / rate + joining_time};
  }

 private:
  static double link_rate(int place) {
    constexpr double usual = 25e9;
    const gpu_device* gpu = place == host_place ? nullptr : opened_gpu(place);
    return gpu != nullptr ? gpu->upload_rate() : usual;
  }

  const job& work_;
  volumes bytes_;
  int threads_;
  double n_;
};

void cpu_first(std::vector<split_lane>& lanes) {
  std::sort(lanes.begin(), lanes.end(),
            [](const split_lane& a, const split_lane& b) { return a.place < b.place; });
}

}  // namespace

bool splits_always() {
  static const bool asked = process_environment("YOKE_SPLIT_ALL") == "1";
  return asked;
}

void note_staging(double bytes, double seconds) {
  constexpr double beyond_caches = 32e6;
  if (bytes < beyond_caches || seconds <= 0) return;
  const double before = staging_rate.load(std::memory_order_relaxed);
  staging_rate.store(before == 0 ? bytes / seconds : (3 * before + bytes / seconds) / 4,
                     std::memory_order_relaxed);
}

split_plan plan_split(const job& work, std::span<const share> devices, int threads) {
  const bool asked_for = work.where.where == policy::kind::split;
  const pricer price(work, threads, std::ranges::any_of(devices, [](const share& each) {
                       return each.place >= 0 && opened_gpu(each.place) != nullptr;
                     }));
  std::vector<split_lane> all;
  all.reserve(devices.size());
  for (std::size_t k = 0; k < devices.size(); ++k) all.push_back(price.lane_for(devices[k], k));
  if (asked_for && splits_always()) {
    for (split_lane& each : all) each.expected = {.rate = static_cast<double>(work.size.n), .measured = true};
    cpu_first(all);
    return {all, 0};
  }
  // Until the CPU has been timed, nothing is known of the function's cost. A sort's is no secret.
  const bool unknown = std::none_of(devices.begin(), devices.end(), [&](const share& each) {
    return each.measured && (each.place == host_place || !current_settings().use_cpu);
  });
  if (asked_for && unknown && work.size.joins != joining::buckets) {
    cpu_first(all);
    return price.together(all);
  }

  // Each device joins, fastest first, if it helps.
  std::sort(all.begin(), all.end(), [&](const split_lane& a, const split_lane& b) {
    return devices[a.device].seconds_alone < devices[b.device].seconds_alone;
  });
  std::vector<split_lane> chosen{all.front()};
  split_plan best{chosen, devices[all.front().device].seconds_alone};
  for (const split_lane& next : std::span(all).subspan(1)) {
    std::vector<split_lane> more = chosen;
    more.push_back(next);
    cpu_first(more);
    split_plan tried = price.together(more);
    if (tried.seconds > least_gain * best.seconds) continue;
    best = std::move(tried);
    chosen = std::move(more);
  }
  return best;
}

double split_seconds(const job& work, std::span<const share> devices, int threads) {
  if (devices.size() > 1) {
    const split_plan plan = plan_split(work, devices, threads);
    if (plan.lanes.size() > 1) return plan.seconds;
  }
  return std::numeric_limits<double>::infinity();
}

}  // namespace yoke::detail
