#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace yoke::detail {

/// The bytes [begin, end).
struct interval {
  std::size_t begin = 0;
  std::size_t end = 0;

  [[nodiscard]] std::size_t size() const { return end - begin; }
  [[nodiscard]] bool empty() const { return begin >= end; }
  [[nodiscard]] interval within(const interval& other) const {
    return {std::max(begin, other.begin), std::min(end, other.end)};
  }
};

/// A set of bytes, as sorted intervals that do not touch.
class intervals {
 public:
  [[nodiscard]] bool empty() const { return parts_.empty(); }
  [[nodiscard]] auto begin() const { return parts_.begin(); }
  [[nodiscard]] auto end() const { return parts_.end(); }

  [[nodiscard]] bool contains(const interval& range) const {
    const auto part = first_past(range.begin);
    return range.empty() || (part != end() && part->begin <= range.begin && range.end <= part->end);
  }

  /// Calls `f` with each of its parts inside `range`.
  template <class F>
  void for_each_within(const interval& range, const F& f) const {
    if (range.empty()) return;
    for (auto part = first_past(range.begin); part != end() && part->begin < range.end; ++part)
      f(part->within(range));
  }

  /// So that as many additions and removals cannot fail.
  void make_room(std::size_t changes) {
    if (parts_.capacity() < parts_.size() + changes) parts_.reserve(2 * parts_.size() + changes);
  }

  void add(interval range) {
    if (contains(range)) return;
    auto first = first_past(range.begin);
    if (first != begin() && std::prev(first)->end == range.begin) --first;
    auto last = first;
    for (; last != end() && last->begin <= range.end; ++last) {
      range = {std::min(range.begin, last->begin), std::max(range.end, last->end)};
    }
    parts_.insert(parts_.erase(first, last), range);
  }

  void remove(const interval& range) {
    const auto first = first_past(range.begin);
    auto last = first;
    while (last != end() && last->begin < range.end) ++last;
    if (range.empty() || first == last) return;
    const interval before{first->begin, range.begin};
    const interval after{range.end, std::prev(last)->end};
    auto at = parts_.erase(first, last);
    if (!after.empty()) at = parts_.insert(at, after);
    if (!before.empty()) parts_.insert(at, before);
  }

 private:
  /// The first part that ends after `byte`.
  [[nodiscard]] std::vector<interval>::const_iterator first_past(std::size_t byte) const {
    return std::partition_point(begin(), end(), [byte](const interval& part) { return part.end <= byte; });
  }

  std::vector<interval> parts_;
};

}  // namespace yoke::detail
