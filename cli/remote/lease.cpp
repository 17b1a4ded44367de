// Each round asks every server what it could give. If that is enough, the next takes the least loaded GPUs;
// if any server then refuses, the next gives all back. server/pool.hpp says why nobody waits for ever.
#include "remote/lease.hpp"

#include <algorithm>
#include <cstdio>
#include <set>
#include <utility>

#include "remote/settings.hpp"
#include "support/format.hpp"

namespace yoke::cli {
namespace {

using namespace std::chrono_literals;
using remote::steady;

struct member {
  remote::gpu_offer offer{};
  std::string failure{};
  steady::time_point ask_again{};  ///< After a failure. A server that is silent would hold up every round.
  bool reported = false;
  std::uint32_t take = 0;
};

class lease_request {
 public:
  lease_request(const named_servers& pool, const remote::lease_id& id, const remote_options& options)
      : pool_(pool),
        id_(id),
        options_(options),
        wish_{.memory = gpu_memory_bytes(options.gpu_memory),
              .count = static_cast<std::uint32_t>(options.gpus.value_or(1))},
        members_(pool.all.size()) {}

  server_list get() {
    try {
      while (!attempt()) std::this_thread::sleep_for(pause());
    } catch (const std::exception&) {
      for (member& each : members_) each.take = 0;
      leave_the_others();
      throw;
    }
    leave_the_others();
    server_list chosen;
    for (std::size_t index = 0; index < members_.size(); ++index) {
      if (members_[index].take != 0) chosen.push_back(pool_.all[index]);
    }
    return chosen;
  }

 private:
  bool attempt() {
    ask_all(false);
    if (!all_have_surveyed() || !is_possible()) return false;
    report_failures();
    if (wish_.number == 0) {
      for (const member& each : members_) wish_.number = std::max(wish_.number, each.offer.last_number);
      wish_.number = std::max(wish_.number, wish_.number + 1);
      ask_all(false);
    }
    if (!choose()) return false;
    ask_all(true);
    if (std::ranges::all_of(members_, [](const member& each) { return each.offer.taken == each.take; }))
      return true;
    for (member& each : members_) each.take = 0;
    ask_all(false);
    return false;
  }

  void ask_all(bool only_the_chosen) {
    pool_.for_each([&](std::size_t index) {
      member& each = members_[index];
      if ((only_the_chosen && each.take == 0) || each.offer.server == twin || steady::now() < each.ask_again)
        return;
      remote::request asked{.wanted = remote::purpose::lease, .lease = id_, .wish = wish_};
      asked.wish.take = each.take;
      const auto start = steady::now();
      try {
        each.offer = pool_.all[index]->ask(asked, first_answer_within).offer;
        each.failure.clear();
      } catch (const remote::link_error& failure) {
        each.offer = {};
        each.failure = failure.what();
        each.ask_again = steady::now() + 1s + 8 * (steady::now() - start);
      }
    });
    // A server that is listed under two names counts once.
    std::set<std::uint64_t> seen;
    for (member& each : members_) {
      if (each.failure.empty() && !seen.insert(each.offer.server).second)
        each.offer = {.server = twin, .surveyed = 1};
    }
  }

  [[nodiscard]] bool all_have_surveyed() const {
    return std::ranges::all_of(
        members_, [](const member& each) { return each.offer.surveyed != 0 || !each.failure.empty(); });
  }

  // One who is already in line outlasts a cut, or a server's restart.
  bool is_possible() {
    std::uint64_t suitable = 0;
    std::string failures;
    for (const member& each : members_) {
      suitable += each.offer.suitable;
      if (!each.failure.empty()) failures += "; " + each.failure;
    }
    if (suitable >= wish_.count) {
      last_possible_ = steady::now();
      return true;
    }
    if (wish_.number != 0 && steady::now() - last_possible_ < std::chrono::seconds(options_.patience_seconds))
      return false;
    if (members_.size() == 1 && !failures.empty()) throw std::runtime_error(members_[0].failure);
    throw std::runtime_error("the pool cannot give " + wish_text() + ": it has " + std::to_string(suitable) +
                             (wish_.memory != 0 ? " on which a client may have that much" : "") + failures);
  }

  void report_failures() {
    for (member& each : members_) {
      if (each.failure.empty() || std::exchange(each.reported, true)) continue;
      std::fprintf(stderr, "yoke: going on without %s\n", each.failure.c_str());
    }
  }

  // Among equal loads the first servers win, which keeps a program's GPUs together.
  bool choose() {
    std::vector<std::pair<std::uint8_t, std::size_t>> loads;
    for (std::size_t index = 0; index < members_.size(); ++index) {
      const remote::gpu_offer& offer = members_[index].offer;
      for (std::size_t gpu = 0; gpu < std::min(offer.count, remote::most_gpus); ++gpu)
        loads.emplace_back(offer.loads[gpu], index);
    }
    if (loads.size() < wish_.count) return false;
    std::ranges::sort(loads);
    for (const auto& [load, index] : std::span(loads).first(wish_.count)) ++members_[index].take;
    return true;
  }

  steady::duration pause() {
    const auto waited = steady::now() - start_;
    const auto limit =
        options_.wait_seconds != 0 ? std::chrono::seconds(options_.wait_seconds) : steady::duration::max();
    if (waited >= limit) {
      throw std::runtime_error("gave up waiting for " + wish_text() + " after " +
                               std::to_string(options_.wait_seconds) + " s");
    }
    if (!all_have_surveyed()) return 20ms;
    std::optional<std::uint32_t> ahead;
    for (const member& each : members_) {
      if (each.offer.suitable != 0) ahead = std::min(ahead.value_or(each.offer.ahead), each.offer.ahead);
    }
    if (waited > 1s && !std::exchange(told_, true)) {
      std::fprintf(stderr, "yoke: waiting for %s, with %u ahead in line\n", wish_text().c_str(),
                   ahead.value_or(0));
    }
    return std::min<steady::duration>(remote::between_wishes(ahead.value_or(0)), limit - waited);
  }

  void leave_the_others() const {
    pool_.for_each([&](std::size_t index) {
      const member& each = members_[index];
      if (each.take == 0 && each.failure.empty() && each.offer.server != twin)
        notify(*pool_.all[index], {.wanted = remote::purpose::release, .lease = id_});
    });
  }

  [[nodiscard]] std::string wish_text() const {
    return std::to_string(wish_.count) + (wish_.count == 1 ? " GPU" : " GPUs") +
           (wish_.memory != 0 ? " with " + support::format_bytes(wish_.memory) : "");
  }

  static constexpr std::uint64_t twin = ~std::uint64_t{0};

  const named_servers& pool_;
  const remote::lease_id& id_;
  const remote_options& options_;
  remote::gpu_wish wish_;
  std::vector<member> members_;
  steady::time_point start_ = steady::now();
  steady::time_point last_possible_;
  bool told_ = false;
};

}  // namespace

server_list lease_gpus(const named_servers& pool, const remote::lease_id& id, const remote_options& options) {
  return lease_request(pool, id, options).get();
}

}  // namespace yoke::cli
