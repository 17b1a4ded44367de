// One call on several devices at once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "execute/run.hpp"

namespace yoke::detail {

/// One device's part in a split call.
struct share {
  int place = 0;
  /// Expected of the whole call on this device alone, with its traffic, once any vectors are there.
  double seconds_alone = 0;
  bool measured = false;  ///< That is no guess, so the device need not start with a small slice.

  // What it did: nothing, if it could not contribute or refused.
  std::size_t indices = 0;
  double began = 0;  ///< Seconds into the call.
  double seconds = 0;
  /// What the whole call would have taken on this device alone, at the rate that it showed; or 0.
  double implied_alone = 0;
  std::uint64_t uploaded = 0;
  std::uint64_t downloaded = 0;
};

/// Null if the job can be split. Cheap.
const char* why_not_split(const job& work);

/// YOKE_SPLIT_ALL: under `split`, every device gets an equal share whatever that costs.
bool splits_always();

/// The expected time of a split, counting what feeding GPUs takes from the CPU and the joining of results;
/// infinity if one device alone is about as fast.
double split_seconds(const job& work, std::span<const share> devices, int threads);

/// Runs a job that can be split on those of `devices` that contribute. The CPU takes what a GPU refuses, even
/// if it is not among them. `seconds` is the whole call's.
outcome run_split(const job& work, std::span<share> devices, const team_options& options);

/// Sorts on one GPU more than it can hold, a bucket at a time. Does nothing if even a bucket would not fit.
std::optional<outcome> sort_in_buckets(const job& work, int place);

}  // namespace yoke::detail
