// A network on loopback: a TCP relay that adds delay, caps the rate, and fails on demand.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>

namespace yoke::testing {

struct relay_settings {
  std::chrono::nanoseconds delay{};  ///< Each way, so a round trip gains twice this.
  double bytes_a_second = 0;         ///< Each way, shared by all connections; 0 for no cap.
  std::uint64_t seed = 1;
  int cuts = 0;  ///< How many connections to cut, each at a random byte of one direction.
  std::uint64_t mean_bytes_between_cuts = 100'000;
};

/// Listens on a free port of 127.0.0.1, and passes each connection to `target_port` there.
class relay {
 public:
  explicit relay(int target_port, const relay_settings& settings = {});
  ~relay();

  [[nodiscard]] int port() const;
  [[nodiscard]] int cuts_made() const;
  /// While it is on, connections fall silent, and they stay so afterwards. Neither end is told.
  void black_hole(bool on);
  /// Closes the present connections.
  void cut_all();

 private:
  struct state;
  std::unique_ptr<state> state_;
};

/// The median seconds for a few bytes to go there and back over TLS on loopback, with nothing else done: the
/// better of ends that sleep and ends that spin. It goes through a relay if `settings` has a delay or a cap.
double tls_round_trip(const relay_settings& settings = {});

}  // namespace yoke::testing
