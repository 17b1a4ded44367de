// Mie's solution for a homogeneous sphere.
#pragma once

#include <complex>
#include <span>
#include <vector>

namespace scatter {

/// The real part is the refractive index; the imaginary part is the absorption index, and is not negative.
using complex_index = std::complex<double>;

/// Time grows with the size parameter, and with its product with the index.
inline constexpr double smallest_sphere = 1e-12;
inline constexpr double largest_sphere = 1e5;
inline constexpr double largest_index = 1000;

class sphere {
 public:
  /// `size` is the circumference over the wavelength. Both it and `index` are relative to the surroundings.
  sphere(complex_index index, double size);

  // Cross-sections over the geometric one, and the mean cosine of scattering.
  double qext = 0;
  double qsca = 0;
  double g = 0;

  /// Adds `weight * qsca` times the phase function at each cosine to `sums`. The phase function is for
  /// unpolarised waves, and its mean over all directions is 1.
  void add_phase(std::span<const double> cosines, double weight, std::span<double> sums) const;

 private:
  /// Order n, with the factors of its recurrence.
  struct term {
    double sum_real, sum_imag, difference_real, difference_imag;
    double order, rise;
  };

  double size_;
  std::vector<term> terms_;
};

}  // namespace scatter
