// Free ranges of addresses, given out by best fit.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "api/ranges.hpp"

namespace yoke::remote {

class free_list {
 public:
  /// Joins the range to its neighbours.
  void give(address_range range) {
    if (const auto after = by_start_.find(range.start + range.size); after != by_start_.end())
      range.size += remove(after->second).size;
    if (const auto before = range_at(by_start_, range.start - 1); before != by_start_.end()) {
      const address_range joined = remove(before->second);
      range = {joined.start, joined.size + range.size};
    }
    add(range);
  }

  std::optional<std::uint64_t> take(std::uint64_t size, std::uint64_t alignment = 1) {
    for (auto next = by_size_.lower_bound({size, 0}); next != by_size_.end(); ++next) {
      const std::uint64_t start = (next->second + alignment - 1) / alignment * alignment;
      if (take_at({start, size})) return start;
    }
    return std::nullopt;
  }

  /// False unless all of it is free.
  bool take_at(address_range wanted) {
    const auto found = range_at(by_start_, wanted.start);
    if (found == by_start_.end() || !found->second.holds(wanted.start, wanted.size)) return false;
    const address_range whole = remove(found->second);
    add({whole.start, wanted.start - whole.start});
    add({wanted.start + wanted.size, whole.start + whole.size - wanted.start - wanted.size});
    return true;
  }

  /// By their starts.
  [[nodiscard]] const std::map<std::uint64_t, address_range>& ranges() const { return by_start_; }

 private:
  void add(address_range range) {
    if (range.size == 0) return;
    by_start_[range.start] = range;
    by_size_.emplace(range.size, range.start);
  }

  address_range remove(address_range range) {
    by_start_.erase(range.start);
    by_size_.erase({range.size, range.start});
    return range;
  }

  std::map<std::uint64_t, address_range> by_start_;
  std::set<std::pair<std::uint64_t, std::uint64_t>> by_size_;
};

}  // namespace yoke::remote
