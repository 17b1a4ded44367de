// A problem's field, stepped through time on this job's ranks and devices.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "problem/problem.hpp"

namespace heat {

enum class method : std::uint8_t { multigrid, cg };
enum class device : std::uint8_t { automatic, cpu, gpu, split, fastest };

/// Every rank makes the same calls. Arrays of cells are on rank 0 alone, in rows of rising y.
class simulation {
 public:
  /// Throws if the problem does not fit in memory.
  simulation(const problem& posed, method how, device wanted);
  simulation(const simulation&) = delete;
  simulation& operator=(const simulation&) = delete;
  ~simulation();

  /// Does step `number`, and returns its iterations. Throws if it does not converge.
  std::int64_t step(std::int64_t number);

  /// Shares the rows out again, by the rates that yoke::mpi now has. `step` does so where that pays.
  void follow_rates();
  /// How often that has happened.
  [[nodiscard]] int moves() const;

  [[nodiscard]] totals add_up() const;

  [[nodiscard]] std::vector<double> u() const;
  [[nodiscard]] std::vector<double> density() const;
  void set_u(std::span<const double> values);

  /// What this rank runs on: "cpu", "gpu", "split" or "fastest".
  [[nodiscard]] std::string device_name() const;

 private:
  struct parts;
  std::unique_ptr<parts> parts_;
};

}  // namespace heat
