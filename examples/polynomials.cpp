// Sparse vectors, as polynomials: multiplies out (1 - x)(1 - x^2)(1 - x^3)..., up to some degree. Nearly all
// terms cancel, and by Euler's pentagonal number theorem those that are left have the powers k (3k - 1) / 2.
//
//   polynomials [DEGREE]
#include <cstdint>
#include <cstdio>
#include <yoke/yoke.hpp>

#include "arguments.hpp"

namespace {

namespace views = yoke::views;

/// Terms by rising power, none of them zero. Factors wrap round at 64 bits, which is exact for a small
/// result.
struct polynomial {
  yoke::vector<int> powers;
  yoke::vector<std::uint64_t> factors;

  auto terms() { return views::zip(powers, factors); }
  void resize(std::size_t n) {
    powers.resize(n, yoke::uninitialized);
    factors.resize(n, yoke::uninitialized);
  }
};

/// `p - x^k p`, up to `degree`.
polynomial times_one_less_power(polynomial& p, int k, int degree) {
  const auto shifted =
      p.terms() |
      views::transform(YOKE_FN((int power, std::uint64_t factor) { return yoke::tuple{power + k, 0 - factor};
                       }));
  polynomial sum;
  sum.resize(2 * p.powers.size());
  yoke::merge(p.terms(), shifted, sum.terms());
  sum.resize(yoke::reduce_by_key(sum.powers, sum.factors, sum.powers, sum.factors));
  sum.resize(yoke::remove_if(
      sum.terms(), YOKE_FN((int power, std::uint64_t factor) { return factor == 0 || power > degree; })));
  return sum;
}

bool multiply_out(std::size_t size) {
  const int degree = static_cast<int>(size);
  polynomial product{{0}, {1}};
  for (int k = 1; k <= degree; ++k) product = times_one_less_power(product, k, degree);

  const auto powers = product.powers.read();
  const auto factors = product.factors.read();
  std::printf("%zu terms: 1", powers.size());
  for (std::size_t i = 1; i < powers.size() && i < 7; ++i)
    std::printf(" %c x^%d", factors[i] == 1 ? '+' : '-', powers[i]);
  std::puts(powers.size() > 7 ? " ..." : "");

  // k takes the values 0, 1, -1, 2, -2 and so on, and odd ones have the factor -1.
  std::size_t i = 0;
  for (int k = 0; k * (3 * k - 1) / 2 <= degree; k = k > 0 ? -k : 1 - k, ++i) {
    if (i == powers.size() || powers[i] != k * (3 * k - 1) / 2 || factors[i] != (k % 2 == 0 ? 1 : UINT64_MAX))
      return false;
  }
  return i == powers.size();
}

}  // namespace

int main(int argc, char** argv) {
  return run_example(argc, argv, {"degree", 1, 5000, 1'000'000}, multiply_out);
}
