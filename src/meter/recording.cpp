#include "meter/recording.hpp"

#include <algorithm>
#include <chrono>
#include <csignal>
#include <optional>

#include "yoke/error.hpp"

namespace yoke::detail {
namespace {

using namespace std::chrono_literals;

constexpr auto poll_period = 50ms;  // That of Grace's means, and far below the minutes in which RAPL wraps.
constexpr int polls_for_each_point = 2;

double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// Empty, with the tally failed, if the sensor refuses a few times running; a bus may be busy once.
std::optional<double> value_of(tally& sum) {
  const sensor& source = sum.source();
  for (int attempt = 1; sum.works(); ++attempt) {
    try {
      return source.counter ? source.counter() : source.power();
    } catch (const error& failure) {
      if (attempt == 4) sum.fail(failure.what());
      std::this_thread::sleep_for(1ms * attempt * attempt);
    }
  }
  return std::nullopt;
}

void start(tally& sum) {
  if (const auto value = value_of(sum)) sum.start(now(), *value);
}

void add(tally& sum) {
  if (const auto value = value_of(sum)) sum.add(now(), *value);
}

void ask_for_company(std::vector<tally>& tallies) {
  for (tally& sum : tallies) {
    if (sum.works() && sum.source().company) sum.remark(sum.source().company());
  }
}

/// Adds a sample to each counter just after it next moves, unless it stands still for three steps.
void await_steps(std::vector<tally*> waiting) {
  const double since = now();
  while (!waiting.empty()) {
    std::this_thread::sleep_for(1ms);
    std::erase_if(waiting, [&](tally* sum) {
      const double asked = now();  // First, or a pause after the reading would pass for standing still.
      const auto value = value_of(*sum);
      if (!value) return true;
      if (*value == sum->last()) return asked > since + 3 * sum->source().step;
      sum->add(now(), *value);
      return true;
    });
  }
}

bool needs_polling(const tally& sum) { return sum.source().range > 0 || !sum.source().counter; }

/// The program's signals should reach its own threads.
template <class F>
std::thread thread_without_signals(F work) {
  struct blocked {
    blocked() {
      sigset_t all;
      sigfillset(&all);
      pthread_sigmask(SIG_SETMASK, &all, &before);
    }
    ~blocked() { pthread_sigmask(SIG_SETMASK, &before, nullptr); }
    sigset_t before{};
  } const meanwhile;
  return std::thread(std::move(work));
}

}  // namespace

recording::recording(const std::vector<sensor>& sensors, meter_options options)
    : options_(options), tallies_(sensors.begin(), sensors.end()) {
  ask_for_company(tallies_);
  // Coarse counters are slow to read, so they come first here and last at the end.
  std::vector<tally*> coarse;
  for (tally& sum : tallies_) {
    if (!sum.coarse()) continue;
    start(sum);
    coarse.push_back(&sum);
  }
  if (options_.align) {
    await_steps(coarse);
    for (tally* sum : coarse) sum->moved() ? sum->start_at_last() : start(*sum);
  }

  const std::lock_guard until_started(mutex_);
  const auto is_polled = [&](const tally& sum) {
    return sum.works() && (options_.trace || needs_polling(sum));
  };
  if (std::ranges::any_of(tallies_, is_polled))
    poller_ = thread_without_signals([this] { poll_until_stopped(); });
  for (tally& sum : tallies_) {
    if (!sum.coarse()) start(sum);
  }
  start_ = now();
}

recording::~recording() {
  if (!poller_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  stop_asked_.notify_one();
  poller_.join();
}

void recording::poll_until_stopped() {
  std::unique_lock lock(mutex_);
  for (long count = 1; !stop_asked_.wait_for(lock, poll_period, [this] { return stopping_; }); ++count) {
    poll(options_.trace && count % polls_for_each_point == 0);
  }
}

void recording::poll(bool plot) {
  for (tally& sum : tallies_) {
    if (!sum.works() || !(plot || needs_polling(sum))) continue;
    const sensor& source = sum.source();
    try {
      // Differences of a coarse counter would beat against the polling.
      if (plot && sum.coarse() && source.power) {
        sum.plot(now() - start_, source.power());
        continue;
      }
      const double value = source.counter ? source.counter() : source.power();
      sum.add(now(), value);
      if (plot) sum.plot(now() - start_);
    } catch (const error&) {  // NOLINT(bugprone-empty-catch): a lasting failure shows at the region's end
    }
  }
}

measurement recording::read() {
  const std::lock_guard lock(mutex_);
  measurement result;
  result.seconds = now() - start_;
  std::vector<tally*> unfinished;
  for (const bool coarse : {false, true}) {
    for (tally& sum : tallies_) {
      if (sum.coarse() != coarse) continue;
      add(sum);
      if (sum.source().counter && sum.works() && (!sum.moved() || (coarse && options_.align))) {
        unfinished.push_back(&sum);
      }
    }
  }
  await_steps(unfinished);
  ask_for_company(tallies_);
  for (const tally& sum : tallies_) result.sensors.push_back(sum.reading(result.seconds));
  return result;
}

}  // namespace yoke::detail
