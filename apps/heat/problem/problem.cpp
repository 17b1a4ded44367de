#include "problem/problem.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "support/toml.hpp"

namespace heat {
namespace {

using yoke::support::number_range;
using yoke::support::toml_value;

constexpr number_range magnitude{.min = limits::smallest, .max = limits::largest};
constexpr number_range place{.min = -limits::largest, .max = limits::largest};

pair read_pair(const toml_value& value, const number_range& range) {
  const std::vector<toml_value> items = value.items(2);
  return {items[0].number(range), items[1].number(range)};
}

material read_material(const toml_value& table) {
  return {table["density"].number(magnitude), table["energy"].number({.min = 0, .max = limits::largest})};
}

region read_region(const toml_value& table) {
  table.allow_only({"density", "energy", "x", "y", "centre", "radius"});
  region made{read_material(table), {place.min, place.min}, {place.max, place.max}};
  const bool disc = table["centre"] || table["radius"];
  if (disc) {
    made.low = read_pair(table["centre"], place);
    made.radius = table["radius"].number(magnitude);
  } else if (!table["x"] && !table["y"]) {
    table.fail("needs x and y, or centre and radius");
  }
  for (const std::size_t axis : {0, 1}) {
    const toml_value span = table[axis == 0 ? "x" : "y"];
    if (!span) continue;
    if (disc) span.fail("belongs to a rectangle, but this region has a centre or a radius");
    const pair ends = read_pair(span, place);
    if (ends[0] >= ends[1]) span.fail("must go from a lower number to a higher one");
    made.low[axis] = ends[0];
    made.high[axis] = ends[1];
  }
  return made;
}

/// A region that misses the whole field is a mistake, most often of units.
void check_on_field(const toml_value& table, const region& shape, const problem& posed) {
  for (const std::size_t axis : {0, 1}) {
    const double from = posed.origin[axis], to = from + posed.size[axis];
    const double low = shape.low[axis] - shape.radius.value_or(0);
    const double high = shape.radius ? shape.low[axis] + *shape.radius : shape.high[axis];
    if (low >= to || high <= from)
      table.fail(fmt::format("lies outside the field, whose {} is from {:g} to {:g}", "xy"[axis], from, to));
  }
}

template <class F>
double largest_of(const problem& posed, const F& quantity) {
  double largest = quantity(posed.background);
  for (const region& each : posed.regions) largest = std::max(largest, quantity(each.fill));
  return largest;
}

}  // namespace

const char* const built_in_problem = R"(cells = [250, 250]    # along x and y
size = [10.0, 10.0]
steps = 10
time_step = 0.004
tolerance = 1e-15     # on the 2-norm of the residual

[background]
density = 100.0
energy = 0.0001

# Regions are painted in order. These make a crooked pipe, with a hot end.
[[region]]
density = 0.1
energy = 25.0
x = [0.0, 1.0]
y = [1.0, 2.0]

[[region]]
density = 0.1
energy = 0.1
x = [1.0, 6.0]
y = [1.0, 2.0]

[[region]]
density = 0.1
energy = 0.1
x = [5.0, 6.0]
y = [1.0, 8.0]

[[region]]
density = 0.1
energy = 0.1
x = [5.0, 10.0]
y = [7.0, 8.0]
)";

double problem::stiffness(std::size_t axis) const {
  if (cells[axis] == 1) return 0;
  return largest_of(*this, [this](const material& m) { return conductivity(m); }) * time_step /
         (cell_size(axis) * cell_size(axis));
}

double problem::residual_wanted() const {
  const double hottest = largest_of(*this, [](const material& m) { return m.density * m.energy; });
  return tolerance.value_or(1e-15 * std::min(hottest, 1.0));
}

problem parse_toml_problem(std::string_view text, const std::string& name) {
  const toml_value file = yoke::support::parse_toml(text, name);
  file.check_version(1);
  file.allow_only({"version", "cells", "size", "origin", "steps", "time_step", "tolerance", "max_iterations",
                   "conductivity", "background", "region"});
  problem posed;
  const std::vector<toml_value> cells = file["cells"].items(2);
  posed.cells = {cells[0].integer(1, limits::cells_on_axis), cells[1].integer(1, limits::cells_on_axis)};
  posed.size = read_pair(file["size"], magnitude);
  if (file["origin"]) posed.origin = read_pair(file["origin"], place);
  posed.steps = file["steps"].integer(0, limits::steps);
  posed.time_step = file["time_step"].number(magnitude);
  if (file["tolerance"]) posed.tolerance = file["tolerance"].number({.min = 1e-100, .max = limits::largest});
  posed.max_iterations = file["max_iterations"].integer_or(posed.max_iterations, 1, limits::iterations);
  if (file["conductivity"])
    posed.conducts_by_density = file["conductivity"].choice({"inverse_density", "density"}) == 1;
  file["background"].allow_only({"density", "energy"});
  posed.background = read_material(file["background"]);
  for (const toml_value& table : file["region"].tables()) {
    if (posed.regions.size() == limits::regions)
      table.fail(fmt::format("is over the limit of {} regions", limits::regions));
    check_on_field(table, posed.regions.emplace_back(read_region(table)), posed);
  }
  return posed;
}

void check_solvable(const problem& posed) {
  const double stiffness = std::max(posed.stiffness(0), posed.stiffness(1));
  if (stiffness <= limits::stiffness) return;
  throw std::runtime_error(
      fmt::format("the time step is too long for cells this small: time step x conductivity / cell size^2 is "
                  "{:.3g}, and the limit is {:g}",
                  stiffness, limits::stiffness));
}

}  // namespace heat
