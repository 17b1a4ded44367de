#include "execute/offers.hpp"

#include <algorithm>
#include <atomic>

#include "execute/operands.hpp"
#include "execute/run.hpp"
#include "gpu_share.hpp"
#include "system/host.hpp"
#include "system/settings.hpp"

namespace yoke::detail {
namespace {

constexpr double cold_start = 0.35;
constexpr double warm_start = 0.02;  // The program has started CUDA itself.
constexpr double launch_time = 3e-6;
constexpr double wait_time = 6e-6;
constexpr double copy_latency = 10e-6;
constexpr double guessed_link_rate = 25e9;

/// What calls have lost so far because no GPU was running.
std::atomic<double> start_regret{0};

double start_time(int place) {
  // Asking the driver is not free, so it is asked only when the answer could matter, and each time the regret
  // doubles.
  static std::atomic<double> next_look{warm_start};
  static std::atomic<bool> warm{false};
  const double regret = start_regret.load(std::memory_order_relaxed);
  if (regret >= next_look.load(std::memory_order_relaxed)) {
    next_look = 2 * regret;
    warm = already_running(std::max(place, 0));
  }
  return std::max((warm ? warm_start : cold_start) - regret, 0.0);
}

double link_time(int gpu, double bytes, bool up) {
  if (bytes == 0) return 0;
  const gpu_device* device = gpu < 0 ? nullptr : opened_gpu(gpu);
  return copy_latency + bytes / (device == nullptr ? guessed_link_rate
                                 : up              ? device->upload_rate()
                                                   : device->download_rate());
}

/// The time to make a vector's operand current in `place`.
double move_time(const operand& each, int place) {
  if (each.where.owner == nullptr || !each.needs_contents()) return 0;
  const auto bytes = static_cast<double>(each.where.owner->bytes_to_move(place, range_of(each)));
  if (bytes == 0) return 0;
  return place == host_place ? link_time(each.where.owner->gpu_with(range_of(each)), bytes, false)
                             : link_time(place, bytes, true);
}

bool on_a_gpu(const operand& each) { return each.where.on_gpu && each.bytes() != 0; }

}  // namespace

demand demand_of(const job& work) {
  constexpr std::size_t least_streamed_bytes = std::size_t{8} << 20;
  static const int cores = usable_cores();
  const bool one_thread = work.where.where == policy::kind::seq;
  demand asked{work.size.cost_follows, 0, work.size.work, one_thread ? 1 : threads_at_hand(), cores, false};
  for (const operand& each : work.operands) {
    // Of a large array that is only looked into, a call touches about a cache line for each index.
    asked.bytes +=
        static_cast<double>(std::min(each.bytes(), each.use.per_index != 0 ? each.bytes() : 64 * asked.size));
    if (one_thread || each.needs_contents() || each.bytes() < least_streamed_bytes) continue;
    asked.may_stream = std::none_of(work.operands.begin(), work.operands.end(), [&](const operand& other) {
      return &other != &each && other.where.owner == each.where.owner && other.where.at == each.where.at;
    });
  }
  asked.bytes = std::max(asked.bytes, static_cast<double>(asked.size));
  return asked;
}

offers::offers(const job& work) : work_(work) {
  const settings& wanted = current_settings();
  const bool gpu_may_run = work.where.where == policy::kind::fastest && work.on_gpu != nullptr &&
                           !exiting() && (wanted.every_gpu || !wanted.gpus.empty());
  if (gpu_may_run) {
    if (gpus_counted() || !wanted.use_cpu ||
        std::any_of(work.operands.begin(), work.operands.end(), on_a_gpu)) {
      add_gpus();
    } else {
      add(unknown_gpu);
    }
  }
  if (wanted.use_cpu || count_ == 0) add(host_place);
}

void offers::add_gpus() {
  for (const int place : default_gpus()) {
    if (gpu_usable(place) && count_ + 1 < most) add(place);
  }
}

void offers::add(int place) {
  offer& made = offers_[count_++] = {.place = place, .is_gpu = place != host_place};
  double streamed_up = 0;
  double streamed_down = 0;
  for (const operand& each : work_.operands) {
    if (each.where.owner != nullptr || each.bytes() == 0) continue;
    const int home = each.home;
    if (home == place) continue;
    const binding how = home == host_place ? binding_of(work_, each) : binding::resident;
    if (how == binding::mailed) continue;
    const double in = each.needs_contents() ? static_cast<double>(each.bytes()) : 0;
    const double out =
        each.written() ? static_cast<double>(each.bytes()) / (each.use.mode == access::append ? 2 : 1) : 0;
    made.staged = made.is_gpu;
    if (how == binding::streamed) {
      streamed_up += in;
      streamed_down += out;
      continue;
    }
    if (home != host_place) made.each_time += link_time(home, in, false) + link_time(home, out, true);
    if (made.is_gpu) made.each_time += link_time(place, in, true) + link_time(place, out, false);
  }
  made.once = moving_time(place);
  if (!made.is_gpu) return;
  made.each_time += std::max(link_time(place, streamed_up, true), link_time(place, streamed_down, false)) +
                    launch_time + (waits_for_gpu(work_) ? wait_time : 0);
  // Data in the user's device memory shows that CUDA is running, and should stay there.
  if ((place == unknown_gpu || opened_gpu(place) == nullptr) &&
      std::none_of(work_.operands.begin(), work_.operands.end(), on_a_gpu)) {
    made.once += start_time(place);
  }
}

double offers::moving_time(int place) const {
  constexpr double never_free = 1e-9;  // So that nothing is moved only to time a route again.
  double seconds = 0;
  for (const operand& each : work_.operands) {
    const double move = move_time(each, place);
    if (move != 0)
      seconds += std::max(move - each.where.owner->regret.load(std::memory_order_relaxed), never_free);
  }
  return seconds;
}

void offers::drop(const offer& refused) {
  const int place = refused.place;
  count_ =
      static_cast<std::size_t>(std::remove_if(offers_.data(), offers_.data() + count_,
                                              [place](const offer& each) { return each.place == place; }) -
                               offers_.data());
  if (place == unknown_gpu) add_gpus();
  if (count_ == 0) add(host_place);
}

void offers::settle(const offer& taken) {
  const offer* rival = nullptr;
  for (const offer& each : all()) {
    if (&each != &taken && (rival == nullptr || each.steady < rival->steady)) rival = &each;
  }
  if (rival == nullptr || rival->once == 0) return;
  const double lost = taken.steady - rival->steady;
  const double net_move = moving_time(rival->place);
  if (lost > net_move && rival->is_gpu &&
      (rival->place == unknown_gpu || opened_gpu(rival->place) == nullptr)) {
    start_regret += lost - net_move;
  }
  double whole_move = 0;
  for (const operand& each : work_.operands) whole_move += move_time(each, rival->place);
  for (const operand& each : work_.operands) {
    const double move = move_time(each, rival->place);
    if (move == 0) continue;
    std::atomic<double>& regret = each.where.owner->regret;
    regret.store(std::clamp(regret.load(std::memory_order_relaxed) + lost * move / whole_move, 0.0, move),
                 std::memory_order_relaxed);
  }
}

}  // namespace yoke::detail
