// The memory study: one job under each way of getting data to a GPU and back.
//
// A job is a short sweep. For each of its rounds the host writes a phase table, and the GPU follows photons
// with it; then the host reads all the tallies.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "transport/model.hpp"

namespace scatter {

struct study_job {
  static constexpr std::size_t rounds = 4;

  model built;            ///< One layer. Its table is what the host writes for each round.
  std::uint64_t photons;  ///< In each round.

  /// Of one round: its totals, and then its bins.
  [[nodiscard]] std::size_t tally_words() const { return total_words + built.scene.record.size(); }
};

/// Seconds that a job's parts take when each waits for the one before.
struct part_times {
  double transfer = 0;
  double kernel = 0;
};

/// Holds its memory from one run of the job to the next.
class strategy {
 public:
  virtual ~strategy() = default;

  /// Does the job, and returns a checksum of its tallies. With `times`, nothing overlaps.
  virtual std::uint64_t run(part_times* times) = 0;
};

struct contender {
  std::string name;
  bool by_hand;
  std::size_t largest_table;  ///< Bytes.
  std::function<std::unique_ptr<strategy>(const study_job&)> make;
};

/// Throws in a build without CUDA.
std::vector<contender> contenders();

}  // namespace scatter
