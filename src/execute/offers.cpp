#include "execute/offers.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <memory>
#include <utility>

#include "execute/operands.hpp"
#include "execute/run.hpp"
#include "execute/startup.hpp"
#include "gpu_share.hpp"
#include "system/settings.hpp"

namespace yoke::detail {
namespace {

static_assert(lane::host == host_place);

struct gpu_state {
  struct match {
    const machine* on;
    std::string name;
    machine::gpu_model found;
  };
  std::atomic<const match*> model{nullptr};
  std::atomic<bool> queued{false};
};
std::array<gpu_state, 64> gpu_states;

gpu_state& state_of(int place) { return gpu_states[static_cast<std::size_t>(place) % gpu_states.size()]; }

bool is_running(int place) { return place >= 0 && opened_gpu(place) != nullptr; }

machine::gpu_model model_of(const machine& known, int place) {
  if (!is_running(place)) return known.likely_gpu();
  const gpu_state::match* matched = state_of(place).model.load(std::memory_order_acquire);
  if (matched != nullptr && matched->on == &known) return matched->found;
  const gpu_device& device = *opened_gpu(place);
  const std::string name = matched != nullptr ? matched->name : describe_gpu(place).name;
  matched = new gpu_state::match{
      &known, name, known.gpu(name, {device.upload_rate(), device.download_rate(), device.round_trip()})};
  state_of(place).model = matched;
  return matched->found;
}

bool on_a_gpu(const operand& each) { return each.home != host_place; }

double bytes_in(const operand& each) { return each.needs_contents() ? static_cast<double>(each.bytes()) : 0; }
double bytes_out(const operand& each) {
  return each.written() ? static_cast<double>(each.bytes()) / (each.use.mode == access::append ? 2 : 1) : 0;
}

/// Of the time to fetch every vector that the job writes, the part for those that have been fetched.
double part_fetched(const job& work) {
  constexpr double bytes_in_a_round_trip = 5e5;
  double all = 0;
  double fetched = 0;
  for (const operand& each : work.operands) {
    if (each.where.owner == nullptr || !each.written()) continue;
    const double cost = bytes_out(each) + bytes_in_a_round_trip;
    all += cost;
    if (each.where.owner->gpu_with(range_of(each)) != host_place &&
        each.where.owner->bytes_to_move(host_place, range_of(each)) == 0)
      fetched += cost;
  }
  return fetched == 0 ? 0 : fetched / all;
}

}  // namespace

demand demand_of(const job& work) {
  constexpr std::size_t least_streamed_bytes = std::size_t{8} << 20;
  const bool one_thread = work.where.where == policy::kind::seq;
  const std::size_t size = std::max<std::size_t>(work.size.cost_follows, 1);
  demand asked{{work.from.name, static_cast<double>(size), 0, work.size.work},
               size,
               one_thread ? 1 : threads_at_hand()};
  for (const operand& each : work.operands) {
    // Of a large array that is only looked into, a call touches about a cache line for each index.
    asked.call.bytes +=
        static_cast<double>(std::min(each.bytes(), each.use.per_index != 0 ? each.bytes() : 64 * size));
    if (one_thread || each.needs_contents() || each.bytes() < least_streamed_bytes) continue;
    asked.may_stream = std::none_of(work.operands.begin(), work.operands.end(), [&](const operand& other) {
      return &other != &each && other.where.owner == each.where.owner && other.where.at == each.where.at;
    });
  }
  asked.call.bytes = std::max(asked.call.bytes, asked.call.size);
  asked.results_fetched = part_fetched(work);
  return asked;
}

crossing crossing_of(const job& work, int place) {
  crossing traffic{.waits = waits_for_gpu(work)};
  for (const operand& each : work.operands) {
    if (each.where.owner != nullptr || each.bytes() == 0 || each.home == place) continue;
    const binding how = each.home == host_place ? binding_of(work, each) : binding::resident;
    if (how == binding::mailed) continue;
    traffic.up += bytes_in(each);
    traffic.down += bytes_out(each);
    if (how == binding::resident || work.size.grain == 0) traffic.in_turn += bytes_in(each) + bytes_out(each);
  }
  return traffic;
}

void note_queued(int place, bool queued) { state_of(place).queued.store(queued, std::memory_order_relaxed); }

offers::offers(const job& work, const machine& known) : work_(work), known_(known) {
  const settings& wanted = current_settings();
  const bool gpu_may_run = is_open(work.where) && work.on_gpu != nullptr && !exiting() &&
                           (wanted.every_gpu || !wanted.gpus.empty());
  if (gpu_may_run) {
    if (gpus_counted() || !wanted.use_cpu || work.where.where == policy::kind::split ||
        std::ranges::any_of(work.operands, on_a_gpu)) {
      add_gpus();
    } else {
      add(unknown_gpu);
    }
  }
  if (wanted.use_cpu || count_ == 0) add(host_place);
}

void offers::add_gpus() {
  for (const int place : default_gpus()) {
    try {
      if (work_.where.where == policy::kind::split && gpu_usable(place)) open_gpu(place);
    } catch (const gpu_refusal&) {  // NOLINT(bugprone-empty-catch): it is now unusable
    }
    if (gpu_usable(place) && count_ < most_gpus) add(place);
  }
}

double offers::link_time(int gpu, double bytes, bool up) const {
  if (bytes == 0) return 0;
  const machine::gpu_model device = model_of(known_, gpu);
  return device.model->move_time(bytes, up, device.link);
}

double offers::move_time(const operand& each, int place) const {
  if (each.where.owner == nullptr || !each.needs_contents()) return 0;
  const auto bytes = static_cast<double>(each.where.owner->bytes_to_move(place, range_of(each)));
  if (bytes == 0) return 0;
  return place == host_place ? link_time(each.where.owner->gpu_with(range_of(each)), bytes, false)
                             : link_time(place, bytes, true);
}

void offers::add(int place) {
  constexpr double never_free = 1e-9;
  offer& made = *std::construct_at(offers_ + count_++, offer{.place = place});
  for (const operand& each : work_.operands) {
    if (on_a_gpu(each) && each.home != place)
      made.extra += link_time(each.home, bytes_in(each), false) + link_time(each.home, bytes_out(each), true);
    if (each.where.owner == nullptr) continue;
    if (made.is_gpu()) made.fetch_back += link_time(place, bytes_out(each), false);
    if (const double move = move_time(each, place); move != 0) {
      made.whole_move += move;
      made.move += std::max(move - each.where.owner->regret.load(std::memory_order_relaxed), never_free);
    }
  }
  if (!made.is_gpu()) return;
  const machine::gpu_model device = model_of(known_, place);
  made.model = device.model;
  made.link = device.link;
  made.traffic = crossing_of(work_, place);
  made.behind_queue = place >= 0 && state_of(place).queued.load(std::memory_order_relaxed);
  // Data in the user's device memory shows that CUDA is running, and should stay there.
  if (!is_running(place) && std::ranges::none_of(work_.operands, on_a_gpu)) made.start = start_cost(known_);
}

void offers::add_split(planner& plan, const demand& asked) {
  constexpr double shortest_split = 100e-6;
  const bool asked_for = work_.where.where == policy::kind::split;
  const double best_alone = std::ranges::min(all(), {}, &offer::seconds).seconds;
  // Under `split` it is tried whatever the forecast, until it has been timed.
  const bool must_try = asked_for && (!plan.knows_split() || splits_always());
  if (count_ < 2 || (!must_try && best_alone < shortest_split) || (!asked_for && asked.threads == 1)) return;
  double fresh = 0;
  double& forecast = asked_for ? fresh : plan.split_forecast(all());
  if (forecast > best_alone || why_not_split(work_) != nullptr) return;
  offer made{.place = lane::several};
  double scattering = 0;
  share* next = shares_;
  for (const offer& each : all()) {
    const auto [seconds, measured] = plan.time_in_split(each);
    std::construct_at(next++, share{.place = each.place, .seconds_alone = seconds, .measured = measured});
    made.start = std::max(made.start, each.start);
    scattering += each.whole_move + each.fetch_back;
    if (each.is_gpu()) made.link = each.link;
    made.busy = std::max(made.busy, each.busy);
    made.fetch_back = std::max(made.fetch_back, each.fetch_back / 2);
  }
  if (forecast == 0) forecast = split_seconds(work_, {shares_, count_}, asked.threads);
  if (std::isinf(forecast)) return;  // One device would get it all, which is that device's own route.
  made.extra = forecast;
  if (must_try) {
    made.extra = std::min(made.extra, best_alone);
  } else if (asked_for ? made.extra > best_alone : made.extra + scattering > 0.95 * best_alone) {
    // A split leaves vectors in parts, so it must pay even if other calls gather them each time.
    return;
  }
  plan.price(*std::construct_at(offers_ + count_++, made));
}

choice offers::choose(const demand& asked) {
  if (offers_[count_ - 1].place == lane::several) --count_;
  planner plan(*work_.timings, asked);
  for (offer& each : all()) plan.price(each);
  add_split(plan, asked);
  const offer& last = offers_[count_ - 1];
  const bool must_split = work_.where.where == policy::kind::split && last.place == lane::several &&
                          (!last.measured || splits_always());
  return must_split ? plan.take(last) : plan.choose(all());
}

void offers::drop(const offer& refused) {
  const int place = refused.place;
  const auto gone = std::ranges::remove_if(
      all(), [place](const offer& each) { return each.place == place || each.place == lane::several; });
  count_ -= gone.size();
  if (place == unknown_gpu) add_gpus();
  if (count_ == 0) add(host_place);
}

void offers::settle(const choice& made) {
  const offer& taken = *made.taken;
  const double cost = taken.sure_cost();
  const offer* rival = nullptr;
  const offer* unstarted = nullptr;
  for (const offer& each : all()) {
    if (&each == &taken) continue;
    if (each.start != 0 &&
        (unstarted == nullptr || each.cost + each.move < unstarted->cost + unstarted->move))
      unstarted = &each;
    if (each.place != lane::several && (rival == nullptr || each.hoped < rival->hoped)) rival = &each;
  }
  if (unstarted != nullptr) {
    note_start_regret(known_, unstarted->place,
                      std::max(cost - unstarted->cost - unstarted->move, 0.0) + made.earlier_gain);
  }
  if (rival == nullptr || rival->move == 0) return;
  const double lost = cost - rival->hoped;
  for (const operand& each : work_.operands) {
    const double move = move_time(each, rival->place);
    if (move == 0) continue;
    std::atomic<double>& regret = each.where.owner->regret;
    const double added = (lost > 0 ? made.eagerness : 1) * lost * move / rival->whole_move;
    regret.store(std::clamp(regret.load(std::memory_order_relaxed) + added, 0.0, move),
                 std::memory_order_relaxed);
  }
}

void offers::charge_makers(const choice& made, double moving) const {
  const offer& taken = *made.taken;
  const bool stranded = taken.is_gpu() && std::any_of(offers_, offers_ + count_, [&](const offer& each) {
                          return each.place == host_place && each.cost < taken.cost;
                        });
  const std::atomic<double>* charged = nullptr;
  for (const operand& each : work_.operands) {
    buffer* const vector = each.where.owner;
    if (vector == nullptr) continue;
    if (!each.needs_contents() && taken.is_gpu()) {
      vector->maker.store(made.fetched_later, std::memory_order_release);
      continue;
    }
    std::atomic<double>* const maker = vector->maker.load(std::memory_order_acquire);
    if (maker == nullptr || stranded) continue;
    vector->maker.store(nullptr, std::memory_order_relaxed);
    if (!each.needs_contents() || taken.place != host_place || taken.whole_move == 0) continue;
    // A call that moves its own earlier results has chosen to, which says nothing of their readers.
    if (maker == made.fetched_later || std::exchange(charged, maker) == maker) continue;
    // A fetch into new pages takes longer than the link does, but so does the maker's own work on the CPU.
    constexpr double slowest = 4;
    // One fetch may be a check of the first result, and must not keep the maker off the GPU.
    constexpr double first_fetch = 1e-3;
    *maker += *maker == 0 ? first_fetch : std::clamp(moving / taken.whole_move, 1.0, slowest);
  }
}

}  // namespace yoke::detail
