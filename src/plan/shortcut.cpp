#include "plan/shortcut.hpp"

#include <algorithm>

namespace yoke::detail {
namespace {

void note_skipping(site& where, std::size_t size, int one_in) {
  history& past = history::of(where);
  const std::scoped_lock lock(past.mutex);
  past.at(size_class(size)).stands_for = static_cast<unsigned>(one_in);
}

/// While another device is better but for a one-off cost, each call must count towards that.
bool is_best(const choice& made, std::span<const offer> offers) {
  return std::ranges::none_of(offers, [&](const offer& each) {
    return &each != made.taken && each.hoped < made.taken->cost && each.cost < 1.2 * made.taken->cost;
  });
}

}  // namespace

void allow_shortcut(site& where, const demand& asked, const choice& made, std::span<const offer> offers,
                    double seconds) {
  // Beyond this, planning is too small a part of a call to matter.
  constexpr double longest = 40e-6;
  const route taken = made.how.how;
  // With one thread at hand, a call has not been compared with a team.
  const bool compared = asked.threads > 1 || made.seconds < asked.model->constants().fork ||
                        asked.model->constants().speedup <= 1;
  const bool settled = !made.trial && (!made.shaky || taken == route::alone) && is_best(made, offers) &&
                       compared && std::max(seconds, made.seconds) < longest;

  if (!settled || taken != route::alone) disallow_shortcut(where, asked.size);
  if (settled) note_skipping(where, asked.size, taken == route::alone ? 64 : 8);
  if (settled && taken == route::together) where.together_at.store(asked.size, std::memory_order_release);
  if (!settled || taken != route::alone) return;
  const double headroom = std::clamp(asked.model->constants().fork / 2 / made.seconds, 1.0, 8.0);
  const std::size_t limit = static_cast<std::size_t>(static_cast<double>(asked.size) * headroom) + 1;
  if (limit > where.alone_below.load(std::memory_order_relaxed))
    where.alone_below.store(limit, std::memory_order_release);
}

void disallow_shortcut(site& where, std::size_t size) {
  if (size < where.alone_below.load(std::memory_order_relaxed))
    where.alone_below.store(size / 2, std::memory_order_release);
  if (size == where.together_at.load(std::memory_order_relaxed))
    where.together_at.store(0, std::memory_order_release);
}

void allow_gpu_shortcut(site& where, const demand& asked, const choice& made, std::span<const offer> offers,
                        policy::kind under, double seconds) {
  constexpr double longest = 200e-6;
  constexpr int one_in_when_waiting = 8;
  const offer& gpu = *made.taken;
  if (made.trial || made.shaky || gpu.traffic.staged() || gpu.move != 0 || asked.results_fetched != 0 ||
      !is_best(made, offers) || made.seconds > longest || (gpu.traffic.waits && seconds > 2 * made.seconds)) {
    return;
  }
  const int one_in = gpu.traffic.waits ? one_in_when_waiting : made.timing_interval;
  note_skipping(where, asked.size, one_in);
  history::gpu_shortcut& shortcut = history::of(where).to_gpu;
  shortcut.size = asked.size;
  shortcut.place = gpu.place;
  shortcut.under = under;
  shortcut.waited = asked.waited;
  shortcut.calls_left = one_in - 1;
}

int take_gpu_shortcut(site& where, std::size_t size, policy::kind under, double waited) {
  history::gpu_shortcut& shortcut = history::of(where).to_gpu;
  const bool open = shortcut.calls_left > 0 && shortcut.size == size && shortcut.under == under &&
                    waited < shortcut.waited + 0.25;
  return open && shortcut.calls_left-- > 0 ? shortcut.place.load() : lane::host;
}

}  // namespace yoke::detail
