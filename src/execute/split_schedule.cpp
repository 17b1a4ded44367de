#include "execute/split_schedule.hpp"

#include <algorithm>
#include <utility>

#include "yoke/cpu/team.hpp"

namespace yoke::detail {
namespace {

struct outlook {
  double ready;  ///< When it can start on more indices.
  double rate;
};

/// When lanes would finish `indices` between them.
double common_end(std::vector<outlook> lanes, double indices) {
  std::sort(lanes.begin(), lanes.end(), [](const outlook& a, const outlook& b) { return a.ready < b.ready; });
  double end = std::numeric_limits<double>::infinity();
  double rate = 0;
  for (const outlook& next : lanes) {
    if (next.ready >= end) break;
    indices += next.rate * next.ready;
    rate += next.rate;
    end = indices / rate;
  }
  return end;
}

double count(const interval& indices) { return static_cast<double>(indices.size()); }

}  // namespace

std::size_t cut_points::at_or_below(std::size_t index) const {
  if (index >= n_) return n_;
  return only_.empty() ? index / unit_ * unit_
                       : *std::prev(std::upper_bound(only_.begin(), only_.end(), index));
}

std::size_t cut_points::at_or_above(std::size_t index) const {
  if (index >= n_) return n_;
  return only_.empty() ? std::min(round_up(index, unit_), n_)
                       : *std::lower_bound(only_.begin(), only_.end(), index);
}

std::size_t cut_points::nearest(std::size_t index) const {
  const std::size_t below = at_or_below(index);
  const std::size_t above = at_or_above(index);
  return index >= n_ || index - below < above - index ? below : above;
}

schedule::schedule(cut_points cuts, std::span<const pace> paces, std::span<const std::size_t> ends,
                   double slack)
    : cuts_(std::move(cuts)), slack_(slack) {
  for (std::size_t k = 0; k < paces.size(); ++k) {
    lanes_.emplace_back().expected = paces[k];
    const interval region{k == 0 ? 0 : ends[k - 1], ends[k]};
    if (!region.empty()) free_.push_back({region, k});
  }
}

std::vector<std::size_t> schedule::divide(const cut_points& cuts, std::span<const pace> paces,
                                          std::span<const std::size_t> before, double slack) {
  std::vector<outlook> lanes;
  for (const pace& each : paces) lanes.push_back({each.fixed, each.rate});
  const double end = common_end(lanes, static_cast<double>(cuts.n()));
  bool keep = before.size() == paces.size() && before.back() == cuts.n();
  std::vector<std::size_t> ends;
  double so_far = 0;
  for (std::size_t k = 0; k < paces.size(); ++k) {
    so_far += lanes[k].rate * std::max(end - lanes[k].ready, 0.0);
    ends.push_back(k + 1 == paces.size() ? cuts.n() : cuts.nearest(static_cast<std::size_t>(so_far)));
    keep =
        keep && cuts.nearest(before[k]) == before[k] &&
        lanes[k].ready + count({k == 0 ? 0 : before[k - 1], before[k]}) / lanes[k].rate <= end * (1 + slack);
  }
  return keep ? std::vector(before.begin(), before.end()) : ends;
}

double schedule::owned_by(std::size_t lane) const {
  double indices = 0;
  for (const stretch& each : free_) indices += each.owner == lane ? count(each.indices) : 0;
  return indices;
}

double schedule::fair_share(std::size_t lane, double now) const {
  const pace& own = lanes_[lane].expected;
  std::vector<outlook> active;
  double left = 0;
  double end_if_kept = 0;  // With each lane keeping to its region.
  for (std::size_t k = 0; k < lanes_.size(); ++k) {
    const lane_state& other = lanes_[k];
    const double owned = owned_by(k);
    left += owned;
    if (!other.active) {
      if (owned != 0) end_if_kept = std::numeric_limits<double>::infinity();
      continue;
    }
    // A guess is no reason to stop, nor to take all.
    outlook next{now, other.expected.measured ? other.expected.rate : own.rate};
    if (!other.slice.empty()) {
      // One that is late is taken to be slower, and to need as long again.
      const double due = other.since + other.expected.fixed + count(other.slice) / next.rate;
      next.ready = std::max(due, 2 * now - due);
      if (due < now) next.rate = std::min(next.rate, count(other.slice) / (next.ready - other.since));
    }
    next.ready += other.expected.fixed;
    active.push_back(next);
    if (owned != 0) end_if_kept = std::max(end_if_kept, next.ready + owned / next.rate);
  }
  if (active.size() == 1) return left;
  const double end = common_end(active, left);
  if (end_if_kept < end * (1 + slack_) && (own.measured || owned_by(lane) != 0)) return owned_by(lane);
  const double share = own.rate * (end - now - own.fixed);
  // If it left without a try, another lane would take all, however heavy the function turned out.
  if (share < 1 && !own.measured) return left / static_cast<double>(active.size());
  return lanes_[lane].longest != 0 && share < static_cast<double>(own.least) / 2 ? 0 : share;
}

double schedule::slice_length(std::size_t lane, double share, double now) const {
  const lane_state& self = lanes_[lane];
  const pace& own = self.expected;
  // Short slices understate a GPU's rate, so a lane that needs no long ones grows slowly.
  const bool nimble = own.least == 0;
  const double probe_part = nimble ? 1.0 / 256 : 1.0 / 64;
  const double growth = nimble ? 4 : 16;
  const bool alone =
      std::count_if(lanes_.begin(), lanes_.end(), [](const lane_state& l) { return l.active; }) == 1;
  if (alone) return share;
  // The more of the work a lane does, the less the others could make up for an error in its rate. But each
  // slice costs some time, and a nimble lane has seen a short one first.
  double all_rates = 0;
  for (const lane_state& each : lanes_) all_rates += each.active ? each.expected.rate : 0;
  const double part = std::clamp(1.25 * own.rate / all_rates, nimble ? 0.75 : 0.5, 0.9);
  double length = share * (own.measured ? part : probe_part);
  // A slow lane that is slower still would hold everything up, so it looks before it leaps.
  if (self.longest == 0 && nimble) length = std::min(length, share / 8);
  if (self.longest != 0) length = std::min(length, growth * static_cast<double>(self.longest));
  length = std::max(length, static_cast<double>(own.least));
  const double not_worth_a_slice = std::max(6 * own.fixed, 0.01 * (now + share / own.rate));
  return own.measured && (share - length) / own.rate < not_worth_a_slice ? share : std::min(length, share);
}

interval schedule::take(std::size_t lane, std::size_t length) {
  const auto from = std::max_element(free_.begin(), free_.end(), [&](const stretch& a, const stretch& b) {
    return std::pair(a.owner == lane, a.indices.size()) < std::pair(b.owner == lane, b.indices.size());
  });
  interval& rest = from->indices;
  const std::size_t most = lanes_[lane].expected.most;
  length = std::min({length, most, rest.size()});
  interval taken = rest;
  if ((from->owner % 2 == 0) == (from->owner == lane)) {
    std::size_t cut = cuts_.nearest(rest.begin + length);
    if (cut - rest.begin > most) cut = cuts_.at_or_below(rest.begin + length);
    rest.begin = taken.end = std::max(cut, cuts_.at_or_above(rest.begin + 1));
  } else {
    std::size_t cut = cuts_.nearest(rest.end - length);
    if (rest.end - cut > most) cut = cuts_.at_or_above(rest.end - length);
    rest.end = taken.begin = std::min(cut, cuts_.at_or_below(rest.end - 1));
  }
  if (rest.empty()) free_.erase(from);
  return taken;
}

interval schedule::claim(std::size_t lane, double now) {
  lane_state& self = lanes_[lane];
  const double share = self.active && !free_.empty() ? fair_share(lane, now) : 0;
  self.active = share >= 1;
  self.since = now;
  if (self.active) self.slice = take(lane, static_cast<std::size_t>(slice_length(lane, share, now)));
  return self.slice;
}

interval schedule::claim_region(std::size_t lane) {
  if (owned_by(lane) != 0) lanes_[lane].slice = take(lane, cuts_.n());
  return lanes_[lane].slice;
}

void schedule::finish(std::size_t lane, double seconds) {
  constexpr double shortest = 1e-9;
  lane_state& self = lanes_[lane];
  const interval done = std::exchange(self.slice, {});
  // Earlier slices count less, since the cost of an index may depend on where it is.
  self.recent_indices = self.recent_indices / 2 + count(done);
  self.recent_seconds =
      self.recent_seconds / 2 + std::max({seconds - self.expected.fixed, seconds / 4, shortest});
  self.expected.rate = self.recent_indices / self.recent_seconds;
  self.expected.measured = true;
  self.longest = std::max(self.longest, done.size());
}

void schedule::give_back(std::size_t lane, std::size_t most) {
  lane_state& self = lanes_[lane];
  free_.push_back({std::exchange(self.slice, {}), lane});
  self.expected.most = most;
  self.active = most != 0;
}

std::vector<interval> schedule::left() const {
  std::vector<interval> all;
  all.reserve(free_.size());
  for (const stretch& each : free_) all.push_back(each.indices);
  return all;
}

}  // namespace yoke::detail
