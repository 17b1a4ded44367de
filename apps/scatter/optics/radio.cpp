// The materials that are built in.
#include <fmt/core.h>

#include <cmath>
#include <stdexcept>

#include "optics/material.hpp"

namespace scatter {
namespace {

constexpr double freezing = 273.15;

double gigahertz(double wavelength, const char* name, double lowest, double highest) {
  const double frequency = light_speed / wavelength * 1e-9;
  if (frequency >= lowest * (1 - 1e-9) && frequency <= highest * (1 + 1e-9)) return frequency;
  throw std::runtime_error(
      fmt::format("{} is built in from {} to {} GHz, not at {:.6g} GHz ({:.6g} µm); name a file from "
                  "refractiveindex.info instead",
                  name, lowest, highest, frequency, wavelength * 1e6));
}

}  // namespace

material water(double celsius) {
  const double theta = 300 / (celsius + freezing) - 1;
  const double still = 77.66 + 103.3 * theta;
  const double middle = 0.0671 * still;
  const double fast = 3.52;
  const double principal = 20.20 - 146 * theta + 316 * theta * theta;
  return {[=](double wavelength) {
            const double f = gigahertz(wavelength, "water", 0.001, 1000);
            return std::sqrt(fast + (still - middle) / complex_index(1, -f / principal) +
                             (middle - fast) / complex_index(1, -f / (39.8 * principal)));
          },
          1000};
}

material ice(double celsius) {
  const double kelvin = celsius + freezing;
  const double theta = 300 / kelvin - 1;
  const double alpha = (0.00504 + 0.0062 * theta) * std::exp(-22.1 * theta);
  const double lattice = std::exp(335 / kelvin);
  const double beta = 0.0207 / kelvin * lattice / ((lattice - 1) * (lattice - 1)) +
                      std::exp(-9.963 + 0.0372 * (kelvin - 273.16));
  return {
      [=](double wavelength) {
        const double f = gigahertz(wavelength, "ice", 0.01, 3000);
        return std::sqrt(complex_index(3.1884 + 9.1e-4 * celsius, alpha / f + (beta + 1.16e-11 * f * f) * f));
      },
      917};
}

}  // namespace scatter
