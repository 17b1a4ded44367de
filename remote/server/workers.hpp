// The supervisor's worker processes, one for each session, and who is let in.
#pragma once

#include <sys/types.h>

#include <deque>
#include <list>
#include <memory>
#include <string>

#include "server/pool.hpp"
#include "server/surveyor.hpp"

namespace yoke::remote {

/// Writes a line to standard error.
void log_line(const std::string& text);

struct admission {
  std::uint32_t most_clients = 0;
  bool pool_only = false;  ///< Refuses clients that have no lease.
};

/// Since the server started.
struct server_totals {
  std::uint64_t clients = 0;
  std::uint64_t crashes = 0;
};

class workers {
 public:
  /// Each runs `program` under these orders. Begins a survey, so that the log says if there is no GPU.
  workers(std::string program, const worker_orders& orders, const admission& rules);
  /// Kills those that are left.
  ~workers();

  /// Acts on a request from `peer`, who has proved that it has the key.
  reply answer(const request& asked, const std::string& peer);
  /// Gives the connection of a request that was accepted to its worker.
  void hand_over(const request& asked, ticket connection);
  /// Logs and forgets the workers that have ended.
  void reap();
  /// Takes in a survey, and forgets lapsed leases. It is due at `next_tending`, or when the surveyor speaks.
  void tend();
  [[nodiscard]] steady::time_point next_tending() const;
  /// Whether the last survey of the GPUs is recent. Asking brings a new one about.
  bool is_surveyed();
  /// Refuses new sessions from now on, except under the leases that are held.
  void drain() { draining_ = true; }

  [[nodiscard]] bool drained() const { return draining_ && running_.empty() && pool_.held() == 0; }
  [[nodiscard]] std::uint32_t clients() const { return count(purpose::open); }
  [[nodiscard]] bool is_draining() const { return draining_; }
  [[nodiscard]] const admission& rules() const { return rules_; }
  [[nodiscard]] const server_totals& totals() const { return totals_; }
  [[nodiscard]] const surveyor& surveys() const { return surveyor_; }
  [[nodiscard]] const pool& leases() const { return pool_; }

 private:
  struct worker {
    session_id session{};
    lease_id lease{};
    purpose kind{};
    std::string peer;
    pid_t process = 0;
    descriptor control;
    steady::time_point start;
    std::string killed_because;
    std::shared_ptr<const descriptor> ledger;  ///< Its lease's, if that limits memory.
  };

  void report_first_survey();
  std::string refusal(const request& asked, const std::string& peer, gpu_offer& offer);
  std::string answer_wish(const request& asked, gpu_offer& offer);
  [[nodiscard]] std::string why_no_room(purpose kind, const lease_id& lease) const;
  [[nodiscard]] std::uint32_t free_seats() const;
  [[nodiscard]] std::uint32_t count(purpose kind) const;
  worker* find(const session_id& session);
  [[nodiscard]] std::shared_ptr<const descriptor> ledger_of(const lease_id& lease) const;
  void start(const request& asked, const std::string& peer);
  void bury(const worker& dead, int status);

  std::string program_;
  worker_orders orders_;
  admission rules_;
  surveyor surveyor_;
  pool pool_;
  std::uint64_t identity_ = 0;
  server_totals totals_;
  bool checked_ = false;
  bool draining_ = false;
  std::list<worker> running_;
  std::deque<std::pair<session_id, std::string>> causes_;  ///< Of the latest ends.
};

}  // namespace yoke::remote
