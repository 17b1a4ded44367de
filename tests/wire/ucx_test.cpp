// Copies over UCX's TCP and shared-memory transports, between this process and a real worker.
#include <gtest/gtest.h>

#include <future>

#include "exercise.hpp"
#include "relay.hpp"
#include "served.hpp"
#include "wire/ucx_pipe.hpp"

namespace yoke::remote {
namespace {

using testing::exercise;
using testing::relay;
using testing::served;
using testing::task;

// Shared memory needs both ends to be one user.
std::string with_interface(const std::string& name) {
  return "--ucx " + name + (geteuid() == 0 && name == "shm" ? " --user root" : "");
}

std::string libraries_of(std::uint64_t process) {
  return support::read_file("/proc/" + std::to_string(process) + "/maps", 16 << 20);
}

// Of this process's TCP connections, those that do not lead to `port` are UCX's.
void cut_all_but(int port) {
  for (int number = 3; number < 1024; ++number) {
    endpoint peer;
    if (getpeername(number, reinterpret_cast<sockaddr*>(&peer.storage), &peer.size) == 0 &&
        peer.storage.ss_family != AF_UNIX && peer.numeric().port != port) {
      shutdown(number, SHUT_RDWR);
    }
  }
}

class ucx_over_tcp : public ::testing::Test {
  void SetUp() override {
    for (const auto& [variable, value] : ucx_environment) setenv(variable, value, 1);
    const std::string problem = test::failure_of([] { ucx_pipe::check("lo"); });
    if (problem.find("built without") != std::string::npos) GTEST_SKIP() << problem;
  }
};

class ucx : public ucx_over_tcp, public ::testing::WithParamInterface<std::string> {};
INSTANTIATE_TEST_SUITE_P(over, ucx, ::testing::Values("lo", "shm"),
                         [](const auto& each) { return each.param; });

TEST_P(ucx, carries_every_size_and_loses_nothing_when_tls_is_cut) {
  const served server(with_interface(GetParam()));
  const relay network(server.port, {.cuts = 100, .mean_bytes_between_cuts = 20'000});
  const session_terms terms{.ucx = GetParam()};
  const auto worker = server.open(network.port(), 70, terms);
  exercise work(*worker);
  std::uint64_t orders = 0;
  std::uint64_t bytes = 0;
  do {
    for (const std::uint64_t size : {1, 4097, 262144, 393217, (9 << 20) + 5}) {
      for (const task what : {task::upload, task::download, task::both_ways}) work.run(what, size);
      orders += 3;
      bytes += 4 * size;
    }
  } while (network.cuts_made() < 100);
  EXPECT_EQ(work.run(task::count), orders);
  EXPECT_FALSE(terms.use->failed);
  EXPECT_GT(terms.use->bytes, bytes / 2);
}

TEST_F(ucx_over_tcp, loses_nothing_when_it_is_cut) {
  const served server(with_interface("lo"));
  for (const task what : {task::upload, task::download, task::both_ways}) {
    const session_terms terms{.ucx = "lo"};
    const auto worker = server.open(0, 70, terms);
    exercise work(*worker);
    auto copying = std::async(std::launch::async, [&] {
      std::uint64_t orders = 0;
      for (; !terms.use->failed; ++orders) work.run(what, 3 << 20);
      work.run(task::both_ways, 3 << 20);
      return orders + 1;
    });
    EXPECT_TRUE(testing::eventually([&] { return terms.use->bytes > 8 << 20; }));
    // UCX may replace a connection by itself.
    EXPECT_TRUE(testing::eventually([&] {
      cut_all_but(server.port);
      return terms.use->failed.load();
    }));
    const std::uint64_t orders = copying.get();
    EXPECT_EQ(work.run(task::count), orders);
  }
}

TEST_F(ucx_over_tcp, gives_way_to_tls_if_the_two_ends_cannot_meet) {
  const served server(with_interface("lo"));
  for (const char* interface : {"shm", "no-such-interface"}) {
    for (const task what : {task::upload, task::download}) {
      const session_terms terms{.ucx = interface};
      const auto worker = server.open(0, 70, terms);
      exercise work(*worker);
      work.run(what, 1 << 20);
      EXPECT_EQ(work.run(task::count), 1U);
      EXPECT_TRUE(terms.use->failed);
      EXPECT_EQ(terms.use->bytes, 0U);
    }
  }
}

TEST_F(ucx_over_tcp, is_off_unless_both_ends_name_an_interface) {
  for (const bool at_server : {false, true}) {
    const served server(at_server ? with_interface("lo") : "");
    const session_terms terms{.ucx = at_server ? "" : "lo"};
    const auto worker = server.open(0, 70, terms);
    exercise work(*worker);
    work.run(task::both_ways, 1 << 20);
    EXPECT_EQ(terms.use->bytes, 0U);
    EXPECT_FALSE(terms.use->failed);
    // Only root may look into a worker.
    if (geteuid() != 0) continue;
    EXPECT_FALSE(test::contains(libraries_of(work.run(task::process)), "libucp"));
    EXPECT_FALSE(test::contains(libraries_of(server.process()), "libucp"));
  }
}

}  // namespace
}  // namespace yoke::remote
