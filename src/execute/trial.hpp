// Calls on a route of the caller's choice, for `yoke tune`.
#pragma once

#include <vector>

#include "execute/split.hpp"
#include "plan/model.hpp"

namespace yoke::detail {

/// While one lives, its thread's calls take its route whatever their policy, and no site learns from them.
/// Their sites must never have been planned, or a short call may not come here at all.
class trial {
 public:
  trial();
  trial(const trial&) = delete;
  trial& operator=(const trial&) = delete;
  ~trial();

  /// The calling thread's, or null.
  static trial* current();

  /// Throws if the route is on a GPU that cannot take the job.
  std::size_t run(const job& work);

  route how = route::alone;
  int gpu = 0;
  double core_time = 0;       ///< Of a call, which decides how a team cuts it.
  std::vector<share> shares;  ///< For `split`; the call fills them in.

  // Of the latest call.
  workload call;
  crossing traffic;
  bool may_stream = false;
  bool may_split = false;
};

/// How the CPU should cut a call that takes one core `core_time`, or 0 if that is not known.
team_options team_for(route how, std::size_t size, int threads, double core_time);

}  // namespace yoke::detail
