// After Bohren and Huffman (1983), chapter 4, with Wiscombe's (1980) count of terms and angular recurrence.
#include "optics/mie.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include <yoke/by_worker.hpp>

namespace scatter {
namespace {

/// The logarithmic derivatives of the Riccati-Bessel function psi at `z`, for orders up to `last`. The
/// recurrence is stable downwards, and has forgotten its start by the time that it reaches |z|.
template <class T>
std::vector<T> log_derivatives(T z, std::size_t last) {
  const double reach = std::abs(z);
  const auto start =
      static_cast<std::size_t>(std::max(static_cast<double>(last), reach) + 8 * std::cbrt(reach));
  const T inverse = 1.0 / z;
  std::vector<T> values(last + 1);
  T value{};
  for (std::size_t n = start + 16; n > 0; --n) {
    const T ratio = static_cast<double>(n) * inverse;
    value = ratio - 1.0 / (value + ratio);
    if (n - 1 <= last) values[n - 1] = value;
  }
  return values;
}

}  // namespace

sphere::sphere(complex_index index, double size) : size_(size) {
  if (index == 1.0) return;
  const auto last = static_cast<std::size_t>(size + 4.05 * std::cbrt(size)) + 4;
  const std::vector<complex_index> inside = log_derivatives(index * size, last);
  const std::vector<double> outside = log_derivatives(size, last);
  terms_.reserve(last);

  double psi_before = std::cos(size), psi = std::sin(size);
  double chi_before = -psi, chi = psi_before;
  complex_index a_before, b_before;
  for (std::size_t k = 1; k <= last; ++k) {
    const auto n = static_cast<double>(k);
    const double factor = (2 * n - 1) / size;
    // Past the size, psi falls away, and its upward recurrence would lose every digit.
    psi_before = std::exchange(psi, n <= size ? factor * psi - psi_before : psi / (outside[k] + n / size));
    chi_before = std::exchange(chi, factor * chi - chi_before);
    const auto coefficient = [&](complex_index derivative) {
      const complex_index t = derivative + n / size;
      const complex_index top = t * psi - psi_before;
      return top / (top - complex_index(0, 1) * (t * chi - chi_before));
    };
    const complex_index a = coefficient(inside[k] / index);
    const complex_index b = coefficient(inside[k] * index);

    const double weight = (2 * n + 1) / (n * (n + 1));
    qext += (2 * n + 1) * (a + b).real();
    qsca += (2 * n + 1) * (std::norm(a) + std::norm(b));
    g += weight * (a * std::conj(b)).real() +
         (n * n - 1) / n * (a_before * std::conj(a) + b_before * std::conj(b)).real();
    const complex_index sum = weight * (a + b), difference = weight * (a - b);
    terms_.push_back({sum.real(), sum.imag(), difference.real(), difference.imag(), n, (n + 1) / n});
    a_before = a;
    b_before = b;
  }
  g = qsca > 0 ? 2 * g / qsca : 0;
  qsca *= 2 / (size * size);
  qext = index.imag() == 0 ? qsca : std::max(qsca, qext * 2 / (size * size));
}

void sphere::add_phase(std::span<const double> cosines, double weight, std::span<double> sums) const {
  constexpr std::size_t lanes = 32;
  const double scale = weight / (size_ * size_);
  yoke::for_each_worker(
      yoke::cpu, (cosines.size() + lanes - 1) / lanes,
      [scale](auto queue, auto terms, auto mus, auto out) {
        static_assert(queue.lanes == lanes);
        for (std::size_t block = 0; queue.pop(block);) {
          const std::size_t first = block * lanes;
          const std::size_t count = std::min(std::size_t{lanes}, mus.size() - first);
          double mu[lanes] = {}, pi[lanes], pi_before[lanes] = {};
          double plus_real[lanes] = {}, plus_imag[lanes] = {}, minus_real[lanes] = {}, minus_imag[lanes] = {};
          std::copy_n(&mus[first], count, mu);
          std::fill_n(pi, lanes, 1.0);
          for (std::size_t k = 0; k < terms.size(); ++k) {
            const term each = terms[k];
            queue.each_lane([&](std::size_t j) {
              const double s = mu[j] * pi[j];
              const double t = s - pi_before[j];
              const double tau = each.order * t - pi_before[j];
              plus_real[j] += each.sum_real * (pi[j] + tau);
              plus_imag[j] += each.sum_imag * (pi[j] + tau);
              minus_real[j] += each.difference_real * (pi[j] - tau);
              minus_imag[j] += each.difference_imag * (pi[j] - tau);
              pi_before[j] = pi[j];
              pi[j] = s + each.rise * t;
            });
          }
          for (std::size_t j = 0; j < count; ++j) {
            out[first + j] += scale * (plus_real[j] * plus_real[j] + plus_imag[j] * plus_imag[j] +
                                       minus_real[j] * minus_real[j] + minus_imag[j] * minus_imag[j]);
          }
        }
      },
      yoke::read(terms_), yoke::read(cosines), yoke::update(sums));
}

}  // namespace scatter
