#include "yoke/meter.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "meter/recording.hpp"
#include "yoke/error.hpp"
#include "yoke/runtime.hpp"

namespace yoke {
namespace {

template <class Predicate>
std::optional<double> total(const std::vector<energy_reading>& sensors, const Predicate& wanted) {
  std::optional<double> sum;
  for (const energy_reading& each : sensors) {
    if (each.in_total && each.joules && wanted(each)) sum = sum.value_or(0) + *each.joules;
  }
  return sum;
}

void require_duration(const char* call, double seconds) {
  constexpr double day = 86400;
  if (std::isnan(seconds) || seconds < 0 || seconds > day) {
    throw error(std::string(call) + ": the seconds must be from 0 to 86400");
  }
}

}  // namespace

std::optional<double> measurement::joules() const {
  return total(sensors, [](const energy_reading&) { return true; });
}

std::optional<double> measurement::joules(energy_domain domain) const {
  return total(sensors, [&](const energy_reading& each) { return each.domain == domain; });
}

const energy_reading* measurement::find(std::string_view id) const {
  const auto found = std::ranges::find(sensors, id, &energy_reading::id);
  return found == sensors.end() ? nullptr : &*found;
}

measurement measurement::above(const measurement& idle) const {
  measurement result = *this;
  for (energy_reading& each : result.sensors) {
    if (!each.joules || !each.watts) continue;
    const energy_reading* base = idle.find(each.id);
    if (base == nullptr || !base->watts) {
      each.joules = each.watts = std::nullopt;
      each.problem = "its idle power is unknown" + (base == nullptr ? "" : ": " + base->problem);
      each.trace.clear();
      continue;
    }
    const double watts = *base->watts;
    *each.joules -= watts * seconds;
    *each.watts -= watts;
    for (power_sample& sample : each.trace) sample.watts -= watts;
  }
  return result;
}

struct meter::state {
  std::unique_ptr<detail::recording> running;
  measurement result;
};

meter::meter(meter_options options) : state_(std::make_unique<state>()) {
  wait();
  state_->running = std::make_unique<detail::recording>(detail::machine_sensors(), options);
}

meter::meter(meter&&) noexcept = default;
meter& meter::operator=(meter&&) noexcept = default;
meter::~meter() = default;

measurement meter::read() {
  if (!state_) throw error("yoke::meter: it has been moved from");
  if (!state_->running) return state_->result;
  wait();
  return state_->running->read();
}

measurement meter::stop() {
  measurement result = read();
  state_->running.reset();
  state_->result = result;
  return result;
}

measurement meter::idle(double seconds) {
  require_duration("yoke::meter::idle", seconds);
  meter resting({.align = true});
  if (std::ranges::any_of(detail::machine_sensors(), &detail::sensor::works)) {
    // A little short, so that a GPU's step that ends on time is the last.
    std::this_thread::sleep_for(std::chrono::duration<double>(seconds - std::min(0.02, seconds / 2)));
  }
  return resting.stop();
}

measurement meter::repeat(const std::function<void()>& region, double seconds) {
  require_duration("yoke::meter::repeat", seconds);
  meter all({.align = true});
  const auto start = std::chrono::steady_clock::now();
  double calls = 0;
  // In batches, since queued calls return long before they end.
  for (long batch = 1; batch > 0;) {
    for (long i = 0; i < batch; ++i) region();
    wait();
    calls += static_cast<double>(batch);
    const double spent = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    batch = spent >= seconds ? 0 : std::lround(std::ceil(calls * std::min(1.0, seconds / spent - 1)));
  }
  measurement mean = all.stop();
  mean.seconds /= calls;
  for (energy_reading& each : mean.sensors) {
    if (each.joules) *each.joules /= calls;
    each.uncertainty /= calls;
  }
  return mean;
}

}  // namespace yoke
