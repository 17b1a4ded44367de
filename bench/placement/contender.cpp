#include "contender.hpp"

#include <algorithm>
#include <map>
#include <utility>
#include <yoke/runtime.hpp>

#include "execute/planned.hpp"
#include "gpu.hpp"
#include "gpu_share.hpp"
#include "stopwatch.hpp"

namespace yoke::detail::placement {
namespace {

site& site_of(const test_case& timed) {
  static std::map<const kernel*, site*> found;
  site*& known = found[&timed.what];
  if (known == nullptr) {
    timed.what.run(yoke::cpu, *timed.on.all, 100, home::host);
    known = latest_site();
  }
  return *known;
}

}  // namespace

bool has_gpu() { return !default_gpus().empty() && gpu_usable(default_gpus().front()); }

std::vector<std::pair<const char*, yoke::policy>> forced_policies() {
  if (!has_gpu()) return {{"seq", yoke::seq}, {"cpu", yoke::cpu}};
  return {{"seq", yoke::seq}, {"cpu", yoke::cpu}, {"gpu", yoke::gpu}, {"split", yoke::split}};
}

double turn_length(double least) {
  const gpu_device* gpu = has_gpu() ? opened_gpu(default_gpus().front()) : nullptr;
  return gpu == nullptr ? least : std::max(least, 10 * gpu->round_trip());
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

contender::contender(const test_case& timed, const yoke::policy& where, const machine& known)
    : timed_(timed), where_(where), known_(known), site_(site_of(timed)) {}

void contender::resume() {
  if (timed_.at == home::vectors && on_gpu_)
    timed_.what.run(yoke::gpu, *timed_.on.all, timed_.size, timed_.at);
  if (timed_.at == home::vectors && !on_gpu_) timed_.on.bring_home();
  yoke::wait();
  assume_machine(known_);
  site_.learned = learned_;
  site_.alone_below = alone_below_;
  site_.together_at = together_at_;
}

void contender::suspend() {
  if (gpus_counted() && has_gpu() && opened_gpu(default_gpus().front()) != nullptr)
    collect_timings(default_gpus().front());
  learned_ = site_.learned.exchange(nullptr);
  alone_below_ = site_.alone_below.exchange(0);
  together_at_ = site_.together_at.exchange(0);
}

double contender::calls(int count) {
  const auto call = [&] {
    timed_.what.run(where_, *timed_.on.all, timed_.size, timed_.at);
    if (timed_.after_each == test_case::sequel::read) timed_.on.read_results();
    if (timed_.after_each == test_case::sequel::wait) yoke::wait();
  };
  double seconds = 0;
  const int each_time = timed_.what.reset != nullptr ? 1 : count;
  for (int done = 0; done < count; done += each_time) {
    if (timed_.what.reset != nullptr) {
      timed_.what.reset(*timed_.on.all, timed_.size, timed_.at, on_gpu_);
      yoke::wait();
    }
    const stopwatch watch;
    for (int k = 1; k < each_time; ++k) call();
    const std::uint64_t before = yoke::gpu_usage().calls;
    call();
    on_gpu_ = yoke::gpu_usage().calls != before;
    yoke::wait();
    seconds += watch.seconds();
  }
  const auto& buckets = history::of(site_).buckets;
  if (const auto known = buckets.find(size_class(timed_.size)); known != buckets.end()) {
    const lane& latest = known->second.latest;
    route_ = latest.place >= 0 ? "gpu" : route_names[static_cast<std::size_t>(latest.how)];
  }
  return seconds / count;
}

double contender::steady(double seconds, int least_calls) {
  // In steps, since the wait at the end of a few calls may be most of their time.
  double once = calls(1);
  for (int count = 1; once * count < seconds / 5 + turn_length(0) / 2 && count < 1000;) {
    count = static_cast<int>(std::clamp(seconds / 4 / once, 2.0 * count, 2000.0));
    once = calls(count);
  }
  return calls(static_cast<int>(std::clamp(seconds / once, static_cast<double>(least_calls), 20000.0)));
}

}  // namespace yoke::detail::placement
