#include "plan/planner.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace yoke::detail {
namespace {

constexpr double never = std::numeric_limits<double>::infinity();

/// A route that has never run is tried if this part of its predicted time would win.
double hope(const cost_model& model) { return model.tuned() ? 0.7 : 0.55; }

/// 0 for data that is on the GPU; else by the bytes that cross the link for each index.
int traffic_class(const crossing& traffic, double size) {
  return traffic.staged()
             ? 1 + size_class(static_cast<std::size_t>(std::llround((traffic.up + traffic.down) / size)))
             : 0;
}

/// For calls on `gpu` that the caller's clock times whole.
lane waited_lane(const offer& gpu, double size) {
  return {route::gpu_staged, gpu.place, traffic_class(gpu.traffic, size)};
}

bool uses_team(route how) { return how != route::alone && how != route::gpu; }

route route_of(const offer& gpu) { return gpu.traffic.staged() ? route::gpu_staged : route::gpu; }

}  // namespace

planner::planner(site& where, const demand& asked)
    : asked_(asked),
      size_(static_cast<double>(asked.size)),
      past_(history::of(where)),
      lock_(past_.mutex),
      known_(past_.at(size_class(asked.size))) {
  weigh_evidence();
  constexpr double weight = 0.25;
  if (known_.latest.place != lane::host)
    known_.fetched_back += weight * (asked.results_fetched - known_.fetched_back);
  // A lone fetch, as for a snapshot, counts for nothing: on the CPU the site could not learn that it was one.
  fetched_ = std::max((known_.fetched_back - weight) / (1 - weight),
                      known_.fetched_later / std::max(known_.gpu_calls, 1.0));
}

/// The function's cost is the least that any CPU route implies, since a timing is only ever too long.
void planner::weigh_evidence() {
  const cost_model& model = *asked_.model;
  const record* on_gpu = nullptr;
  for (const auto& each : known_.entries) {
    if (each->timings.best() == 0) continue;
    if (each->of.how == route::gpu || (each->of.how == route::gpu_staged && each->of.traffic == 0))
      on_gpu = &each->timings;
    if (each->of.place != lane::host) continue;
    const evidence seen{each->of.how == route::alone ? route::alone : route::together,
                        each->timings.typical() * size_};
    const double core = model.core_time(asked_.call, seen);
    if (core_known_ && core >= core_) continue;
    evidence_ = seen;
    only_implied_ = each->of.how == route::split;
    core_ = core;
    core_known_ = true;
  }
  if (core_known_) {
    known_.core_rate = core_ / size_;
    return;
  }
  if (known_.calls == 0) {
    const route how = asked_.threads > 1 ? route::together : route::alone;
    for (const route seen : {route::split, how}) {
      if (const double seconds = carried_over({seen}, 0); seconds != 0)
        known_.core_rate = model.core_time(asked_.call, {how, seconds}) / size_;
    }
  }
  core_known_ = known_.core_rate != 0;
  if (!core_known_ && known_.trivial_by != &model) {
    known_.trivial_rate = model.least_core_time(asked_.call) / size_;
    known_.trivial_by = &model;
  }
  core_ = (core_known_ ? known_.core_rate : known_.trivial_rate) * size_;
  if (!core_known_ && on_gpu != nullptr)
    core_ = std::max(core_, model.core_time(asked_.call, {route::gpu, on_gpu->best() * size_}));
  evidence_ = {route::alone, core_};
}

/// The model looks at all its samples, so it is asked again only when its answer would change.
double planner::predict(bucket::entry& known, route how, const offer& device) {
  constexpr double tolerance = 0.2;
  const cost_model& model = model_for(device);
  const double from = core_ / size_;
  if (known.predicted_by != &model || known.predicted_link != device.link.up ||
      std::abs(from - known.predicted_from) > tolerance * from) {
    known.predicted = model.predict(how, asked_.call, evidence_, device.traffic, device.link) / size_;
    known.predicted_from = from;
    known.predicted_link = device.link.up;
    known.predicted_by = &model;
  }
  return known.predicted * size_;
}

/// A team's time says little of one core's where it is mostly the fork, or waiting for cores that another job
/// has taken. Past the longest such wait, it does say that an old timing of one core no longer holds.
planner::estimate planner::estimate_alone() {
  constexpr double longest_stall = 20e-3;
  const cost_model& model = *asked_.model;
  bucket::entry& alone = known_[{route::alone}];
  double guess = evidence_.on == route::alone ? core_ : predict(alone, route::alone, {});
  double hoped = guess * (evidence_.on == route::alone ? 1 : hope(model));
  double floor = 0;
  const bucket::entry* team = known_.find({route::together});
  if (asked_.threads > 1 && team != nullptr && team->timings.best() != 0) {
    const double quickest = team->timings.best() * size_;
    const bool mostly_fork = quickest < (model.tuned() ? 2 : 8) * model.constants().fork;
    if (quickest < team->timings.typical() * size_ / 4)
      hoped = guess = model.core_time(asked_.call, {route::together, quickest});
    if (mostly_fork || known_.team_stalls) hoped = 0;
    floor = (team->timings.least() * size_ - longest_stall) * model.constants().speedup;
    if (alone.timings.samples() != 0) floor = std::min(floor, 2 * team->timings.typical() * size_);
  }
  const double seconds = alone.timings.samples() >= 2 ? alone.timings.typical() * size_ : guess;
  return {std::max(alone.timings.expected(size_, hoped), floor), std::max(seconds, floor), alone.timings};
}

/// The time that long calls of another size imply, as near to `guess` as they allow; or 0.
double planner::carried_over(const lane& how, double guess) const {
  const auto [size, seconds] = past_.long_timing_near(size_class(asked_.size), how);
  if (seconds == 0) return 0;
  // More indices may take no longer, until they fill a GPU.
  const double filling = how.place == lane::host ? 0 : 1e6;
  const auto [least, most] = std::minmax({size_ / size, (size_ + filling) / (size + filling)});
  return std::clamp(guess, seconds * least, seconds * most);
}

/// A size may never come again, so until it has, long calls are spared the trials that other sizes have had.
planner::estimate planner::estimate_of(const offer& device, const lane& how) {
  const estimate here = estimate_at_this_size(device, how);
  if (here.timings.samples() >= 2 || known_.calls >= record::settled) return here;
  double seconds = carried_over(how, here.seconds);
  if (seconds < record::usual_cold_start) return here;
  if (here.timings.samples() == 1) seconds = here.timings.typical() * size_;
  return {seconds, seconds, here.timings};
}

planner::estimate planner::estimate_at_this_size(const offer& device, const lane& how) {
  if (how.how == route::alone) return estimate_alone();
  bucket::entry& known = known_[how];
  const record& timings = known.timings;
  const double typical = timings.typical() * size_;
  if (how.how == route::gpu) {
    const auto around = [&](double kernels) {
      return model_for(device).around_kernels(kernels, device.traffic, device.link);
    };
    if (timings.samples() >= 2) return {around(timings.expected(size_, 0)), around(typical), timings};
    const double guess = predict(known_[waited_lane(device, size_)], route::gpu, device);
    const double hoped = hope(model_for(device)) * guess;
    return {timings.samples() == 0 ? hoped : around(timings.expected(size_, hoped)), guess, timings};
  }
  if (timings.samples() >= 2) return {timings.expected(size_, 0), typical, timings};
  if (how.how == route::split) return {timings.expected(size_, device.extra), device.extra, timings};
  double guess = predict(known, device.is_gpu() ? route_of(device) : how.how, device);
  if (const bucket::entry* kernels = device.is_gpu() ? known_.find({route::gpu, device.place}) : nullptr;
      kernels != nullptr && kernels->timings.samples() >= 2) {
    guess = model_for(device).around_kernels(kernels->timings.typical() * size_, device.traffic, device.link);
  }
  double hoped = hope(model_for(device)) * guess;
  if (how.how == route::together) {
    // The cores may have been busy when they were tuned.
    constexpr double least_efficiency = 0.25;
    const machine_constants ideal = machine_constants::priors(asked_.threads);
    hoped = std::min(hoped, (ideal.fork + core_ / ideal.speedup) / least_efficiency);
    // A short share of a split is mostly overhead.
    if (only_implied_ && guess < record::usual_cold_start) hoped = 0;
  }
  return {timings.expected(size_, hoped), guess, timings};
}

/// What the formula gives the kernels, or all that copies and launches cannot well account for.
double planner::busy_part(const offer& gpu, double seconds) const {
  const cost_model& model = model_for(gpu);
  const double kernels =
      formula(model.constants(), route::gpu, asked_.call, core_, {.waits = true}, {.round_trip = 0});
  return std::max(kernels, seconds - 2 * model.around_kernels(0, gpu.traffic, gpu.link)) / seconds;
}

double planner::cost_of(const offer& device, const lane& how, double seconds) const {
  double besides = (how.how == route::split ? 0 : device.extra) + fetched_ * device.fetch_back;
  // Fetching the results waits for them too.
  if (device.is_gpu() && !device.traffic.waits)
    besides += std::max(asked_.waited - fetched_, 0.0) * device.link.round_trip;
  if (asked_.power == nullptr || seconds == 0) return seconds + besides;
  if (!device.is_gpu()) return seconds * asked_.power->relative(how.how, device.busy) + besides;
  return seconds * asked_.power->relative(route_of(device), busy_part(device, seconds)) + besides;
}

template <class F>
void planner::for_each_lane(const offer& device, const F& f) const {
  if (device.place == lane::several) return f(lane{route::split, lane::several});
  if (device.is_gpu()) {
    const bool by_clock = device.traffic.staged() || (device.traffic.waits && !device.behind_queue);
    return f(by_clock ? waited_lane(device, size_) : lane{route::gpu, device.place});
  }
  f(lane{route::alone});
  if (asked_.threads > 1) f(lane{route::together});
  // Bypassing the cache is a refinement, which waits until the plain way has been timed.
  constexpr double always_streamed_bytes = 512e6;
  const bucket::entry* plain = known_.find({asked_.threads > 1 ? route::together : route::alone});
  if (asked_.may_stream &&
      (asked_.call.bytes > always_streamed_bytes || (plain != nullptr && plain->timings.best() != 0 &&
                                                     (plain->timings.samples() >= 2 || known_.calls > 2)))) {
    f(lane{route::streaming});
  }
}

void planner::price(offer& device) {
  device.hoped = device.cost = never;
  device.measured = false;
  for_each_lane(device, [&](const lane& how) {
    const estimate next = estimate_of(device, how);
    const double hoped = cost_of(device, how, next.hoped);
    if (hoped <= device.hoped) {
      device.hoped = hoped;
      device.best = how;
    }
    const bool measured = next.timings.samples() >= 2;
    const double cost = cost_of(device, how, next.seconds);
    if (measured == device.measured ? cost < device.cost : measured) {
      device.cost = cost;
      device.seconds = next.seconds;
      device.measured = measured;
    }
  });
  if (asked_.power != nullptr && device.is_gpu()) device.busy = busy_part(device, device.seconds);
}

std::pair<double, bool> planner::time_in_split(const offer& device) {
  if (device.measured) return {device.seconds, true};
  const lane in_split = lane_in_split(device, asked_.size);
  record& implied = known_[in_split].timings;
  if (implied.samples() == 0 && known_.calls < record::settled) {
    for (const lane& how : {device.best, in_split}) {
      if (const double seconds = carried_over(how, device.seconds); seconds != 0) return {seconds, true};
    }
  }
  const double seen = implied.typical() * size_;
  // A device that was once too slow to be given anything gets another chance now and then.
  if (implied.samples() >= 2 && !implied.due(1, 0, 0, false)) return {seen, true};
  return {implied.samples() == 0 ? device.seconds : std::min(device.seconds, seen), false};
}

bool planner::knows_split() const {
  const bucket::entry* whole = known_.find({route::split, lane::several});
  return whole != nullptr && whole->timings.samples() >= 2;
}

double& planner::split_forecast(std::span<const offer> devices) {
  constexpr unsigned longest_use = 64;
  bucket::forecast now{.best = never};
  for (const offer& each : devices) {
    now.best = std::min(now.best, each.seconds);
    now.sum += each.seconds;
  }
  const auto near = [](double a, double b) { return std::abs(a - b) < 0.05 * a; };
  if (known_.calls <= 2 * record::settled || known_.calls % longest_use == 0 ||
      !near(now.best, known_.split.best) || !near(now.sum, known_.split.sum)) {
    known_.split = now;
  }
  return known_.split.seconds;
}

choice planner::choose(std::span<const offer> offers) {
  const auto total = [](const offer& each) { return each.hoped + each.start + each.move; };
  const offer& least = *std::ranges::min_element(offers, {}, total);
  choice made{&least, least.best};

  const lane favourite = made.how;
  if (known_.latest != made.how) finish_trial(offers, made);
  if (made.how == favourite && known_[made.how].timings.samples() >= record::settled)
    retry_losers(offers, made);
  keep_accounts(offers, made);
  return finish(made);
}

/// Changing route cools the caches, so a short trial runs to its end while it may still win.
void planner::finish_trial(std::span<const offer> offers, choice& made) {
  double settled_cost = never;
  for (const offer& each : offers) {
    if (each.measured) settled_cost = std::min(settled_cost, each.cost + each.start + each.move);
  }
  for (const offer& each : offers) {
    if (each.start + each.move != 0) continue;
    for_each_lane(each, [&](const lane& how) {
      if (how != known_.latest || how == made.how) return;
      const estimate so_far = estimate_of(each, how);
      if (so_far.timings.samples() == 1 && cost_of(each, how, so_far.hoped) < settled_cost &&
          so_far.hoped < record::usual_cold_start) {
        made = {&each, how};
      }
      // Where energy counts, the threads' spinning has been paid for, and the next chance is far off. So the
      // trial outlasts their waking.
      constexpr double waking = 400e-6;
      const int runs = so_far.timings.runs();
      const bool too_soon = asked_.power == nullptr
                                ? runs <= record::settled
                                : runs < record::warm || known_.streak * so_far.seconds < waking;
      if (how.how == route::together && too_soon && so_far.timings.samples() >= 2 &&
          so_far.seconds < std::min(50e-6, 4 * settled_cost)) {
        made = {&each, how};
      }
    });
  }
}

/// A route that lost is run again now and then, in case the machine has changed or the model was wrong.
void planner::retry_losers(std::span<const offer> offers, choice& made) {
  constexpr unsigned between_looks = 4;
  known_.since_retries += known_.stands_for;
  if (known_.since_retries < between_looks) return;
  const unsigned calls = std::exchange(known_.since_retries, 0);
  const choice winner = made;
  for (const offer& each : offers) {
    if (each.start != 0) continue;
    for_each_lane(each, [&](const lane& how) {
      if (how != winner.how && made.how == winner.how && retry_is_due(each, how, winner, calls))
        made = {&each, how};
    });
  }
}

/// For a route that has lost another `calls` to `winner`. If it is due, its timings are forgotten.
bool planner::retry_is_due(const offer& device, const lane& how, const choice& winner, unsigned calls) {
  constexpr double hopeless = 4;
  const double winning = winner.taken->hoped;
  const estimate now = estimate_of(device, how);
  record& timings = known_[how].timings;
  const double cost = cost_of(device, how, now.seconds);
  const bool untried = timings.best() == 0;
  const bool has_data = device.move == 0;

  // No new timing would help a route that loses only by the program's waits.
  const bool queued = how.how == route::gpu && !device.traffic.waits;
  if (queued && has_data && cost - asked_.waited * device.link.round_trip < winning) return false;

  const double at_its_best = untried ? cost : cost * timings.best() / timings.typical();
  const bool far_behind = at_its_best > (has_data ? hopeless : 1) * winning;
  // A bad guess, or a busy spell when it was first timed, must not shut a whole device out.
  const bool whole_device = how.how != route::alone && &device != winner.taken;
  const bool owed_a_run = untried && device.place == lane::host
                              ? how.how == route::together
                              : has_data && (!untried || cost < hopeless * hopeless * winning);
  if (far_behind && !(whole_device && owed_a_run)) return false;

  // After a call its threads spin for a while, which costs energy though no time.
  const double waking_team = asked_.power != nullptr ? 2e-3 : 100e-6;
  const double cold_start = untried && device.place != lane::host              ? record::usual_cold_start
                            : uses_team(how.how) && !uses_team(winner.how.how) ? waking_team
                                                                               : 0;
  const double gap = (untried ? cost_of(device, how, now.hoped) : cost) - winning;
  // All of a team's first timings can fall in one slow spell, which those at another size give away.
  const bool doubted = whole_device && how.how == route::together && !untried && known_.inherited_rate != 0 &&
                       known_.inherited_rate * size_ / asked_.threads < winning / 2;
  timings.neglected.seconds += (calls - 1) * winning;
  return timings.due(winning, gap, 3 * device.move + cold_start, at_its_best < 0.8 * winning || doubted);
}

/// Books what a GPU saves, or would, for the choices that outlast a call: whether to start CUDA in the next
/// run, and how readily to move vectors. A move that did not earn its cost back makes the next one wait
/// longer.
void planner::keep_accounts(std::span<const offer> offers, choice& made) {
  constexpr double least_eagerness = 0.25;
  constexpr double most_eagerness = 8;
  double cpu = never;
  double others = never;
  for (const offer& each : offers) {
    double& side = each.place == lane::host ? cpu : others;
    side = std::min(side, each.place == lane::host ? each.sure_cost() : each.cost);
  }
  const double gain = cpu == never ? 0 : known_.stands_for * std::max(cpu - others, 0.0);
  known_.gpu_gain += gain;
  // This run may be a short one, so the last run's gain counts only as this one begins to bear it out.
  made.earlier_gain = std::min(9 * gain, past_.earlier_gain);
  past_.earlier_gain -= made.earlier_gain;
  if (made.taken->is_gpu() && made.taken->move != 0 && known_.latest.place == lane::host) {
    if (known_.move_debt != 0) {
      known_.eagerness =
          std::clamp(known_.eagerness * (known_.move_debt > 0 ? 0.25 : 2), least_eagerness, most_eagerness);
    }
    known_.move_debt = made.taken->whole_move;
  }
  if (made.taken->is_gpu() && known_.move_debt > 0) known_.move_debt -= gain;
}

choice planner::take(const offer& wanted) { return finish({&wanted, wanted.best}); }

/// Fills in what the executor needs to know of the chosen route, and counts the call.
choice planner::finish(choice made) {
  const offer& taken = *made.taken;
  const estimate expected = estimate_of(taken, made.how);
  made.seconds = expected.seconds;
  made.core_time = core_;
  made.core_known = core_known_;
  made.trial =
      expected.timings.samples() < record::settled ||
      (made.how.how == route::together && expected.timings.runs() < record::warm && made.seconds < 50e-6);
  // Watching each queued call on a far GPU would cost many times the call.
  made.shaky = expected.timings.has_stalled() &&
               (made.how.how != route::gpu || taken.link.round_trip < 4 * made.seconds);
  made.eagerness = known_.eagerness;
  // Reading a GPU's timers can take a round trip, so it is kept to a small part of the time.
  const double interval = std::clamp(60 * taken.link.round_trip / made.seconds, 2.0, 4096.0);
  made.timing_interval = static_cast<int>(interval);
  made.wants_timing = ++known_.calls % static_cast<unsigned>(interval) == 0 || made.trial || made.shaky ||
                      (taken.is_gpu() && known_.stands_for > 1);
  made.stands_for = std::exchange(known_.stands_for, 1);
  known_.streak = known_.latest == made.how ? known_.streak + made.stands_for : 1;
  known_.latest = made.how;
  made.fetched_later = &known_.fetched_later;
  constexpr double remembered_calls = 256;
  if (taken.is_gpu() && ++known_.gpu_calls > remembered_calls) {
    known_.gpu_calls /= 2;
    known_.fetched_later = known_.fetched_later / 2;
  }
  return made;
}

lane lane_in_split(const offer& device, std::size_t size) {
  return {route::split, device.place, traffic_class(device.traffic, static_cast<double>(size))};
}

void learn(site& where, std::size_t size, const lane& how, double seconds) try {
  constexpr double shortest = 1e-9;
  size = std::max<std::size_t>(size, 1);
  history& past = history::of(where);
  const std::scoped_lock lock(past.mutex);
  bucket& known = past.at(size_class(size));
  known.size = static_cast<double>(size);
  known[how].timings.add(std::max(seconds, shortest) / known.size);
} catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the call has run, and must not fail now
}

void note_stalling_team(site& where, std::size_t size) {
  history& past = history::of(where);
  const std::scoped_lock lock(past.mutex);
  past.at(size_class(size)).team_stalls = true;
}

}  // namespace yoke::detail
