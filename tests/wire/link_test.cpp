// A link's two ends in one process, and the texts that name keys and servers.
#include <gtest/gtest.h>
#include <sys/socket.h>

#include <future>

#include "../program_support/helpers.hpp"
#include "exercise.hpp"
#include "wire/pair.hpp"
#include "wire/server.hpp"

namespace yoke::remote {
namespace {

using namespace std::chrono_literals;
using test::contains;
using test::failure_of;
using testing::task;

// A worker that does exercises until the link ends.
struct working_pair : link_pair {
  working_pair() : link_pair(connected_pair()) {}
  ~working_pair() {
    client->close();
    EXPECT_EQ(outcome.get(), "client: the client left");
  }

  testing::exercise work{*client};
  std::future<std::string> outcome = std::async(
      std::launch::async, [this] { return failure_of([&] { testing::serve_exercise(*worker, {}); }); });
};

// `field` is "VmRSS:" for now, or "VmHWM:" for the most so far.
std::size_t resident_bytes(const std::string& field = "VmRSS:") {
  const std::string status = support::read_file("/proc/self/status", 1 << 16);
  return std::stoul(status.substr(status.find(field) + field.size())) << 10;
}

TEST(link, carries_every_size_every_way) {
  working_pair ends;
  std::uint64_t orders = 0;
  for (const std::uint64_t size :
       {0, 1, 4096, 4097, 16384, 131072, 262143, 262144, 393217, 1 << 20, (2 << 20) - 1, (9 << 20) + 5}) {
    for (const task what :
         {task::post, task::fetch, task::upload, task::download, task::both_ways, task::side}) {
      ends.work.run(what, size);
      ++orders;
    }
  }
  EXPECT_EQ(ends.work.run(task::count), orders);
}

TEST(link, keeps_many_small_writes_in_order) {
  working_pair ends;
  for (std::uint64_t i = 0; i < 200'000; ++i) ends.work.run(task::post, i % 50);
  EXPECT_EQ(ends.work.run(task::count), 200'000U);
}

TEST(link, a_reader_that_stops_holds_up_only_its_own_writer) {
  const link_pair ends = connected_pair();
  constexpr std::uint64_t words = 3 * window_of(calls_stream) / 8;
  std::atomic<std::uint64_t> written = 0;
  const std::jthread writer([&] {
    for (std::uint64_t i = 0; i < words; written = ++i) ends.client->calls().write(bytes_of(i));
  });
  while (8 * written < window_of(calls_stream)) std::this_thread::sleep_for(1ms);

  std::vector<std::byte> back(3 * window_of(calls_stream), std::byte{7});
  auto other_way = std::async(std::launch::async, [&, sent = back] { ends.worker->calls().write(sent); });
  std::ranges::fill(back, std::byte{});
  ends.client->calls().read(back);
  other_way.get();
  EXPECT_EQ(back.back(), std::byte{7});
  EXPECT_EQ(8 * written, window_of(calls_stream));

  std::uint64_t in_order = 0;
  for (std::uint64_t i = 0, got = 0; i < words; ++i) {
    ends.worker->calls().read(writable_bytes_of(got));
    in_order += got == i;
  }
  EXPECT_EQ(in_order, words);
}

TEST(link, the_peer_reads_what_was_written_before_closing) {
  const link_pair ends = connected_pair();
  ends.worker->calls().write(bytes_of(42));
  ends.worker->close();
  int got = 0;
  ends.client->calls().read(writable_bytes_of(got));
  EXPECT_EQ(got, 42);
  EXPECT_EQ(failure_of([&] { ends.client->calls().read(writable_bytes_of(got)); }),
            "server: the server ended the session");
  EXPECT_THROW(ends.worker->calls().write(bytes_of(1)), link_error);
}

TEST(link, closing_ends_every_wait) {
  const link_pair ends = connected_pair();
  std::vector<std::byte> lots(2 * window_of(calls_stream));
  const auto read_one = [](channel& from) {
    std::byte one{};
    from.read({&one, 1});
  };
  std::array waits{std::async(std::launch::async, [&] { read_one(ends.client->calls()); }),
                   std::async(std::launch::async, [&] { ends.client->side().write(lots); }),
                   std::async(std::launch::async, [&] { read_one(ends.worker->calls()); }),
                   std::async(std::launch::async, [&] {
                     ends.client->transfer(direction::receiving, 1 << 20,
                                           [&](const stripe& part) { read_one(part.through); });
                   })};
  std::this_thread::sleep_for(20ms);
  ends.client->close();
  for (auto& each : waits) EXPECT_THROW(each.get(), link_error);
}

TEST(link, a_transfer_rethrows_and_ends_the_link) {
  const link_pair ends = connected_pair();
  const auto fail_in_lane_3 = [](const stripe& part) {
    if (part.lane == 3) throw std::out_of_range("lane 3");
  };
  EXPECT_THROW(ends.client->transfer(direction::sending, 8 << 20, fail_in_lane_3), std::out_of_range);
  EXPECT_THROW(ends.client->calls().flush(), link_error);
}

TEST(link, gives_memory_back_when_idle) {
  working_pair ends;
  ends.work.run(task::both_ways, 32 << 20);
  ends.work.run(task::count);
  // Lanes that ended early may have given theirs back already.
  const std::size_t busy = resident_bytes("VmHWM:");
  constexpr std::size_t rings = 2 * stripe::most_lanes * window_of(first_upload_stream);
  for (int i = 0; i < 600 && resident_bytes() + rings * 3 / 4 > busy; ++i) std::this_thread::sleep_for(100ms);
  EXPECT_LE(resident_bytes() + rings * 3 / 4, busy);
  ends.work.run(task::both_ways, 3 << 20);
}

TEST(tls, goes_on_after_renewing_its_keys_and_notices_damage) {
  auto [near, far] = socket_pair(SOCK_STREAM);
  tls client(std::move(near), role::client, secret{1});
  tls server(std::move(far), role::server, secret{1});
  for (int step = 0; step < 3; ++step)
    EXPECT_EQ(client.try_handshake() + server.try_handshake(), step ? 2 : 0);
  EXPECT_EQ(client.derive_secret(), server.derive_secret());
  const wait_limit limit{steady::now() + 1min};
  int got = 0;
  for (int i = 1; i <= 3; ++i) {
    client.renew_keys();
    client.send(bytes_of(i), limit);
    server.receive(writable_bytes_of(got), limit);
    EXPECT_EQ(got, i);
  }
  const std::string forged = std::string("\x17\x03\x03\x00\x20", 5) + std::string(32, 'x');
  ASSERT_EQ(send(client.socket(), forged.data(), forged.size(), 0), std::ssize(forged));
  EXPECT_TRUE(contains(failure_of([&] { server.receive(writable_bytes_of(got), limit); }), "damaged"));
}

TEST(key, reads_as_people_save_it) {
  const std::string hex = "00ff10a5" + std::string(56, 'c');
  for (const std::string& saved :
       {hex, hex + "\r\n", "\xEF\xBB\xBF" + hex + "\n\n", " 00FF10A5\n" + hex.substr(8)}) {
    EXPECT_EQ(to_hex(parse_key(saved)), hex);
  }
  EXPECT_EQ(failure_of([&] { parse_key(hex.substr(1)); }), "it has 63 hex digits");
  EXPECT_EQ(failure_of([&] { parse_key(hex + hex); }), "it has 128 hex digits");
  EXPECT_TRUE(contains(failure_of([&] { parse_key(hex + "\n# mine"); }), "line 2"));
  EXPECT_TRUE(contains(failure_of([&] { read_key("/dev/zero"); }), "far too long"));
  EXPECT_TRUE(contains(failure_of([&] { read_key("/"); }), "Is a directory"));
}

TEST(address, reads_each_form) {
  EXPECT_EQ(address::parse("gpu-box").text(), "gpu-box:7965");
  EXPECT_EQ(address::parse("127.0.0.1:80").text(), "127.0.0.1:80");
  EXPECT_EQ(address::parse("::1").text(), "[::1]:7965");
  EXPECT_EQ(address::parse("[::1]:65535").text(), "[::1]:65535");
  for (const char* wrong :
       {"", ":80", "box:", "box:65536", "box:-1", "box:8o", "a,b", "[::1]80", "tcp://box"}) {
    EXPECT_TRUE(contains(failure_of([&] { address::parse(wrong); }), "is not HOST or HOST:PORT")) << wrong;
  }
}

}  // namespace
}  // namespace yoke::remote
