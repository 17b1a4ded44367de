// yoke-relay: a slow or distant network, for trying programs by hand.
#include <unistd.h>

#include <cstdio>
#include <string>

#include "relay.hpp"

int main(int argc, char** argv) {
  try {
    if (argc < 2 || argc > 4) throw std::invalid_argument("arguments");
    const yoke::testing::relay between(
        std::stoi(argv[1]), {.delay = std::chrono::nanoseconds(argc > 2 ? std::stol(argv[2]) * 500 : 0),
                             .bytes_a_second = argc > 3 ? std::stod(argv[3]) * 1e6 / 8 : 0});
    std::printf("127.0.0.1:%d\n", between.port());
    std::fflush(stdout);
    pause();
  } catch (const std::logic_error&) {
    std::fputs(
        "usage: yoke-relay PORT [ROUND_TRIP_MICROSECONDS [MEGABITS_A_SECOND]]\n"
        "Prints its own address, and relays it to PORT on loopback.\n",
        stderr);
    return 2;
  }
}
