// The planner: from sizes, costs of moving data, the cost model and the timings seen so far, where a call
// should run. It knows no algorithm and no CUDA. All times are in seconds.
//
// The executor makes an `offer` for each device. A device has one or more routes, such as one thread or all.
// A route in one place is a `lane`, and has a `record` of timings in the site's `bucket` for calls of about
// this size. The lane with the least hoped-for cost is taken, so one with few timings gets tried if it is
// close.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <mutex>
#include <span>
#include <utility>

#include "plan/history.hpp"
#include "plan/power.hpp"

namespace yoke::detail {

/// What a call asks for.
struct demand {
  workload call;
  std::size_t size = 1;
  int threads = 1;  ///< That this call may use.
  bool may_stream = false;
  double results_fetched = 0;  ///< The part of the vectors that it writes that has been read back from a GPU.
  double waited = 0;           ///< The part of calls that the program follows with a wait.
  const cost_model* model = nullptr;
  const machine_power* power = nullptr;  ///< If set, costs are energies, in seconds of all cores at work.
};

/// A device that could run it, or several together.
struct offer {
  int place = lane::host;

  // For a GPU.
  const cost_model* model = nullptr;
  link_speed link{};
  crossing traffic{};
  bool behind_queue = false;  ///< Earlier calls are still running, so the caller's clock would mislead.
  double fetch_back = 0;      ///< Bringing the vectors that it writes to the host.

  double extra = 0;  ///< Each call's copies of memory on other GPUs; for several devices, the whole forecast.
  double start = 0;  ///< What only this call would pay: starting the device,
  double move = 0;   ///< and moving vectors to it, less what has been lost by not moving them,
  double whole_move = 0;  ///< or in full.

  // Set by `price`. They leave out `start` and `move`.
  lane best{};
  double hoped = 0;    ///< The cost, giving the benefit of the doubt to a route with few timings.
  double cost = 0;     ///< The cost as far as is known,
  double seconds = 0;  ///< and that time.
  bool measured = false;
  double busy = 0;  ///< The part of it in which a GPU runs kernels, where energy counts.

  [[nodiscard]] bool is_gpu() const { return place != lane::host && place != lane::several; }
  /// Until a route has been timed twice, its time may be mostly a cold start.
  [[nodiscard]] double sure_cost() const { return measured ? cost : std::min(cost, hoped); }
};

struct choice {
  const offer* taken = nullptr;
  lane how{};
  double seconds = 0;                            ///< Expected.
  double core_time = 0;                          ///< Expected on one core,
  bool core_known = false;                       ///< from timings rather than a guess.
  unsigned stands_for = 1;                       ///< As `bucket::stands_for`.
  bool trial = false;                            ///< The route is run to learn its time.
  bool shaky = false;                            ///< It has lately stalled, so each call should be watched.
  bool wants_timing = false;                     ///< Worth timing even where that costs something.
  int timing_interval = 1;                       ///< One call in this many is.
  double eagerness = 1;                          ///< As `bucket::eagerness`.
  double earlier_gain = 0;                       ///< What this call draws of `history::earlier_gain`.
  std::atomic<double>* fetched_later = nullptr;  ///< Its bucket's.
};

/// The planning of one call. It holds the site's lock, so it must end before the call runs.
class planner {
 public:
  planner(site& where, const demand& asked);

  /// Finds the device's best route.
  void price(offer& device);

  /// For a priced device in a split: its time alone, and whether that comes from timings.
  [[nodiscard]] std::pair<double, bool> time_in_split(const offer& device);

  /// Whether splits of such calls have been timed.
  [[nodiscard]] bool knows_split() const;

  /// The forecast for a split of these priced devices. It is 0 if their times have changed, or it is old, and
  /// is then the caller's to set.
  double& split_forecast(std::span<const offer> devices);

  /// Picks among priced offers, of which there is at least one.
  choice choose(std::span<const offer> offers);
  /// Takes this one whatever it costs.
  choice take(const offer& wanted);

 private:
  struct estimate {
    double hoped;
    double seconds;
    const record& timings;
  };

  [[nodiscard]] const cost_model& model_for(const offer& device) const {
    return device.model != nullptr ? *device.model : *asked_.model;
  }
  void weigh_evidence();
  double predict(bucket::entry& known, route how, const offer& device);
  estimate estimate_of(const offer& device, const lane& how);
  estimate estimate_at_this_size(const offer& device, const lane& how);
  estimate estimate_alone();
  [[nodiscard]] double carried_over(const lane& how, double guess) const;
  [[nodiscard]] double busy_part(const offer& gpu, double seconds) const;
  [[nodiscard]] double cost_of(const offer& device, const lane& how, double seconds) const;
  template <class F>
  void for_each_lane(const offer& device, const F& f) const;
  void finish_trial(std::span<const offer> offers, choice& made);
  void retry_losers(std::span<const offer> offers, choice& made);
  bool retry_is_due(const offer& device, const lane& how, const choice& winner, unsigned calls);
  void keep_accounts(std::span<const offer> offers, choice& made);
  choice finish(choice made);

  const demand& asked_;
  double size_;
  history& past_;
  std::scoped_lock<std::mutex> lock_;
  bucket& known_;
  evidence evidence_;
  double fetched_ = 0;  ///< The part of a GPU's results that go on to the host.
  double core_ = 0;
  bool core_known_ = false;
  bool only_implied_ = false;  ///< The evidence is from the CPU's share of a split.
};

/// Where to `learn` what a device's share of a split implies.
lane lane_in_split(const offer& device, std::size_t size);

/// Notes what a call of `size` took.
void learn(site& where, std::size_t size, const lane& how, double seconds);

/// Notes that a team with nothing to do took much of the time of a call of `size`.
void note_stalling_team(site& where, std::size_t size);

}  // namespace yoke::detail
