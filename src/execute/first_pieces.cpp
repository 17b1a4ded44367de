#include "execute/first_pieces.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "execute/split.hpp"
#include "execute/split_cuts.hpp"

namespace yoke::detail {
namespace {

constexpr int most_gpus = 16;
constexpr std::size_t growth = 4;
constexpr std::size_t sampled_part = 20;

std::size_t lane_of(int place) { return static_cast<std::size_t>(place - host_place); }

/// Which GPU will be wanted is not known yet, so each has a lane.
std::vector<int> all_places() {
  std::vector<int> places(most_gpus + 1);
  std::iota(places.begin(), places.end(), host_place);
  return places;
}

/// Enough to give each thread some.
std::size_t first_length(const job& work, int threads) {
  constexpr std::size_t first_part = 8192;
  return round_up(divide_up(work.size.n, first_part), slice_unit(work) * static_cast<std::size_t>(threads));
}

}  // namespace

bool first_pieces::suit(const job& work, int threads) {
  return (work.size.joins == joining::side_by_side || work.size.joins == joining::partials) &&
         !work.size.returns && (1 + growth) * first_length(work, threads) <= work.size.n / sampled_part &&
         why_not_split(work) == nullptr;
}

first_pieces::first_pieces(const job& work, const team_options& options)
    : work_(work), options_(options), slices_(work, all_places()) {}

std::optional<double> first_pieces::sample() {
  constexpr double long_piece = 5e-3;
  // The least rate of two pieces or more, so that a stall or a cold start does not pass for a heavy function.
  double least = INFINITY;
  for (std::size_t length = first_length(work_, options_.threads);
       done_ + length <= work_.size.n / sampled_part; length *= growth) {
    team_options piece = options_;
    piece.probe = piece.threads > 1;
    const double seconds = slices_.run(lane_of(host_place), {done_, done_ + length}, piece).seconds;
    least = std::min(least, seconds / static_cast<double>(length));
    done_ += length;
    if (done_ != length && least * static_cast<double>(length) > long_piece)
      return least * static_cast<double>(work_.size.n);
  }
  return std::nullopt;
}

outcome first_pieces::finish(int place) {
  const interval rest{done_, work_.size.n};
  try {
    if (place != host_place && place < most_gpus) {
      slices_.run(lane_of(place), rest, options_);
      cpu_share_ = static_cast<double>(done_) / static_cast<double>(work_.size.n);
    }
  } catch (const gpu_refusal&) {  // NOLINT(bugprone-empty-catch): the CPU goes on
  }
  try {
    if (cpu_share_ == 1) slices_.run(lane_of(host_place), rest, options_);
    const std::size_t appended = slices_.join(options_);
    return traffic_since(before_, {appended, clock_.seconds()});
  } catch (const gpu_refusal& late) {
    throw failure(late.what());  // Some of the call has run, so it must not be run again elsewhere.
  }
}

}  // namespace yoke::detail
