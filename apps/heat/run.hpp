// One run of yoke-heat, on every rank of the job.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "solve/simulation.hpp"

namespace heat {

struct options {
  std::optional<std::string> path;  ///< Of the problem.
  // In place of the problem's own.
  std::optional<std::array<std::int64_t, 2>> cells;
  std::optional<std::int64_t> steps;
  std::optional<std::int64_t> max_iterations;

  method how = method::multigrid;
  device where = device::automatic;
  std::optional<std::string> folder;
  std::optional<std::string> checkpoint;
  double checkpoint_seconds = 60;
  bool json = false;
};

/// Solves the problem, and returns the report; an empty one on ranks other than 0. Only rank 0 touches files.
std::string run(const options& asked);

}  // namespace heat
