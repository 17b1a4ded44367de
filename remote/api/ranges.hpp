// Maps from the start of an address range to something with a `size`.
#pragma once

#include <cstdint>

namespace yoke::remote {

/// The entry whose range holds `address`, or the end.
template <class Map>
auto range_at(Map& ranges, std::uint64_t address) {
  auto found = ranges.upper_bound(address);
  if (found == ranges.begin()) return ranges.end();
  --found;
  return address - found->first < found->second.size ? found : ranges.end();
}

struct address_range {
  std::uint64_t start = 0;
  std::uint64_t size = 0;

  [[nodiscard]] bool holds(std::uint64_t address, std::uint64_t bytes = 1) const {
    return address - start < size && bytes <= size - (address - start);
  }
  [[nodiscard]] bool overlaps(address_range other) const {
    return start < other.start + other.size && other.start < start + size;
  }
};

}  // namespace yoke::remote
