// Who holds which of one server's GPUs, and who is next.
//
// A waiter has one number on all servers, so every line has the same order, and it holds no GPU while it
// waits. The first of all waiters therefore waits only for programs that are running: there is no deadlock.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "server/gpus.hpp"
#include "wire/system.hpp"

namespace yoke::remote {

class pool {
 public:
  static constexpr std::uint32_t most_waiting = 2048;

  struct gpu {
    std::uint64_t memory = 0;
    std::uint64_t reserved = 0;  ///< By leases.
    std::uint64_t outside = 0;   ///< In use, and covered by no lease.
    std::uint64_t freed = 0;     ///< Of `reserved`, since the last survey began.
    std::uint32_t busy_percent = 0;
  };

  struct lease {
    gpu_wish wish;
    std::vector<std::size_t> gpus;     ///< In rising order.
    std::vector<std::uint64_t> bytes;  ///< Reserved on each.
    steady::time_point expires;        ///< It lasts beyond that while it has workers.
    int workers = 0;
  };

  /// No lease gets over `most_memory` of a GPU, unless that is 0. A silent holder keeps its lease for
  /// `grace`.
  pool(std::uint64_t most_memory, steady::duration grace) : most_memory_(most_memory), grace_(grace) {}

  void survey_begins();
  void update(std::span<const gpu_record> surveyed);

  /// Puts `id` in line or gives it GPUs; repeating it changes nothing. `seats` more clients may come in.
  /// Empty if the line is full.
  std::optional<gpu_offer> wish(const lease_id& id, const gpu_wish& wanted, std::uint32_t seats,
                                steady::time_point now);

  /// These ignore an id that they do not know.
  void renew(const lease_id& id, steady::time_point now);
  void release(const lease_id& id);
  void count_worker(const lease_id& id, int change);

  void expire(steady::time_point now);
  [[nodiscard]] steady::time_point next_expiry() const;

  /// Null if it holds no GPUs, or has released them.
  [[nodiscard]] const lease* find_held(const lease_id& id) const;
  [[nodiscard]] std::span<const gpu> gpus() const { return gpus_; }
  [[nodiscard]] std::uint32_t waiting() const { return static_cast<std::uint32_t>(line_.size()); }
  [[nodiscard]] std::uint32_t held() const { return static_cast<std::uint32_t>(held_.size()); }
  [[nodiscard]] std::uint32_t unused_leases() const;
  [[nodiscard]] std::uint64_t leases_granted() const { return granted_; }

 private:
  using place = std::pair<std::uint64_t, lease_id>;
  struct waiter {
    gpu_wish wish;
    steady::time_point expires;
  };
  struct candidate;

  [[nodiscard]] std::vector<candidate> rank(std::span<const gpu> state, const gpu_wish& wanted) const;
  [[nodiscard]] std::vector<candidate> left_for(const place& own, const gpu_wish& wanted,
                                                std::uint32_t seats) const;
  void grant(const lease_id& id, const gpu_wish& wanted, std::vector<candidate> chosen,
             steady::time_point now);
  void give_back(const lease& ended);

  std::uint64_t most_memory_;
  steady::duration grace_;
  std::vector<gpu> gpus_;
  std::map<place, waiter> line_;
  std::map<lease_id, lease> held_;
  std::uint64_t last_number_ = 0;
  std::uint64_t granted_ = 0;
};

}  // namespace yoke::remote
