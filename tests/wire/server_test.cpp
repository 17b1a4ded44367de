// Clients of a real server: bad networks, bad input, and what a worker may do.
#include <gtest/gtest.h>
#include <openssl/ssl.h>
#include <openssl/x509.h>

#include <future>
#include <random>

#include "exercise.hpp"
#include "relay.hpp"
#include "served.hpp"
#include "server/confine.hpp"

namespace yoke::remote {
namespace {

using namespace std::chrono_literals;
using test::contains;
using test::failure_of;
using testing::eventually;
using testing::exercise;
using testing::relay;
using testing::served;
using testing::task;

wait_limit patiently() { return {steady::now() + 1min}; }

endpoint loopback(int port) { return resolve({"127.0.0.1", static_cast<std::uint16_t>(port)}).front(); }

bool is_gone(std::uint64_t process) { return kill(static_cast<pid_t>(process), 0) != 0; }

// Whether the other end closes it in the end.
bool is_dropped(int socket) {
  return eventually([&] {
    std::array<char, 4096> ignored{};
    const ssize_t got = recv(socket, ignored.data(), ignored.size(), MSG_DONTWAIT);
    return got == 0 || (got < 0 && errno != EAGAIN);
  });
}

TEST(network, nothing_is_lost_or_repeated_over_1000_cuts) {
  const served server;
  for (const std::uint64_t mean : {3'000, 30'000, 300'000, 1'000'000}) {
    const relay network(server.port, {.seed = mean, .cuts = 250, .mean_bytes_between_cuts = mean});
    const auto worker = server.open(network.port());
    exercise work(*worker);
    std::mt19937_64 random(mean);
    std::uint64_t orders = 0;
    for (; network.cuts_made() < 250; ++orders) {
      const auto what = static_cast<task>(random() % (static_cast<unsigned>(task::side) + 1));
      const std::uint64_t answer = work.run(what, random() % (8 * mean) >> random() % 8);
      if (what == task::count) {
        ASSERT_EQ(answer, orders);
      }
    }
    EXPECT_EQ(work.run(task::count), orders);
  }
}

TEST(network, work_goes_on_after_a_black_hole) {
  const served server;
  relay network(server.port);
  // A client this patient gives a silent connection up after three seconds.
  const auto worker = server.open(network.port(), 21);
  exercise work(*worker);
  work.run(task::both_ways, 300'000);
  const std::uint64_t process = work.run(task::process);
  network.black_hole(true);
  auto waiting = std::async(std::launch::async, [&] {
    work.run(task::both_ways, 5 << 20);
    return work.run(task::process);
  });
  EXPECT_EQ(waiting.wait_for(1s), std::future_status::timeout);
  network.black_hole(false);
  EXPECT_EQ(waiting.get(), process);
}

TEST(network, both_ends_give_up_on_a_lasting_black_hole) {
  const served server("--grace 3");
  relay network(server.port);
  const auto worker = server.open(network.port(), 3);
  exercise work(*worker);
  const std::uint64_t process = work.run(task::process);
  work.run(task::hang);
  std::this_thread::sleep_for(50ms);
  network.black_hole(true);
  EXPECT_TRUE(
      contains(failure_of([&] { work.run(task::count); }), worker->peer() + ": out of reach for 3 s"));
  EXPECT_TRUE(server.logs("out of reach for 3 s"));
  EXPECT_TRUE(is_gone(process));
}

TEST(network, heartbeats_keep_an_idle_link) {
  const served server("--grace 3");
  const auto worker = server.open(0, 3);
  exercise work(*worker);
  work.run(task::count);
  std::this_thread::sleep_for(4s);
  EXPECT_EQ(work.run(task::count), 1U);
}

TEST(network, the_relay_delays_and_caps) {
  EXPECT_GE(testing::tls_round_trip({.delay = 2ms}), 4e-3);
  const served server;
  const relay network(server.port, {.bytes_a_second = 10e6});
  const auto worker = server.open(network.port());
  const auto start = steady::now();
  exercise(*worker).run(task::download, 1'000'000);
  EXPECT_GE(steady::now() - start, 100ms);
}

TEST(server, when_it_is_killed_workers_end_and_calls_fail) {
  served server;
  const auto worker = server.open(0, 3);
  exercise work(*worker);
  work.run(task::hang);
  server.signal(SIGKILL);
  server.wait();
  EXPECT_TRUE(contains(failure_of([&] { work.run(task::count); }), "out of reach for 3 s (cannot connect"));
}

TEST(server, a_crash_is_named_and_harms_no_other_client) {
  const served server;
  const auto unlucky = server.open();
  const auto other = server.open();
  exercise work(*unlucky);
  work.run(task::crash);
  EXPECT_TRUE(contains(failure_of([&] { work.run(task::count); }), "its worker crashed (Killed)"));
  EXPECT_EQ(exercise(*other).run(task::count), 0U);
}

TEST(server, refuses_with_the_address_and_the_cause) {
  served server("--max-clients 1");
  const std::string name = server.at()->name();
  EXPECT_EQ(
      failure_of([&] { server.at()->ask({.version = 1}, 1min); }),
      name + ": the server speaks another protocol version; use the same release of Yoke on both machines");
  EXPECT_TRUE(
      contains(failure_of([&] { server.at()->ask({.wanted = purpose::join}, 1min); }), "no longer has"));

  auto first = server.open();
  EXPECT_EQ(failure_of([&] { (void)server.open(); }), name + ": the server is full: it has 1 of 1 clients");
  EXPECT_EQ(server.at()->ask({.wanted = purpose::count}, 1min).clients, 1U);
  first.reset();
  EXPECT_TRUE(server.logs("the client left"));
  EXPECT_NO_THROW((void)server.open());

  server.key[0] ^= 1;
  EXPECT_EQ(failure_of([&] { (void)server.open(); }), name + ": wrong key");
  EXPECT_TRUE(server.logs(": wrong key"));
}

TEST(server, drains_on_sigterm) {
  served server;
  relay network(server.port);
  auto worker = server.open(network.port());
  server.signal(SIGTERM);
  ASSERT_TRUE(server.logs("draining"));
  EXPECT_TRUE(contains(failure_of([&] { (void)server.open(); }), "shutting down"));
  network.cut_all();
  exercise work(*worker);
  work.run(task::both_ways, 1 << 20);
  EXPECT_EQ(work.run(task::count), 1U);
  worker.reset();
  EXPECT_EQ(server.wait(), 0);
}

TEST(server, drops_bad_input_while_others_go_on) {
  const served server;
  const auto good = server.open();
  std::vector<descriptor> strangers;
  const auto stranger = [&](const std::string& says) {
    strangers.push_back(connect_to(loopback(server.port), patiently()));
    send(strangers.back().get(), says.data(), says.size(), MSG_NOSIGNAL);
  };
  for (int i = 0; i < 600; ++i) stranger(i % 2 ? "" : "\x16\x03\x01\x02");
  stranger("GET / HTTP/1.1\r\n\r\n");
  stranger(std::string("\x16\x03\x01\x3f\xff\x01\x01\xff\xff", 9) + std::string(1 << 20, '\x16'));

  // With the key: half a request, a senseless one, and a worker that is never spoken to.
  tls halting(connect_to(loopback(server.port), patiently()), role::client, server.key);
  halting.handshake(patiently());
  halting.send(bytes_of(protocol_version()), patiently());
  EXPECT_TRUE(contains(failure_of([&] { server.at()->ask({.stream = 200}, 1min); }), "makes no sense"));
  reply answer;
  const ticket unused = server.at()->greet({.wanted = purpose::open, .session{1}}, patiently(), answer);

  const auto babbling = server.open();
  babbling->calls().write(std::vector<std::byte>(100, std::byte{0xff}));
  EXPECT_TRUE(contains(failure_of([&] { exercise(*babbling).run(task::count); }), "garbled"));

  EXPECT_EQ(exercise(*good).run(task::count), 0U);
  for (const descriptor& each : strangers) ASSERT_TRUE(is_dropped(each.get()));
  EXPECT_TRUE(is_dropped(halting.socket()));
  EXPECT_TRUE(is_dropped(unused.socket.get()));
  EXPECT_TRUE(eventually([&] { return server.at()->ask({}, 1min).clients == 1; }));
}

TEST(client, refuses_a_server_that_has_only_a_certificate) {
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(EVP_EC_gen("P-256"), EVP_PKEY_free);
  const std::unique_ptr<X509, decltype(&X509_free)> certificate(X509_new(), X509_free);
  X509_gmtime_adj(X509_getm_notBefore(certificate.get()), -60);
  X509_gmtime_adj(X509_getm_notAfter(certificate.get()), 3600);
  X509_set_pubkey(certificate.get(), key.get());
  ASSERT_GT(X509_sign(certificate.get(), key.get(), EVP_sha256()), 0);
  const std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> context(SSL_CTX_new(TLS_server_method()),
                                                                  SSL_CTX_free);
  ASSERT_EQ(SSL_CTX_use_cert_and_key(context.get(), certificate.get(), key.get(), nullptr, 1), 1);

  const descriptor listener = listen_on(loopback(0));
  auto accepted = std::async(std::launch::async, [&] {
    patiently().wait(listener.get(), POLLIN);
    const descriptor socket(accept(listener.get(), nullptr, nullptr));
    const std::unique_ptr<SSL, decltype(&SSL_free)> ssl(SSL_new(context.get()), SSL_free);
    SSL_set_fd(ssl.get(), socket.get());
    return SSL_accept(ssl.get());
  });
  server impostor(local_endpoint(listener).numeric(), secret{1});
  EXPECT_TRUE(
      contains(failure_of([&] { impostor.ask({}, 1min); }), "offers a certificate in place of the key"));
  EXPECT_NE(accepted.get(), 1);
}

TEST(client, gives_up_on_a_server_that_never_answers) {
  const descriptor listener = listen_on(loopback(0));
  server silent(local_endpoint(listener).numeric(), secret{1});
  EXPECT_TRUE(contains(failure_of([&] { silent.ask({}, 300ms); }), "no "));
}

TEST(worker, gets_its_settings_and_only_the_variables_of_cuda) {
  const served server("--gpu-memory 1.5G");
  const auto worker = server.open();
  exercise work(*worker);
  EXPECT_EQ(work.run(task::gpu_memory), 3U << 29);
  EXPECT_TRUE(work.ask(task::variable, "CUDA_SETTING"));
  EXPECT_FALSE(work.ask(task::variable, "A_SECRET"));
  const std::string status =
      support::read_file("/proc/" + std::to_string(work.run(task::process)) + "/status", 1 << 16);
  EXPECT_FALSE(contains(status, "Uid:\t0\t"));
  EXPECT_TRUE(contains(status, "CapEff:\t0000000000000000"));
}

TEST(worker, cannot_reach_the_key_even_as_its_owner) {
  if (!can_hide_files()) GTEST_SKIP() << "this kernel has no Landlock";
  const served server(geteuid() == 0 ? "--user root" : "");
  const auto worker = server.open();
  exercise work(*worker);
  const std::string supervisor = "/proc/" + std::to_string(server.process());
  for (const std::string& hidden : {server.path("keys/key"), "/proc/self/root" + server.path("keys/key"),
                                    supervisor + "/mem", supervisor + "/environ"}) {
    EXPECT_FALSE(work.ask(task::read_file, hidden)) << hidden;
  }
  EXPECT_TRUE(work.ask(task::read_file, server.path("log")));
  EXPECT_TRUE(work.ask(task::read_file, "/proc/self/maps"));
  EXPECT_TRUE(work.ask(task::write_file, server.path("cache/code")));
  EXPECT_TRUE(work.ask(task::read_file, server.path("cache/code")));
  EXPECT_TRUE(work.ask(task::write_file, "/dev/null"));
  const std::string elsewhere = "/var/tmp/yoke-test-" + std::to_string(getpid());
  EXPECT_FALSE(work.ask(task::write_file, elsewhere));
  std::remove(elsewhere.c_str());
}

}  // namespace
}  // namespace yoke::remote
