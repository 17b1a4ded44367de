// A server's figures for Prometheus, over plain HTTP. They can only be read, and name no client.
#pragma once

#include <list>
#include <string>
#include <vector>

#include "server/workers.hpp"

namespace yoke::remote {

/// In the text format, version 0.0.4. The GPUs are left out unless their survey is recent.
std::string metrics_text(const workers& all, std::uint64_t refusals);

/// The connections of those who ask. Nothing here waits.
class scrapes {
 public:
  /// With an empty `listener` it does nothing.
  explicit scrapes(const descriptor& listener) : listener_(listener) {}

  /// Adds what `serve` waits for, and returns when it is due in any case.
  steady::time_point watch(std::vector<pollfd>& events) const;
  void serve(workers& all, std::uint64_t refusals);

 private:
  struct scrape {
    descriptor socket;
    steady::time_point start = steady::now();
    std::string asked{};
    std::string unsent{};

    [[nodiscard]] bool has_asked() const;
  };

  static bool advance(scrape& from, workers& all, std::uint64_t refusals);

  const descriptor& listener_;
  std::list<scrape> open_;  ///< Oldest first.
  steady::time_point accept_again_;
};

}  // namespace yoke::remote
