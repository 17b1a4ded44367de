#include "optics/particles.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <stdexcept>

namespace scatter {
namespace {

constexpr double pi = std::numbers::pi;

/// For each metre of radius.
double rain_slope(double rate) { return 2 * 4.1e3 * std::pow(rate, -0.21); }

/// Steps of 1% from within the diffraction peak of a sphere of that size, until they are as wide as its lobes
/// allow: from a tenth to half of a degree.
std::vector<double> scattering_angles(double size) {
  const double widest_step = std::clamp(0.2 / size, pi / 1800, pi / 360);
  std::vector<double> angles{0, std::min(0.05 / size, widest_step)};
  while (angles.back() < pi)
    angles.push_back(std::min(pi, angles.back() + std::min(0.01 * angles.back(), widest_step)));
  return angles;
}

/// Inverts the distribution of a phase function, whatever its scale.
std::vector<float> turn_table(const std::vector<double>& angles, const std::vector<double>& phase,
                              std::size_t size) {
  std::vector<double> turns(angles.size()), below(angles.size());
  for (std::size_t i = 1; i < angles.size(); ++i) {
    turns[i] = 2 * std::pow(std::sin(angles[i] / 2), 2);
    below[i] = below[i - 1] + (phase[i - 1] + phase[i]) * (turns[i] - turns[i - 1]);
  }
  std::vector<float> table(size);
  if (below.back() == 0) return table;
  for (std::size_t j = 1, i = 1; j < size; ++j) {
    const double wanted = below.back() * (static_cast<double>(j) / static_cast<double>(size - 1));
    while (below[i] < wanted) ++i;
    const double share = (wanted - below[i - 1]) / (below[i] - below[i - 1]);
    table[j] = static_cast<float>(turns[i - 1] + share * (turns[i] - turns[i - 1]));
  }
  return table;
}

}  // namespace

sizes sizes::single(double radius) { return {form::single, radius, 0, HUGE_VAL}; }

sizes sizes::gamma(double effective_radius, double effective_variance) {
  return {form::gamma, effective_radius * effective_variance, 1 / effective_variance - 2, HUGE_VAL};
}

sizes sizes::log_normal(double median_radius, double geometric_deviation) {
  return {form::log_normal, median_radius, std::log(geometric_deviation), HUGE_VAL};
}

sizes sizes::rain(double rate) { return {form::gamma, 1 / rain_slope(rate), 1, 4e-3}; }

double sizes::raindrops(double rate) { return 2 * 8e6 / rain_slope(rate); }

double sizes::mean_volume() const {
  const double moment = kind_ == form::single  ? 1
                        : kind_ == form::gamma ? shape_ * (shape_ + 1) * (shape_ + 2)
                                               : std::exp(4.5 * shape_ * shape_);
  return 4 * pi / 3 * moment * std::pow(scale_, 3);
}

double sizes::log_density(double t) const {
  if (kind_ == form::gamma) return shape_ * t - std::exp(t) - std::lgamma(shape_);
  return -t * t / (2 * shape_ * shape_) - std::log(shape_ * std::sqrt(2 * pi));
}

std::vector<sizes::sample> sizes::samples(double wavenumber) const {
  if (kind_ == form::single) return {{scale_, 1}};
  // Small spheres absorb as the cube of their radius and scatter as its sixth power; large ones as its
  // square.
  const auto edge = [&](double direction, double power) {
    const auto log_effect = [&](double t) {
      return log_density(t) + 2 * t + power * std::min(0.0, t + std::log(wavenumber * scale_));
    };
    constexpr double negligible = 11.5;
    const double step = direction * 0.05 * (kind_ == form::gamma ? 1 / std::sqrt(shape_ + 2) : shape_);
    double t = kind_ == form::gamma ? std::log(shape_ + 2) : 2 * shape_ * shape_;
    for (double peak = log_effect(t); log_effect(t) > peak - negligible; t += step)
      peak = std::max(peak, log_effect(t));
    return t;
  };
  const double low = edge(-1, 1);
  const double high = std::min(edge(1, 4), std::log(largest_ / scale_));
  // The ripple in a sphere's efficiency needs many samples to average out, but fades as it grows.
  const int count = wavenumber * scale_ * std::exp(high) < 3000 ? 800 : 160;
  const double step = (high - low) / count;
  std::vector<sample> found;
  for (int i = 0; i < count; ++i) {
    const double t = low + (i + 0.5) * step;
    found.push_back({scale_ * std::exp(t), std::exp(log_density(t)) * step});
  }
  return found;
}

void population::check(double wavelength, double host_index) const {
  static_cast<void>(made_of.index(wavelength));
  const double wavenumber = 2 * pi * host_index / wavelength;
  const double largest = radii.samples(wavenumber).back().radius;
  if (wavenumber * largest <= largest_sphere && wavenumber * largest >= smallest_sphere) return;
  throw std::runtime_error(fmt::format(
      "radii reach {:.3g} µm, a size parameter of {:.3g} at {:.6g} µm; the limits are {:g} and {:g}",
      largest * 1e6, wavenumber * largest, wavelength * 1e6, smallest_sphere, largest_sphere));
}

bulk_optics optics_of(const std::vector<population>& mixture, double wavelength, double host_index,
                      std::size_t table_size) {
  const double wavenumber = 2 * pi * host_index / wavelength;
  double largest = 0;
  for (const population& each : mixture)
    largest = std::max(largest, each.radii.samples(wavenumber).back().radius);
  const std::vector<double> angles = scattering_angles(wavenumber * largest);
  std::vector<double> cosines(angles.size()), phase(angles.size());
  std::transform(angles.begin(), angles.end(), cosines.begin(), [](double angle) { return std::cos(angle); });

  bulk_optics bulk;
  for (const population& each : mixture) {
    const complex_index index = each.made_of.index(wavelength) / host_index;
    for (const auto [radius, share] : each.radii.samples(wavenumber)) {
      const sphere one(index, wavenumber * radius);
      const double area = each.number * share * pi * radius * radius;
      bulk.extinction += area * one.qext;
      bulk.scattering += area * one.qsca;
      bulk.asymmetry += area * one.qsca * one.g;
      one.add_phase(cosines, area, phase);
    }
  }
  if (bulk.scattering > 0) bulk.asymmetry /= bulk.scattering;
  bulk.turns = turn_table(angles, phase, table_size);
  return bulk;
}

}  // namespace scatter
