// The supervisor's worker processes, one for each session.
#pragma once

#include <sys/types.h>

#include <deque>
#include <list>
#include <string>

#include "server/control.hpp"

namespace yoke::remote {

/// Writes a line to standard error.
void log_line(const std::string& text);

class workers {
 public:
  /// Each runs `program` under these orders.
  workers(std::string program, const worker_orders& orders, std::uint32_t most_clients);
  /// Kills those that are left.
  ~workers();

  /// Acts on a request from `peer`, who has proved that it has the key.
  reply answer(const request& asked, const std::string& peer);
  /// Gives the connection of a request that was accepted to its worker.
  void hand_over(const request& asked, ticket connection);
  /// Logs and forgets the workers that have ended.
  void reap();
  /// Refuses new sessions from now on.
  void drain() { draining_ = true; }

  [[nodiscard]] bool drained() const { return draining_ && running_.empty(); }
  [[nodiscard]] std::uint32_t clients() const { return count(purpose::open); }

 private:
  struct worker {
    session_id session{};
    purpose kind{};
    std::string peer;
    pid_t process = 0;
    descriptor control;
    steady::time_point start;
    std::string killed_because;
  };

  std::string refusal(const request& asked, const std::string& peer);
  [[nodiscard]] std::string why_no_room(purpose kind) const;
  [[nodiscard]] std::uint32_t count(purpose kind) const;
  worker* find(const session_id& session);
  void start(const request& asked, const std::string& peer);
  void bury(const worker& dead, int status);

  std::string program_;
  worker_orders orders_;
  std::uint32_t most_clients_;
  bool draining_ = false;
  std::list<worker> running_;
  std::deque<std::pair<session_id, std::string>> causes_;  ///< Of the latest ends.
};

}  // namespace yoke::remote
