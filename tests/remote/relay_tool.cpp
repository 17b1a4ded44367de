// What scripts need of the relay, beyond the delay and the cap that yoke-relay gives.
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "relay.hpp"

namespace {

void cut_until_stopped(int port, const yoke::testing::relay_settings& settings) {
  sigset_t stop;
  sigemptyset(&stop);
  sigaddset(&stop, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &stop, nullptr);
  const yoke::testing::relay between(port, settings);
  std::printf("127.0.0.1:%d\n", between.port());
  std::fflush(stdout);
  int got = 0;
  sigwait(&stop, &got);
  std::printf("%d cuts\n", between.cuts_made());
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view action = argc > 1 ? argv[1] : "";
  if (action == "cut" && argc == 5) {
    cut_until_stopped(std::atoi(argv[2]), {.cuts = std::atoi(argv[3]),
                                           .mean_bytes_between_cuts = std::strtoull(argv[4], nullptr, 10)});
  } else if (action == "round-trip" && argc == 3) {
    std::printf("%g\n",
                yoke::testing::tls_round_trip({.delay = std::chrono::nanoseconds(std::atol(argv[2]) * 500)}));
  } else {
    std::fputs(
        "relay_tool cut PORT CUTS MEAN_BYTES  prints its address, relays it to PORT, and counts its cuts at "
        "SIGTERM\n"
        "relay_tool round-trip MICROSECONDS   prints the seconds of a TLS round trip with that much added\n",
        stderr);
    return 2;
  }
}
