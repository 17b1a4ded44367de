#include "solve/solver.hpp"

#include <algorithm>
#include <cmath>

namespace heat {
namespace {

constexpr double longest_batch = 256;

/// The iterations to queue, if `count` of them took the squared residual from `before` to `now`.
double next_batch(double before, double now, int count, double goal) {
  constexpr double trusted = 16;
  const double left = now < before ? count * std::log(goal / now) / std::log(now / before) : 2.0 * count;
  return left <= trusted ? std::ceil(left) : std::max(trusted, left / 2);
}

}  // namespace

void solver::queue(int count) {
  if (sums_.current_ + count >= ledger::capacity) {
    constexpr std::size_t carried = (ledger::kept + 1) * ledger::width;
    yoke::copy(state_.where, sums_.from(-ledger::kept).subspan(0, carried), sums_.slots_.subspan(0, carried));
    yoke::fill(state_.where, sums_.slots_.subspan(carried), 0.0);
    sums_.current_ = ledger::kept;
  }
  for (int k = 0; k < count; ++k, sums_.next()) iterate(k % stride_);
}

convergence solver::solve(std::int64_t max_iterations, bool look_rarely) {
  yoke::fill(state_.where, sums_.slots_, 0.0);
  sums_.current_ = ledger::kept;
  begin();
  // One step takes about as many iterations as the last, and one too many costs no more than a look.
  const std::int64_t expected = std::max<std::int64_t>(4, last_iterations_ - last_iterations_ / 32);
  double wanted = look_rarely ? static_cast<double>(expected) : 0;
  for (std::int64_t done = 0;;) {
    wanted = std::min({wanted, longest_batch, static_cast<double>(max_iterations - done)});
    const int count = (static_cast<int>(wanted) + stride_ - 1) / stride_ * stride_;
    queue(count);
    const auto slots = sums_.from(-count).subspan(0, count * ledger::width + 1).read();
    for (int k = 0; k <= count; ++k) {
      const double squared = slots[k * ledger::width];
      if (squared > goal_ && std::isfinite(squared) && done + k < max_iterations) continue;
      last_iterations_ = done + k;
      return {squared <= goal_, done + k, std::sqrt(squared)};
    }
    done += count;
    wanted = look_rarely ? std::max(1.0, next_batch(slots.front(), slots.back(), count, goal_)) : 1;
  }
}

}  // namespace heat
