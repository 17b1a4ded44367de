#include "server/pool.hpp"

#include <algorithm>
#include <tuple>

namespace yoke::remote {
namespace {

constexpr auto released = steady::time_point::min();
// A waiter may be held up for 4 s by another server that does not answer.
constexpr std::chrono::seconds lateness{5};

constexpr std::uint64_t excess(std::uint64_t amount, std::uint64_t over) {
  return amount - std::min(amount, over);
}

}  // namespace

struct pool::candidate {
  std::uint64_t lacking;  ///< What must be given back before the wish fits.
  std::uint32_t load;
  std::size_t gpu;
  std::uint64_t bytes;
  bool blocked_from_outside;  ///< It would not fit even with no lease there.
};

void pool::survey_begins() {
  for (gpu& each : gpus_) each.freed = 0;
}

// The driver tells only the sum of all use. What leases cannot account for is somebody else's, and stays so
// when a new lease has yet to use its share.
void pool::update(std::span<const gpu_record> surveyed) {
  gpus_.resize(std::max(gpus_.size(), surveyed.size()));
  for (std::size_t index = 0; index < gpus_.size(); ++index) {
    const gpu_record seen = index < surveyed.size() ? surveyed[index] : gpu_record{};
    gpu& known = gpus_[index];
    const std::uint64_t used = excess(seen.memory, seen.free_memory);
    known.memory = seen.memory;
    known.busy_percent = std::min(seen.busy_percent, 100U);
    known.outside = std::clamp(known.outside, excess(used, known.reserved + known.freed), used);
  }
}

// The GPUs that suit the wish, best first.
std::vector<pool::candidate> pool::rank(std::span<const gpu> state, const gpu_wish& wanted) const {
  std::vector<candidate> all;
  for (std::size_t index = 0; index < state.size(); ++index) {
    const gpu& each = state[index];
    const std::uint64_t most = most_memory_ == 0 ? each.memory : std::min(most_memory_, each.memory);
    if (most == 0 || wanted.memory > most) continue;
    const std::uint64_t bytes = wanted.memory == 0 ? most : wanted.memory;
    // A whole GPU comes as it is, or a desktop on it would keep it from everybody.
    const std::uint64_t outside = wanted.memory == 0 && bytes == each.memory ? 0 : each.outside;
    const auto percent_taken = std::min(each.reserved + each.outside, each.memory) * 100 / each.memory;
    all.push_back({excess(each.reserved + outside + bytes, each.memory),
                   static_cast<std::uint32_t>(percent_taken) + each.busy_percent, index, bytes,
                   outside + bytes > each.memory});
  }
  std::ranges::sort(all, {},
                    [](const candidate& each) { return std::tuple(each.lacking, each.load, each.gpu); });
  return all;
}

// Those ahead claim the GPUs that they are nearest to getting. A claim that does not fit yet closes its GPU,
// so a large wish is not starved by small ones; these may still pass it on the other GPUs.
std::vector<pool::candidate> pool::left_for(const place& own, const gpu_wish& wanted,
                                            std::uint32_t seats) const {
  std::vector<gpu> state = gpus_;
  for (auto ahead = line_.begin(); ahead != line_.end() && ahead->first < own && seats > 0; ++ahead) {
    std::uint32_t claims = 0;
    for (const candidate& each : rank(state, ahead->second.wish)) {
      if (claims == ahead->second.wish.count || each.blocked_from_outside) continue;
      state[each.gpu].reserved += each.bytes;
      ++claims;
    }
    seats -= claims != 0;
  }
  std::vector<candidate> left = rank(state, wanted);
  std::erase_if(left, [&](const candidate& each) { return seats == 0 || each.lacking != 0; });
  return left;
}

std::optional<gpu_offer> pool::wish(const lease_id& id, const gpu_wish& wanted, std::uint32_t seats,
                                    steady::time_point now) {
  gpu_offer offer{.last_number = last_number_,
                  .surveyed = 1,
                  .suitable = static_cast<std::uint32_t>(rank(gpus_, wanted).size())};
  if (const auto had = held_.find(id); had != held_.end()) {
    if (had->second.gpus.size() == wanted.take && had->second.expires != released) offer.taken = wanted.take;
    if (offer.taken != 0 || had->second.workers != 0) return offer;
    release(id);
    ++seats;
  }
  if (wanted.number == 0 || offer.suitable == 0) return offer;

  const place own{wanted.number, id};
  if (line_.size() == most_waiting && !line_.contains(own)) return std::nullopt;
  last_number_ = std::max(last_number_, wanted.number);
  std::vector<candidate> left = left_for(own, wanted, seats);
  if (wanted.take != 0 && wanted.take <= left.size()) {
    left.resize(wanted.take);
    grant(id, wanted, std::move(left), now);
    line_.erase(own);
    offer.taken = wanted.take;
    return offer;
  }
  offer.ahead = static_cast<std::uint32_t>(std::distance(line_.begin(), line_.lower_bound(own)));
  offer.count = left.size();
  std::ranges::transform(left, offer.loads.begin(),
                         [](const candidate& each) { return static_cast<std::uint8_t>(each.load); });
  line_[own] = {wanted, now + 2 * between_wishes(offer.ahead) + lateness};
  return offer;
}

void pool::grant(const lease_id& id, const gpu_wish& wanted, std::vector<candidate> chosen,
                 steady::time_point now) {
  std::ranges::sort(chosen, {}, &candidate::gpu);
  lease& made = held_[id];
  made.wish = wanted;
  for (const candidate& each : chosen) {
    made.gpus.push_back(each.gpu);
    made.bytes.push_back(each.bytes);
    gpus_[each.gpu].reserved += each.bytes;
  }
  renew(id, now);
  ++granted_;
}

void pool::give_back(const lease& ended) {
  for (std::size_t i = 0; i < ended.gpus.size(); ++i) {
    gpus_[ended.gpus[i]].reserved -= ended.bytes[i];
    gpus_[ended.gpus[i]].freed += ended.bytes[i];
  }
}

void pool::renew(const lease_id& id, steady::time_point now) {
  if (find_held(id) != nullptr) held_.at(id).expires = now + between_renewals + grace_;
}

void pool::release(const lease_id& id) {
  std::erase_if(line_, [&](const auto& each) { return each.first.second == id; });
  if (const auto found = held_.find(id); found != held_.end()) found->second.expires = released;
  expire(released);
}

void pool::count_worker(const lease_id& id, int change) {
  if (const auto found = held_.find(id); found != held_.end()) found->second.workers += change;
}

void pool::expire(steady::time_point now) {
  std::erase_if(line_, [&](const auto& each) { return each.second.expires <= now; });
  std::erase_if(held_, [&](const auto& each) {
    const bool over = each.second.workers == 0 && each.second.expires <= now;
    if (over) give_back(each.second);
    return over;
  });
}

// A lapsed waiter matters to nobody until the next request.
steady::time_point pool::next_expiry() const {
  auto next = steady::time_point::max();
  for (const auto& [id, each] : held_) {
    if (each.workers == 0) next = std::min(next, std::max(each.expires, steady::time_point()));
  }
  return next;
}

const pool::lease* pool::find_held(const lease_id& id) const {
  const auto found = held_.find(id);
  return found == held_.end() || found->second.expires == released ? nullptr : &found->second;
}

std::uint32_t pool::unused_leases() const {
  return static_cast<std::uint32_t>(
      std::ranges::count_if(held_, [](const auto& each) { return each.second.workers == 0; }));
}

}  // namespace yoke::remote
