// What each call site has learned from its own timings.
#pragma once

#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "plan/model.hpp"
#include "plan/record.hpp"
#include "yoke/detail/job.hpp"

namespace yoke::detail {

/// Whose timings a record holds.
struct lane {
  static constexpr int host = -1;
  static constexpr int several = -3;

  /// For `gpu`, the kernels' time; for `gpu_staged`, that of a whole call that waits, even on resident data.
  /// For `split` in one place, what that device's share implies that it would take alone.
  route how = route::alone;
  int place = host;
  int traffic = 0;  ///< Tells apart the ways in which a site's data may be spread.

  bool operator==(const lane&) const = default;
};

/// What is known of a site's calls within a factor of about 1.5 in size.
struct bucket {
  struct entry {
    lane of;
    record timings{};
    /// The model's latest answer for each unit of size, and what that rested on.
    double predicted = 0;
    double predicted_from = 0;
    double predicted_link = 0;
    const cost_model* predicted_by = nullptr;
  };

  /// Adds it if need be. That moves no other entry.
  entry& operator[](const lane& wanted) {
    const entry* found = find(wanted);
    return found != nullptr ? const_cast<entry&>(*found) : add(wanted);
  }
  [[nodiscard]] const entry* find(const lane& wanted) const {
    const std::uint32_t key = key_of(wanted);
    for (std::size_t k = 0; k < keys_.size(); ++k) {
      if (keys_[k] == key) return entries[k].get();
    }
    return nullptr;
  }

  std::vector<std::unique_ptr<entry>> entries;
  double size = 0;  ///< Of the latest call that was timed.
  unsigned calls = 0;
  /// The calls that the next planned one stands for, with those that skip the planner.
  unsigned stands_for = 1;
  unsigned since_retries = 0;  ///< Calls since the losing routes were last looked at.
  bool team_stalls = false;    ///< Even an empty team was slow, so its time says nothing of the function.
  lane latest;
  double streak = 0;  ///< Calls in a row that have taken it.

  double core_rate = 0;       ///< One core's time for each unit, as last reckoned from timings; or 0.
  double inherited_rate = 0;  ///< The same from the nearest size, when this one was first met.
  double trivial_rate = 0;    ///< The same from the model, for want of timings.
  const cost_model* trivial_by = nullptr;

  double fetched_back = 0;  ///< The part of recent GPU calls whose results were then read on the host.
  /// Of `gpu_calls` recent ones, how many had results that another call then had to fetch.
  std::atomic<double> fetched_later{0};
  double gpu_calls = 0;
  /// How many times over the savings so far count against a move of vectors. It falls if moves do not last.
  double eagerness = 4;
  double move_debt = 0;  ///< What the latest move to a GPU has yet to earn back.

  double gpu_gain = 0;  ///< What a GPU has saved in this run, or would have.

  /// The latest forecast for a split, and the times of the best device and of all, on which it rested.
  struct forecast {
    double seconds = 0;
    double best = 0;
    double sum = 0;
  } split;

 private:
  static std::uint32_t key_of(const lane& of) {
    return static_cast<std::uint32_t>(of.place * 65536 + of.traffic * 256 + static_cast<int>(of.how));
  }
  entry& add(const lane& wanted);

  std::vector<std::uint32_t> keys_;
};

/// The key of a size's bucket.
inline int size_class(std::size_t size) {
  const int width = static_cast<int>(std::bit_width(size));
  return 2 * width + (width < 2 ? 0 : static_cast<int>(size >> (width - 2) & 1));
}

class history {
 public:
  /// Never destroyed, since calls may come from the destructors of globals.
  static history& of(site& where);

  /// Needs the lock. A new bucket takes the cost of the function from the nearest one.
  bucket& at(int key);

  /// A lane's time at some size.
  struct timing {
    double size = 0;
    double seconds = 0;
  };
  /// Needs the lock. From the nearest other bucket where the lane took far longer than a cold start; or
  /// zeros.
  [[nodiscard]] timing long_timing_near(int key, const lane& wanted) const;

  std::mutex mutex;
  std::map<int, bucket> buckets;
  double earlier_gain = 0;  ///< All buckets' `gpu_gain` in the run before, until calls have drawn it.
  /// Short calls of one size and policy that may go to a GPU unplanned, if their data is there.
  struct gpu_shortcut {
    std::atomic<int> calls_left{0};
    std::atomic<std::size_t> size{0};
    std::atomic<int> place{0};
    std::atomic<policy::kind> under{};
    std::atomic<double> waited{0};  ///< As `demand::waited`, when it was allowed.
  } to_gpu;
  std::atomic<int> trial_on{lane::host};  ///< The GPU that owes the time of the latest call.
  std::atomic<bool> recalled{false};      ///< Whether the profile has been asked about it.
};

}  // namespace yoke::detail
