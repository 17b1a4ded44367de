// Sieves the primes below a limit with strided views, then finds the twins among them and the widest gap.
//
//   primes [LIMIT]
#include <cstdio>
#include <yoke/yoke.hpp>

#include "arguments.hpp"

namespace {

namespace views = yoke::views;

yoke::vector<int> primes_below(int limit) {
  yoke::vector<bool> prime(limit, true);
  yoke::fill(prime | views::take(2), false);
  for (int p = 2; p * p < limit; ++p) {
    if (prime.subspan(p, 1).read()[0]) yoke::fill(prime | views::drop(p * p) | views::stride(p), false);
  }
  yoke::vector<int> primes(yoke::reduce(prime), yoke::uninitialized);
  yoke::transform(
      views::zip(views::iota(0, limit), prime) | views::filter(YOKE_FN((int, bool is) { return is; })), primes,
                                                               YOKE_FN((int number, bool) { return number; }));
  return primes;
}

bool study_primes(std::size_t limit) {
  const yoke::vector<int> primes = primes_below(static_cast<int>(limit));
  const auto two_more = primes | views::transform(YOKE_FN((int p) { return p + 2; }));
  const std::size_t twins = yoke::set_intersection(primes, two_more, yoke::discard);

  yoke::vector<int> gaps(primes.size(), yoke::uninitialized);
  yoke::adjacent_difference(primes, gaps);
  const auto between = gaps | views::drop(1);
  const auto widest = primes.subspan(yoke::max_element(between), 2).read();
  std::printf("%zu primes, %zu pairs of twins, and none between %d and %d\n", primes.size(), twins, widest[0],
              widest[1]);
  return twins == yoke::count_if(between, YOKE_FN((int gap) { return gap == 2; }));
}

}  // namespace

int main(int argc, char** argv) {
  return run_example(argc, argv, {"limit", 4, 50'000'000, 2'000'000'000}, study_primes);
}
