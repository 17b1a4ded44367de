#include "execute/planned.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <cstdio>
#include <utility>

#include "execute/first_pieces.hpp"
#include "execute/offers.hpp"
#include "execute/operands.hpp"
#include "execute/reasons.hpp"
#include "execute/run.hpp"
#include "execute/trial.hpp"
#include "gpu.hpp"
#include "plan/shortcut.hpp"
#include "system/settings.hpp"

namespace yoke::detail {
namespace {

thread_local site* latest = nullptr;

/// How often a thread's calls are followed by a wait, which takes a queued one a round trip.
class wait_habit {
 public:
  void note_wait() { ++waits_; }
  void note_calls(double count) {
    constexpr double memory = 5;
    part_ += (std::min(std::exchange(waits_, 0), count) - count * part_) / (count + memory);
  }
  [[nodiscard]] double part() const { return part_; }

 private:
  double waits_ = 0;
  double part_ = 0;
};
thread_local wait_habit habit;

void tell(account* told, route how, int place, const outcome& done) {
  if (told == nullptr) return;
  told->how = how;
  told->moving = done.moving;
  told->uploaded = done.uploaded;
  told->downloaded = done.downloaded;
  if (how == route::split) return;
  const double seconds = place == host_place ? done.seconds : done.seconds - done.moving;
  told->parts = {{place_name(place), 1, done.moving, seconds}};
}

outcome run_told_on_gpu(const job& work, int place, bool timed, account* told) {
  const bool queued = !waits_for_gpu(work);
  timed |= told != nullptr && queued;
  if (timed && opened_gpu(place) != nullptr) collect_timings(place);
  outcome done = run_on_gpu(work, place, timed);
  note_queued(place, queued && !done.streamed);
  if (told == nullptr) return done;
  // Host arrays that go whole are part of each call's cost.
  const bool staged = done.streamed || crossing_of(work, place).staged();
  tell(told, staged ? route::gpu_staged : route::gpu, place, done);
  told->queued = queued && !done.streamed;
  if (staged) told->moving = 0;
  return done;
}

/// Whether a call on GPU `place` would move nothing but a small result.
bool all_there(const job& work, int place) {
  return work.on_gpu != nullptr && !exiting() && std::ranges::all_of(work.operands, [&](const operand& each) {
           if (each.where.owner == nullptr)
             return in_host_memory(each) && binding_of(work, each) == binding::mailed;
           return !each.needs_contents() || each.where.owner->bytes_to_move(place, range_of(each)) == 0;
         });
}

class planned_call {
 public:
  planned_call(const job& work, account* told)
      : work_(work), told_(told), asked_(demand_of(work)), known_(find_machine()), from_(work, known_) {
    asked_.model = &known_.cpu();
    asked_.waited = habit.part();
    if (work.where.where == policy::kind::least_energy) weigh_by_energy();
  }

  std::size_t run() {
    std::string refusals;
    for (;;) {
      try {
        choose();
      } catch (const std::bad_alloc&) {
        // This may be the last step of an algorithm that has moved elements aside.
        team alone;
        return run_on_cpu(work_, alone).appended;
      }
      habit.note_calls(plan_.taken->is_gpu() ? 1 : plan_.stands_for);
      if (should_sample()) return sampled().appended;
      const offer& taken = *plan_.taken;
      from_.settle(plan_);
      try {
        const outcome done = taken.is_gpu() ? on_gpu() : taken.place == host_place ? on_cpu() : on_several();
        from_.charge_makers(plan_, done.moving);
        note_time_spent(std::max(done.seconds, taken.is_gpu() ? plan_.seconds : 0));
        if (told_ != nullptr) explain(refusals);
        return done.appended;
      } catch (const gpu_refusal& refusal) {
        if (!taken.is_gpu()) throw;
        // Counted as a slow run, so that a full GPU is not asked at every call.
        learn(*work_.timings, asked_.size, plan_.how, 2 * plan_.core_time + plan_.seconds + cold_start);
        refusals += place_name(taken.place) + ": " + refusal.what() + "; ";
        from_.drop(taken);
      }
    }
  }

 private:
  static constexpr double cold_start = 10e-3;

  const machine& find_machine() const {
    constexpr double quickest_rate = 20e9;
    // So many indices may well be heavy, which only an earlier run can tell.
    constexpr std::size_t many = 200'000;
    const bool must_know = asked_.size >= many || work_.where.where == policy::kind::least_energy;
    return machine_for(*work_.timings, must_know ? 1 : asked_.call.bytes * asked_.call.work / quickest_rate);
  }

  bool lacks_census() { return from_.all().front().place == offers::unknown_gpu; }

  void choose() {
    plan_ = from_.choose(asked_);
    if (plan_.taken->place == host_place || !lacks_census()) return;
    // The real GPUs take the place of the unknown one, and the choice is made again.
    from_.drop(from_.all().front());
    if (asked_.power != nullptr) weigh_by_energy();
    plan_ = from_.choose(asked_);
  }

  bool should_sample() {
    return !plan_.core_known && plan_.taken->place == host_place && plan_.taken->move == 0 &&
           from_.all().size() > 1 && !current_settings().check && first_pieces::suit(work_, asked_.threads);
  }

  outcome sampled() {
    const route team = asked_.threads > 1 ? route::together : route::alone;
    const route planned = plan_.how.how;
    first_pieces pieces(work_, options());
    const std::optional<double> whole = pieces.sample();
    int place = host_place;
    if (whole) {
      learn(*work_.timings, asked_.size, {team}, *whole);
      choose();
      const auto total = [](const offer& each) {
        return each.place == lane::several ? INFINITY : each.hoped + each.start + each.move;
      };
      plan_.taken = &*std::ranges::min_element(from_.all(), {}, total);
      place = plan_.taken->place == offers::unknown_gpu ? host_place : plan_.taken->place;
    }
    if (place == host_place) from_.settle(plan_);
    const outcome done = pieces.finish(place);
    // A probe may have called the team in or not, so only a time that is too long for one core says which.
    const route how = whole || (planned == route::alone && done.seconds > 100e-6) ? team : planned;
    if (!whole) learn(*work_.timings, asked_.size, {how}, done.seconds);
    note_time_spent(done.seconds);
    if (told_ == nullptr) return done;
    tell(told_, how, host_place, done);
    if (const double share = pieces.cpu_share(); share != 1) {
      told_->how = route::split;
      told_->parts = {{place_name(host_place), share, 0, *whole * share},
                      {place_name(place), 1 - share, *whole * share, done.seconds - *whole * share}};
    }
    explain("");
    return done;
  }

  void weigh_by_energy() {
    // There may be no GPU at all.
    if (known_.power().knows_cpu() && !known_.power().knows_gpu() && lacks_census()) {
      asked_.power = &known_.power();
      return;
    }
    const char* const missing = why_by_time(known_.power(), from_.all());
    asked_.power = missing == nullptr ? &known_.power() : nullptr;
    static std::atomic<bool> said{false};
    if (missing != nullptr && !said.exchange(true))
      std::fprintf(stderr, "yoke::least_energy can only choose by time: %s\n", missing);
  }

  [[nodiscard]] team_options options() const {
    return team_for(plan_.how.how, asked_.size, asked_.threads, plan_.core_known ? plan_.core_time : 0);
  }

  /// Whether a call's time could be mostly a wait for cores that another job has.
  [[nodiscard]] bool team_stalls(double seconds) const {
    constexpr double shortest_stall = 500e-6;
    constexpr double longest_stall = 50e-3;
    if (seconds < shortest_stall || seconds > longest_stall ||
        asked_.model->least_core_time(asked_.call) > seconds)
      return false;
    const stopwatch watch;
    team({.threads = asked_.threads})
        .run(static_cast<std::size_t>(asked_.threads), team::order::any, [](std::size_t, int) {});
    return watch.seconds() > seconds / 2;
  }

  outcome on_cpu() {
    team workers(options());
    const bool probe = workers.probe;
    const outcome done = run_on_cpu(work_, workers);
    const route how = probe && workers.shared_work() ? route::together : plan_.how.how;
    learn(*work_.timings, asked_.size, {how}, done.seconds);
    if (how == route::together && plan_.trial && team_stalls(done.seconds))
      note_stalling_team(*work_.timings, asked_.size);
    const settings& wanted = current_settings();
    std::array<void*, max_operands> pointers;
    if (wanted.use_cpu && !wanted.check && !every_call_shows() && !splits_always() &&
        ready_on_host(work_.operands, pointers.data()))
      allow_shortcut(*work_.timings, asked_, plan_, from_.all(), done.seconds);
    tell(told_, how, host_place, done);
    return done;
  }

  outcome on_gpu() {
    const offer& taken = *plan_.taken;
    const bool by_clock = plan_.how.how == route::gpu_staged;
    const outcome done = run_told_on_gpu(work_, taken.place, plan_.wants_timing && !by_clock, told_);
    // `moving` has both vectors, which move once, and host arrays that go whole each time.
    const double vectors = taken.traffic.in_turn == 0 ? done.moving : std::min(done.moving, taken.whole_move);
    if (by_clock || done.streamed)
      learn(*work_.timings, asked_.size, plan_.how, done.seconds - (done.streamed ? 0 : vectors));
    // Asking a far GPU costs more than a short call's time is worth.
    if (plan_.trial && !by_clock && taken.link.round_trip < std::max(plan_.seconds, 100e-6))
      history::of(*work_.timings).trial_on = taken.place;
    disallow_shortcut(*work_.timings, asked_.size);
    if (told_ == nullptr && !done.streamed)
      allow_gpu_shortcut(*work_.timings, asked_, plan_, from_.all(), work_.where.where, done.seconds);
    return done;
  }

  outcome on_several() {
    const std::span<share> shares = from_.shares();
    const outcome done = run_split(work_, shares, options());
    learn(*work_.timings, asked_.size, plan_.how, done.seconds);
    tell(told_, route::split, lane::several, done);
    for (std::size_t k = 0; k < shares.size(); ++k) {
      const share& each = shares[k];
      if (each.implied_alone > 0)
        learn(*work_.timings, asked_.size, lane_in_split(from_.all()[k], asked_.size), each.implied_alone);
      if (told_ == nullptr || each.indices == 0) continue;
      told_->parts.push_back({place_name(each.place),
                              static_cast<double>(each.indices) / static_cast<double>(work_.size.n),
                              each.began, each.seconds});
    }
    return done;
  }

  void explain(const std::string& refusals) {
    told_->predicted = plan_.seconds;
    told_->why = refusals + why_passed_over(work_, asked_, plan_, from_.all());
    if (told_->why.ends_with("; ")) told_->why.resize(told_->why.size() - 2);
  }

  const job& work_;
  account* told_;
  demand asked_;
  const machine& known_;
  offers from_;
  choice plan_;
};

}  // namespace

std::size_t run_planned(const job& work, account* told) {
  latest = work.timings;
  const int place = take_gpu_shortcut(*work.timings, work.size.cost_follows, work.where.where, habit.part());
  try {
    if (place != host_place && all_there(work, place)) {
      for (const operand& each : work.operands) {
        if (each.where.owner != nullptr) each.where.owner->maker.store(nullptr, std::memory_order_relaxed);
      }
      return run_unplanned(work, place, told);
    }
  } catch (const gpu_refusal&) {  // NOLINT(bugprone-empty-catch): the planner passes it over
  }
  std::atomic<int>& owing = history::of(*work.timings).trial_on;
  if (const int gpu = owing.load(std::memory_order_relaxed); gpu != host_place) {
    owing = host_place;
    if (gpu_usable(gpu)) collect_timings(gpu);
  }
  return planned_call(work, told).run();
}

std::size_t run_unplanned(const job& work, int place, account* told) {
  habit.note_calls(1);
  return run_told_on_gpu(work, place, false, told).appended;
}

void collect_timings(int place) {
  for (const gpu_timing& timing : opened_gpu(place)->take_timings()) {
    constexpr double timers_own = 3e-6;
    learn(*timing.where, timing.size, {route::gpu, place},
          std::max(timing.seconds - timers_own, timing.seconds / 2));
    report_kernels(timing.where, timing.seconds);
  }
}

void note_wait() { habit.note_wait(); }

site* latest_site() { return latest; }

}  // namespace yoke::detail
