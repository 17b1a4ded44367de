// Statistics of throws of three dice: the range, mean and variance in one pass, then the median and the mode.
//
//   dice [THROWS]
#include <climits>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <yoke/yoke.hpp>

#include "arguments.hpp"

namespace {

namespace views = yoke::views;

struct summary {
  double count, mean, squares;  ///< `squares` is the sum of squared distances from the mean.
  int least, most;
};

/// Any stretch of the data has a summary, and two summaries make one. That is all that `reduce` needs.
summary summarise(const yoke::vector<int>& data) {
  const auto of_one = YOKE_FN((int x) { return summary{1, static_cast<double>(x), 0, x, x}; });
  const auto of_both = YOKE_FN((const summary& a, const summary& b) {
    const double gap = b.mean - a.mean, share = b.count / (a.count + b.count);
    return summary{a.count + b.count, a.mean + gap * share, a.squares + b.squares + gap * gap * a.count * share,
                   yoke::minimum{}(a.least, b.least), yoke::maximum{}(a.most, b.most)};
  });
  return yoke::reduce(data | views::transform(of_one), summary{0, 0, 0, INT_MAX, INT_MIN}, of_both);
}

bool throw_dice(std::size_t n) {
  yoke::vector<int> scores(n, yoke::uninitialized);
  yoke::transform(views::iota(0, n), scores, YOKE_FN((std::size_t i) {
                    yoke::random rng(1, i);
                    return 3 + rng.below(6) + rng.below(6) + rng.below(6);
                  }));
  const summary all = summarise(scores);
  const double variance = all.squares / (all.count - 1);

  yoke::vector<std::int64_t> counts(all.most - all.least + 1);
  yoke::histogram(scores, counts, all.least, all.most + 1);
  const int mode = all.least + static_cast<int>(yoke::max_element(counts));
  yoke::inclusive_scan(counts, counts);
  const int median = all.least + static_cast<int>(yoke::find_if(
                                     counts, YOKE_FN((std::size_t so_far) { return 2 * so_far >= n; })));

  std::printf("From %d to %d, mean %.1f, variance %.2f, median %d, mode %d\n", all.least, all.most, all.mean,
              variance, median, mode);
  const double error = 1 / std::sqrt(all.count);
  return std::fabs(all.mean - 10.5) < 15 * error && std::fabs(variance - 8.75) < 60 * error;
}

}  // namespace

int main(int argc, char** argv) {
  return run_example(argc, argv, {"throws", 100, 50'000'000, 4'000'000'000}, throw_dice);
}
