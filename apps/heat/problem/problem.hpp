// A heat conduction problem, and the files that describe one.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace heat {

using pair = std::array<double, 2>;  ///< x, then y.

struct material {
  double density = 1;
  double energy = 0;
};

/// A rectangle from `low` to `high`, or, with a radius, a disc about `low`.
struct region {
  material fill;
  pair low{};
  pair high{};
  std::optional<double> radius{};
};

struct problem {
  std::array<std::int64_t, 2> cells{};
  pair origin{};
  pair size{};
  std::int64_t steps = 0;
  double time_step = 0;
  std::optional<double> tolerance;  ///< On the 2-norm of the residual.
  std::int64_t max_iterations = 100'000;
  bool conducts_by_density = false;  ///< The conductivity is the density, and not its inverse.
  material background;
  std::vector<region> regions;

  [[nodiscard]] double cell_size(std::size_t axis) const {
    return size[axis] / static_cast<double>(cells[axis]);
  }
  [[nodiscard]] double conductivity(const material& m) const {
    return conducts_by_density ? m.density : 1 / m.density;
  }
  /// The most that a step couples two cells along an axis, against a cell's own weight of 1.
  [[nodiscard]] double stiffness(std::size_t axis) const;
  /// `tolerance`; by default 1e-15, times the largest u if that is below 1.
  [[nodiscard]] double residual_wanted() const;
};

/// Sums over all cells.
struct totals {
  double checksum;  ///< Of cell area x density x u.
  double heat;      ///< Of cell area x u, which no step changes.
};

namespace limits {
inline constexpr std::int64_t cells_on_axis = std::int64_t{1} << 24;
inline constexpr std::int64_t steps = 1'000'000'000;
inline constexpr std::int64_t iterations = 1'000'000'000;
inline constexpr std::size_t regions = 10'000;
inline constexpr std::size_t file_bytes = std::size_t{4} << 20;
/// Of lengths, times, densities and energies, so that no product of them overflows.
inline constexpr double largest = 1e30;
inline constexpr double smallest = 1e-30;
/// Past this, a cell's own weight is lost in rounding.
inline constexpr double stiffness = 1e13;
}  // namespace limits

/// TeaLeaf's benchmark, as TOML.
extern const char* const built_in_problem;

// A mistake is a std::runtime_error that starts with `name` and the line.
problem parse_toml_problem(std::string_view text, const std::string& name);
problem parse_tea_problem(std::string_view text, const std::string& name);
/// Whichever of the two `text` is.
problem parse_problem(std::string_view text, const std::string& name);

/// Throws if doubles cannot solve the problem at its number of cells.
void check_solvable(const problem& posed);

}  // namespace heat
