#include "plan/history.hpp"

#include <bit>
#include <cstdlib>
#include <limits>

namespace yoke::detail {

const bucket::entry* bucket::find(const lane& wanted) const {
  for (const auto& each : entries) {
    if (each->of == wanted) return each.get();
  }
  return nullptr;
}

bucket::entry& bucket::operator[](const lane& wanted) {
  if (const entry* found = find(wanted)) return const_cast<entry&>(*found);
  return *entries.emplace_back(std::make_unique<entry>(entry{wanted}));
}

int size_class(std::size_t size) {
  const int width = static_cast<int>(std::bit_width(size));
  return 2 * width + (width < 2 ? 0 : static_cast<int>(size >> (width - 2) & 1));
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

}  // namespace yoke::detail
