// Which device takes which indices of a split call, and when. Knows only rates and times.
#pragma once

#include <cstddef>
#include <limits>
#include <span>
#include <vector>

#include "memory/intervals.hpp"

namespace yoke::detail {

/// What is expected of a device.
struct pace {
  double rate = 1;        ///< Indices a second.
  bool measured = false;  ///< `rate` is no guess.
  double fixed = 0;       ///< Seconds that each slice costs.
  std::size_t least = 0;  ///< A shorter slice takes about as long.
  std::size_t most = std::numeric_limits<std::size_t>::max();
};

/// Where slices may start and end.
class cut_points {
 public:
  /// Multiples of `unit`, and `n`.
  cut_points(std::size_t n, std::size_t unit) : n_(n), unit_(unit) {}
  /// In order, from 0 to the count of indices.
  explicit cut_points(std::vector<std::size_t> only) : n_(only.back()), only_(std::move(only)) {}

  [[nodiscard]] std::size_t n() const { return n_; }
  [[nodiscard]] std::size_t at_or_below(std::size_t index) const;
  [[nodiscard]] std::size_t at_or_above(std::size_t index) const;
  [[nodiscard]] std::size_t nearest(std::size_t index) const;

 private:
  std::size_t n_;
  std::size_t unit_ = 1;
  std::vector<std::size_t> only_;
};

/// Each lane starts on a region of its own. Even lanes work forwards and odd ones backwards, so that
/// neighbours meet and their shares stay in one piece. A lane takes part of what it could finish by the time
/// that all would, so slices shrink towards the end. Not safe from several threads.
class schedule {
 public:
  /// `ends` are those of the lanes' regions. Lanes keep to those while that loses under `slack` of the time.
  schedule(cut_points cuts, std::span<const pace> paces, std::span<const std::size_t> ends, double slack);

  /// The ends of regions that lanes would finish together; or `before`, if that is within `slack` of it.
  static std::vector<std::size_t> divide(const cut_points& cuts, std::span<const pace> paces,
                                         std::span<const std::size_t> before, double slack);

  /// The lane's next slice, at `now` seconds. If that is empty the lane has retired.
  interval claim(std::size_t lane, double now);
  /// All of the lane's region, for one whose data no other can reach.
  interval claim_region(std::size_t lane);
  /// The lane's slice took `seconds` of work.
  void finish(std::size_t lane, double seconds);
  /// The lane did nothing with its slice, and takes at most `most` indices from now on; 0 retires it.
  void give_back(std::size_t lane, std::size_t most);

  /// Indices a second, as last seen.
  [[nodiscard]] double rate(std::size_t lane) const { return lanes_[lane].expected.rate; }
  /// What no lane has taken.
  [[nodiscard]] std::vector<interval> left() const;

 private:
  struct lane_state {
    pace expected;
    bool active = true;
    interval slice;  ///< In progress.
    double since = 0;
    std::size_t longest = 0;  ///< Of its slices so far.
    double recent_indices = 0;
    double recent_seconds = 0;
  };
  struct stretch {
    interval indices;
    std::size_t owner;
  };

  [[nodiscard]] double owned_by(std::size_t lane) const;
  [[nodiscard]] double fair_share(std::size_t lane, double now) const;
  [[nodiscard]] double slice_length(std::size_t lane, double share, double now) const;
  interval take(std::size_t lane, std::size_t length);

  cut_points cuts_;
  double slack_;
  std::vector<lane_state> lanes_;
  std::vector<stretch> free_;
};

}  // namespace yoke::detail
