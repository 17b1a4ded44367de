// The rules by which a server hands out its GPUs, with no processes and a made-up clock.
#include "server/pool.hpp"

#include <gtest/gtest.h>

#include <list>
#include <random>

namespace yoke::remote {
namespace {

using namespace std::chrono_literals;

constexpr std::uint32_t seats = 1000;
constexpr steady::time_point start{1h};

gpu_record card(std::uint64_t memory, std::uint64_t used = 0, std::uint32_t busy = 0) {
  return {.busy_percent = busy, .memory = memory, .free_memory = memory - used};
}

struct one_server : pool {
  explicit one_server(const std::vector<gpu_record>& cards, std::uint64_t most = 0) : pool(most, 70s) {
    sees(cards);
  }

  void sees(const std::vector<gpu_record>& cards) {
    survey_begins();
    update(cards);
  }
  // A client's id is also its number in line.
  gpu_offer asks(unsigned char who, std::uint64_t memory, std::uint32_t count = 1, std::uint32_t take = 0) {
    return wish({who}, {who, memory, count, take}, seats, start).value_or(gpu_offer{});
  }
  // The GPU that it gets, or -1.
  int takes(unsigned char who, std::uint64_t memory) {
    return asks(who, memory, 1, 1).taken == 1 ? static_cast<int>(find_held({who})->gpus.at(0)) : -1;
  }
};

TEST(pool, gives_the_least_loaded_gpu_that_fits) {
  one_server server({card(100, 50), card(100, 0, 90), card(100, 20), card(10)});
  EXPECT_EQ(server.takes(1, 40), 2);
  EXPECT_EQ(server.takes(2, 5), 3);
  EXPECT_EQ(server.takes(3, 40), 0);
  EXPECT_EQ(server.takes(4, 41), 1);
  EXPECT_EQ(server.takes(5, 60), -1);
  EXPECT_EQ(server.asks(6, 101).suitable, 0U);
  EXPECT_EQ(server.waiting(), 1U);
}

TEST(pool, a_whole_gpu_is_shared_with_no_lease) {
  one_server server({card(100, 5)});
  EXPECT_EQ(server.takes(1, 0), 0);
  EXPECT_EQ(server.takes(2, 1), -1);
  server.release({1});
  EXPECT_EQ(server.takes(2, 1), 0);
  EXPECT_EQ(server.takes(3, 0), -1);
}

TEST(pool, the_servers_limit_is_the_largest_share) {
  one_server server({card(100)}, 40);
  EXPECT_EQ(server.asks(1, 41).suitable, 0U);
  EXPECT_EQ(server.takes(2, 0), 0);
  EXPECT_EQ(server.takes(3, 0), 0);
  EXPECT_EQ(server.takes(4, 0), -1);
}

TEST(pool, counts_other_programs_memory_beside_a_lease_that_has_not_used_its_own) {
  one_server server({card(80, 50)});
  EXPECT_EQ(server.takes(1, 20), 0);
  server.sees({card(80, 50)});
  EXPECT_EQ(server.takes(2, 25), -1);
  server.sees({card(80, 20)});
  EXPECT_EQ(server.takes(2, 25), 0);
}

TEST(pool, a_late_survey_does_not_blame_others_for_an_ended_lease) {
  one_server server({card(80)});
  EXPECT_EQ(server.takes(1, 40) + server.takes(2, 30), 0);
  server.survey_begins();
  server.release({1});
  server.update(std::vector{card(80, 70)});
  server.sees({card(80, 30)});
  EXPECT_EQ(server.takes(3, 50), 0);
}

TEST(pool, small_wishes_pass_a_large_one_only_where_it_has_no_claim) {
  one_server server({card(100), card(100), card(20)});
  EXPECT_EQ(server.takes(1, 60), 0);
  EXPECT_EQ(server.takes(2, 70), 1);
  EXPECT_EQ(server.takes(3, 90), -1);
  EXPECT_EQ(server.takes(4, 20), 2);
  EXPECT_EQ(server.takes(5, 20), 1);
  EXPECT_EQ(server.takes(6, 20), -1);
  server.release({1});
  EXPECT_EQ(server.takes(6, 20), -1);
  EXPECT_EQ(server.takes(3, 90), 0);
}

TEST(pool, a_wish_that_other_programs_block_holds_up_nobody) {
  one_server server({card(100, 30)});
  EXPECT_EQ(server.takes(1, 90), -1);
  EXPECT_EQ(server.takes(2, 50), 0);
}

TEST(pool, a_repeated_request_changes_nothing_and_waiting_gives_back) {
  one_server server({card(100), card(100)});
  EXPECT_EQ(server.takes(1, 0), 0);
  EXPECT_EQ(server.takes(1, 0), 0);
  EXPECT_EQ(server.leases_granted(), 1U);
  EXPECT_EQ(server.asks(1, 0).count, 2U);
  EXPECT_EQ(server.held(), 0U);
}

TEST(pool, the_silent_lose_their_place_but_not_while_they_have_workers) {
  one_server server({card(100)});
  EXPECT_EQ(server.takes(1, 0) + server.takes(2, 0), -1);
  server.expire(start + 6s);
  EXPECT_EQ(server.waiting(), 0U);
  server.renew({1}, start + 60s);
  server.expire(start + 130s);
  EXPECT_EQ(server.held(), 1U);
  server.count_worker({1}, 1);
  server.release({1});
  server.expire(start + 1h);
  EXPECT_EQ(server.find_held({1}), nullptr);
  EXPECT_EQ(server.gpus()[0].reserved, 100U);
  server.count_worker({1}, -1);
  server.expire(server.next_expiry());
  EXPECT_EQ(server.gpus()[0].reserved, 0U);
}

TEST(pool, the_last_seat_goes_to_the_first_in_line) {
  one_server server({card(100)});
  EXPECT_EQ(server.wish({1}, {1, 10, 1, 1}, 0, start).value_or(gpu_offer{.taken = 9}).taken, 0U);
  EXPECT_EQ(server.wish({2}, {2, 10, 1, 1}, 1, start).value_or(gpu_offer{.taken = 9}).taken, 0U);
  EXPECT_EQ(server.wish({1}, {1, 10, 1, 1}, 1, start).value_or(gpu_offer{}).taken, 1U);
}

TEST(pool, the_line_has_an_end) {
  one_server server({card(100)});
  for (std::uint64_t number = pool::most_waiting + 1; number > 1; --number)
    ASSERT_TRUE(server.wish({1}, {number, 0, 1, 0}, seats, start));
  EXPECT_FALSE(server.wish({2}, {1, 0, 1, 0}, seats, start));
}

// Does as `yoke run` does, but one request at a time, so that clients' requests can be shuffled.
struct client {
  enum class stage : std::uint8_t { asking, taking, giving_back, running, gone };

  lease_id id;
  gpu_wish wanted;
  std::vector<pool*> servers;
  stage now = stage::asking;
  std::size_t next = 0;
  std::uint32_t found = 0;
  std::array<std::uint32_t, 3> takes{};
  bool refused = false;

  void step() {
    gpu_wish asked = wanted;
    if (now == stage::taking) asked.take = takes.at(next);
    if (now == stage::running) {
      servers[next]->release(id);
    } else {
      const gpu_offer offer = servers[next]->wish(id, asked, seats, start).value_or(gpu_offer{});
      refused = refused || offer.taken != asked.take;
      if (now == stage::asking)
        found += takes.at(next) = std::min<std::uint32_t>(offer.count, wanted.count - found);
    }
    if (++next < servers.size()) return;
    if (now == stage::running) {
      now = stage::gone;
    } else if (now == stage::taking) {
      now = refused ? stage::giving_back : stage::running;
    } else {
      now = found == wanted.count ? stage::taking : stage::asking;
    }
    next = found = 0;
    refused = false;
  }
};

TEST(pool, in_any_order_of_requests_nobody_starves_and_no_gpu_is_overbooked) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    std::mt19937 random(seed);
    std::array servers{one_server({card(100), card(100)}), one_server({card(100)}),
                       one_server({card(100), card(50)})};
    std::list<client> clients;
    unsigned char arrivals = 0;
    // The first 20 must get through although others never stop coming.
    for (int steps = 0; arrivals < 20 || (!clients.empty() && clients.front().id[0] <= 20); ++steps) {
      ASSERT_TRUE(steps < 100'000 && arrivals < 250) << "seed " << seed;
      while (clients.size() < 6) {
        ++arrivals;
        const std::uint64_t memory = random() % 3 == 0 ? 0 : 1 + random() % 100;
        const auto count = static_cast<std::uint32_t>(1 + random() % 4);
        client& added = clients.emplace_back(client{
            {arrivals}, {1U + arrivals / 2U, memory, count, 0}, {servers.data(), &servers[1], &servers[2]}});
        std::ranges::shuffle(added.servers, random);
      }
      const auto chosen = std::next(clients.begin(), static_cast<int>(random() % clients.size()));
      chosen->step();
      if (chosen->now == client::stage::gone) clients.erase(chosen);
      for (const pool& server : servers) {
        for (const pool::gpu& each : server.gpus()) ASSERT_LE(each.reserved, each.memory) << "seed " << seed;
      }
    }
  }
}

}  // namespace
}  // namespace yoke::remote
