#include "plan/history.hpp"

#include <cstdlib>
#include <limits>

namespace yoke::detail {

bucket::entry& bucket::add(const lane& wanted) {
  keys_.reserve(keys_.size() + 1);  // So that both lists grow, or neither.
  entry& added = *entries.emplace_back(std::make_unique<entry>(entry{wanted}));
  keys_.push_back(key_of(wanted));
  return added;
}

history& history::of(site& where) {
  history* known = where.learned.load(std::memory_order_acquire);
  if (known != nullptr) return *known;
  auto fresh = std::make_unique<history>();
  return where.learned.compare_exchange_strong(known, fresh.get()) ? *fresh.release() : *known;
}

bucket& history::at(int key) {
  const auto [found, added] = buckets.try_emplace(key);
  if (!added) return found->second;
  int distance = std::numeric_limits<int>::max();
  for (const auto& [other_key, other] : buckets) {
    if (other_key == key || other.core_rate == 0 || std::abs(other_key - key) >= distance) continue;
    distance = std::abs(other_key - key);
    found->second.inherited_rate = found->second.core_rate = other.core_rate;
  }
  return found->second;
}

history::timing history::long_timing_near(int key, const lane& wanted) const {
  timing nearest;
  int runs = 0;
  int distance = std::numeric_limits<int>::max();
  for (const auto& [other_key, other] : buckets) {
    const bucket::entry* known = other.find(wanted);
    if (known == nullptr || known->timings.samples() == 0) continue;
    runs += known->timings.samples();
    if (other_key == key || other.size == 0 || std::abs(other_key - key) >= distance) continue;
    distance = std::abs(other_key - key);
    nearest = {other.size, known->timings.typical() * other.size};
  }
  // A GPU's first run may have loaded code.
  const double cold =
      runs < 2 && wanted.place != lane::host ? record::longest_cold_start : record::usual_cold_start;
  return nearest.seconds > 2 * cold ? nearest : timing{};
}

}  // namespace yoke::detail
