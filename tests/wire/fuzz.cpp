// Usage: wire_fuzz [ROUNDS [SEED]]. Feeds damaged input to everything that decodes what a peer or a user
// sends. It is built with the address and undefined-behaviour sanitizers, and each part checks that it
// reached both outcomes.
#include <sys/signalfd.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <random>
#include <sstream>

#include "remote/cuda_runtime_check.hpp"
#include "server/supervisor.hpp"
#include "wire/server.hpp"

namespace yoke::remote {
namespace {

using namespace std::chrono_literals;
using generator = std::mt19937_64;

wait_limit patiently() { return {steady::now() + 1min}; }

template <class T>
std::string text_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

// Leaves one input in four whole.
std::string damaged(std::string bytes, generator& random) {
  for (auto changes = random() % 4; changes > 0 && !bytes.empty(); --changes) {
    const std::size_t place = random() % bytes.size();
    const auto how = random() % 5;
    if (how == 0) bytes[place] = static_cast<char>(bytes[place] ^ 1 << random() % 8);
    if (how == 1) bytes[place] = static_cast<char>(random());
    if (how == 2) bytes.replace(place, 4, 4, '\xff');
    if (how == 3) bytes.insert(place, bytes.substr(random() % bytes.size(), random() % 40));
    if (how == 4) bytes.erase(place, random() % 40);
  }
  return bytes;
}

// `accepts` returns or throws whether the input was taken.
void fuzz(const char* name, int rounds, const std::function<bool()>& accepts) {
  int taken = 0;
  for (int round = 0; round < rounds; ++round) {
    try {
      taken += accepts();
    } catch (const std::runtime_error&) {
      continue;
    }
  }
  std::printf("%s: %d of %d accepted\n", name, taken, rounds);
  if (taken == 0 || taken == rounds) throw std::logic_error("the input reaches only one outcome");
}

constexpr int local = SOCK_STREAM | SOCK_NONBLOCK;

// A client with the key sends these frames to a worker that reads, and that has written.
bool worker_takes_frames(generator& random) {
  const auto worker = make_worker_link("fuzzer", 1min);
  worker->calls().write(bytes_of(random()));
  auto [near, far] = socket_pair(local);
  worker->offer(calls_stream, {std::move(far), secret{1}});
  std::size_t payload = 0;
  std::string frames = text_of(frame{frame_kind::resume, 1000, 0});
  for (auto count = random() % 6 + 1; count > 0; --count) {
    const auto size = static_cast<std::uint32_t>(random() % 16 == 0 ? random() % 20'000 : random() % 20);
    frames += text_of(frame{frame_kind::data, size, 0}) + std::string(size, 'x');
    payload += size;
  }
  frames = damaged(frames + text_of(frame{frame_kind::goodbye}), random);

  std::size_t got = 0;
  std::jthread reader([&, step = random() % 2 ? std::size_t{1} : std::max<std::size_t>(payload, 1)] {
    try {
      for (std::vector<std::byte> piece(step);; got += step) worker->calls().read(piece);
    } catch (const link_error&) {
      return;
    }
  });
  tls client(std::move(near), role::client, secret{1});
  try {
    client.handshake(patiently());
    client.send(std::as_bytes(std::span(frames)), patiently());
    shutdown(client.socket(), SHUT_WR);
    for (std::byte ignored{};;) client.receive({&ignored, 1}, patiently());
  } catch (const connection_error&) {
    // Unless that ended the link, it must take a new connection, on which an unknown frame ends it.
    auto [again, theirs] = socket_pair(local);
    worker->offer(calls_stream, {std::move(theirs), secret{2}});
    tls second(std::move(again), role::client, secret{2});
    while (worker->cause().empty() && !second.try_handshake()) std::this_thread::sleep_for(100us);
    if (worker->cause().empty()) second.send(bytes_of(frame{frame_kind{9}}), patiently());
    patiently().wait(worker->ended_event(), POLLIN);
  }
  reader.join();
  return worker->cause() == "the client left" && got == payload;
}

void fuzz_supervisor(int rounds, generator& random) {
  const descriptor listener = listen_on(resolve({"127.0.0.1", 0}).front());
  const endpoint where = local_endpoint(listener);
  const auto signals = socket_pair(local);
  const descriptor metrics = listen_on(resolve({"127.0.0.1", 0}).front());
  workers all("/bin/true", {}, {.most_clients = 4});
  const secret key{1};
  const std::jthread serving([&] { supervise(listener, signals[0], key, all, metrics); });
  const std::shared_ptr<void> stop(nullptr, [&](void*) {
    signalfd_siginfo interrupt{};
    interrupt.ssi_signo = SIGINT;
    send(signals[1].get(), &interrupt, sizeof interrupt, 0);
  });

  auto [near, far] = socket_pair(local);
  tls(std::move(near), role::client, key).try_handshake();
  std::string hello(4096, ' ');
  hello.resize(static_cast<std::size_t>(recv(far.get(), hello.data(), hello.size(), 0)));
  fuzz("hellos", rounds, [&] {
    const descriptor stranger = connect_to(where, patiently());
    const std::string sent = damaged(hello, random);
    send(stranger.get(), sent.data(), sent.size(), MSG_NOSIGNAL);
    shutdown(stranger.get(), SHUT_WR);
    patiently().wait(stranger.get(), POLLIN);
    char record_type = 0;
    return recv(stranger.get(), &record_type, 1, 0) == 1 && record_type == 0x16;
  });
  fuzz("requests", rounds, [&] {
    tls client(connect_to(where, patiently()), role::client, key);
    client.handshake(patiently());
    const request whole{.wanted = static_cast<purpose>(random() % 10),
                        .lease = {static_cast<unsigned char>(random() % 2)},
                        .wish = {.number = 1, .count = 1}};
    const std::string sent = damaged(text_of(whole), random);
    client.send(std::as_bytes(std::span(sent)), patiently());
    shutdown(client.socket(), SHUT_WR);
    reply answer;
    client.receive(writable_bytes_of(answer), patiently());
    return answer.accepted == 1;
  });
  fuzz("scrapes", rounds, [&] {
    const descriptor stranger = connect_to(local_endpoint(metrics), patiently());
    const std::string sent = damaged("GET /metrics HTTP/1.1\r\nHost: box\r\n\r\n", random);
    send(stranger.get(), sent.data(), sent.size(), MSG_NOSIGNAL);
    shutdown(stranger.get(), SHUT_WR);
    patiently().wait(stranger.get(), POLLIN);
    std::string got(12, ' ');
    recv(stranger.get(), got.data(), got.size(), 0);
    return got == "HTTP/1.1 200";
  });
}

// A lane whose peer has sent `input`, and then nothing more.
struct recorded_link final : link, channel {
  std::string input;

  void read(std::span<std::byte> bytes) override {
    if (bytes.size() > input.size()) throw link_error("the end");
    input.erase(0, input.copy(reinterpret_cast<char*>(bytes.data()), bytes.size()));
  }
  void transfer(direction, std::size_t size, const std::function<void(const stripe&)>& move) override {
    move({*this, 0, 0, size});
  }
  bool is_readable() override { return true; }
  void write(std::span<const std::byte>) override {}
  void flush() override {}
  channel& calls() override { return *this; }
  channel& side() override { return *this; }
  [[nodiscard]] const std::string& peer() const override { return input; }
  void close() override {}
  void abandon() noexcept override {}
};

bool lane_takes_notes(generator& random) {
  using kind = lane_note::kind;
  const auto peer = std::make_shared<recorded_link>();
  peer->input = damaged(text_of(lane_note{kind::meet}) + text_of(lane_note{kind::plain, 3}) + "abc" +
                            text_of(lane_note{kind::failed}) + text_of(lane_note{kind::plain, 2}) + "de",
                        random);
  std::string got(5, ' ');
  with_ucx(peer, "lo", std::make_shared<ucx_use>())
      ->transfer(direction::receiving, got.size(),
                 [&](const stripe& part) { part.through.read(std::as_writable_bytes(std::span(got))); });
  return got == "abcde";
}

// Damages the parts that are decoded: the header, and the section table at the end.
void fuzz_programs(int rounds, generator& random) {
  std::string file = (std::ostringstream() << std::ifstream("/bin/true").rdbuf()).str();
  file.replace(file.find("libc.so.6"), 15, std::string("libcudart.so.9") + '\0');
  fuzz("programs", rounds, [&] {
    const std::size_t tail = file.size() - 2048;
    const std::string input = damaged(file.substr(0, 64), random).append(64, 0).substr(0, 64) +
                              file.substr(64, tail - 64) + damaged(file.substr(tail), random);
    const std::vector<char> exact(input.begin(), input.end());
    return cli::cuda_runtime_problem({exact.data(), exact.size()}).empty();
  });
}

}  // namespace
}  // namespace yoke::remote

int main(int argc, char** argv) {
  using namespace yoke::remote;  // NOLINT(google-build-using-namespace)
  const int rounds = argc > 1 ? std::stoi(argv[1]) : 500;
  generator random(argc > 2 ? std::stoull(argv[2]) : 1);
  fuzz("keys", 10 * rounds,
       [&] { return parse_key(damaged(std::string(64, 'a') + "\r\n", random))[0] != 0; });
  fuzz("addresses", 10 * rounds, [&] {
    const std::string text = address::parse(damaged(random() % 2 ? "[::1]:7965" : "box:80", random)).text();
    if (address::parse(text).text() != text) throw std::logic_error("an address does not read back: " + text);
    return true;
  });
  fuzz_programs(4 * rounds, random);
  fuzz("frames", rounds, [&] { return worker_takes_frames(random); });
  fuzz("notes", 10 * rounds, [&] { return lane_takes_notes(random); });
  fuzz_supervisor(rounds, random);
}
