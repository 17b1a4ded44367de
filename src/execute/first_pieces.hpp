// The first call of a function may take a microsecond or an hour. Its first pieces tell which, while the rest
// can still go elsewhere.
#pragma once

#include <optional>

#include "execute/split_slices.hpp"
#include "stopwatch.hpp"

namespace yoke::detail {

class first_pieces {
 public:
  /// Whether the job is long enough to sample, and its pieces join at next to no cost.
  static bool suit(const job& work, int threads);

  first_pieces(const job& work, const team_options& options);

  /// Runs at most a twentieth of the job on the CPU. Returns the time that all of it would take there, if
  /// that is long enough to think again.
  std::optional<double> sample();

  /// Runs the rest in `place`, or on the CPU if that refuses. The outcome is the whole call's.
  outcome finish(int place);

  /// The part of the indices that the CPU ran.
  [[nodiscard]] double cpu_share() const { return cpu_share_; }

 private:
  stopwatch clock_;
  traffic before_ = thread_traffic;
  const job& work_;
  team_options options_;
  sliced_job slices_;
  std::size_t done_ = 0;
  double cpu_share_ = 1;
};

}  // namespace yoke::detail
