#pragma once

#include <deque>
#include <yoke/detail/job.hpp>

namespace yoke::detail {

/// A site lasts as long as the process: a GPU may report its timings much later, and its history is never
/// freed.
inline site& new_site() {
  static auto* const all = new std::deque<site>;
  return all->emplace_back();
}

}  // namespace yoke::detail
