// Runs the transport kernel on Yoke's devices.
#pragma once

#include <cstdint>
#include <yoke/policy.hpp>
#include <yoke/vector.hpp>

#include "transport/model.hpp"

namespace scatter {

/// The arrays of a model, and its tallies.
struct kernel_arrays {
  yoke::subvector<const medium> media;
  yoke::subvector<const float> heights, tables;
  yoke::subvector<std::uint64_t> totals, bins, absorbed;
};

/// Follows `count` photons from number `first`, and adds them to the tallies. On a GPU it is queued.
void follow(const yoke::policy& where, const world& scene, std::uint64_t first, std::uint64_t count,
            const kernel_arrays& arrays);

/// A run in progress. Its results depend on how many photons it has followed, and not on where, or in what
/// batches.
class engine {
 public:
  engine(const model& built, const yoke::policy& where);

  /// Follows the next `count` photons.
  void advance(std::uint64_t count);

  [[nodiscard]] const totals& so_far() const { return totals_; }
  [[nodiscard]] distributions collect() const;

 private:
  world scene_;
  yoke::policy where_;
  yoke::vector<medium> media_;
  yoke::vector<float> heights_, tables_;
  yoke::vector<std::uint64_t> total_words_, bins_, absorbed_;
  totals totals_;
  totals banked_totals_;  ///< What has been moved out of the 64-bit tallies, before they could overflow.
  distributions banked_;
};

}  // namespace scatter
