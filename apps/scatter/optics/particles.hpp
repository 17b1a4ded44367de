// From particles of many sizes to the optics of the air that holds them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "optics/material.hpp"

namespace scatter {

/// A distribution of radii, in metres.
class sizes {
 public:
  static sizes single(double radius);
  /// Hansen's form: the mean radius and its relative variance, both weighted by area.
  static sizes gamma(double effective_radius, double effective_variance);
  static sizes log_normal(double median_radius, double geometric_deviation);
  /// Marshall and Palmer's drops, up to 8 mm across, for a rain rate in mm/h.
  static sizes rain(double rate);
  /// The drops in a cubic metre of that rain.
  static double raindrops(double rate);

  [[nodiscard]] double mean_volume() const;
  bool operator==(const sizes&) const = default;

  struct sample {
    double radius;
    double share;  ///< Of the particles.
  };

  /// Radii to integrate over, in rising order, that cover all that matter at this wavenumber.
  [[nodiscard]] std::vector<sample> samples(double wavenumber) const;

 private:
  enum class form : std::uint8_t { single, gamma, log_normal };

  sizes(form kind, double scale, double shape, double largest)
      : kind_(kind), scale_(scale), shape_(shape), largest_(largest) {}

  /// The logarithm of the density in `t`, the logarithm of the radius over `scale_`.
  [[nodiscard]] double log_density(double t) const;

  form kind_;
  double scale_;
  double shape_;
  double largest_;
};

/// Spheres of one material.
struct population {
  material made_of;
  sizes radii;
  double number = 0;  ///< In a cubic metre.

  /// Throws if `optics_of` could not take these.
  void check(double wavelength, double host_index) const;
};

struct bulk_optics {
  double extinction = 0;  ///< For each metre.
  double scattering = 0;
  double asymmetry = 0;
  /// 1 - cosine of the scattering angle, at equal steps of probability from 0 to 1.
  std::vector<float> turns;
};

/// Of a mixture, at a wavelength in a vacuum, in a clear host of that index.
bulk_optics optics_of(const std::vector<population>& mixture, double wavelength, double host_index,
                      std::size_t table_size);

}  // namespace scatter
