// Conjugate gradients on a sparse matrix: Poisson's equation on a square. The scalars are vectors too, so on
// a GPU an iteration is three queued calls, and the host waits only when it looks at the residual.
//
//   conjugate_gradients [CELLS ALONG A SIDE]
#include <cmath>
#include <cstdio>
#include <yoke/yoke.hpp>

#include "arguments.hpp"

namespace {

/// Compressed sparse rows.
struct matrix {
  yoke::vector<int> starts;
  yoke::vector<int> columns;
  yoke::vector<double> values;
};

matrix laplacian(int side) {
  const int n = side * side;
  matrix a{yoke::vector<int>(n + 1), {}, {}};
  const auto lengths = yoke::views::iota(0, n) | yoke::views::transform(YOKE_FN((int i) {
                         const bool side_edge = i % side == 0 || i % side == side - 1;
                         return 5 - int{side_edge} - int{i < side || i >= n - side};
                       }));
  yoke::inclusive_scan(lengths, a.starts.subspan(1));
  a.columns.resize(a.starts.subspan(n).read()[0], yoke::uninitialized);
  a.values.resize(a.columns.size(), yoke::uninitialized);
  yoke::for_each_index(n, YOKE_FN((std::size_t row, auto starts, auto columns, auto values) {
                         const int i = static_cast<int>(row);
                         const int neighbours[] = {i - side, i % side > 0 ? i - 1 : -1, i, i % side < side - 1 ? i + 1 : -1, i + side};
                         int at = starts[i];
                         for (const int j : neighbours) {
                           if (j < 0 || j >= n) continue;
                           columns[at] = j;
                           values[at++] = j == i ? 4 : -1;
                         }
                       }),
                       yoke::read(a.starts), yoke::overwrite(a.columns), yoke::overwrite(a.values));
  return a;
}

/// product = a * x, and dot[0] += x . product
void multiply(const matrix& a, const yoke::vector<double>& x, yoke::vector<double>& product,
              yoke::subvector<double> dot) {
  yoke::for_each_index(x.size(), YOKE_FN((std::size_t i, auto starts, auto columns, auto values, auto in, auto out, auto total) {
                         double sum = 0;
                         for (int k = starts[i]; k < starts[i + 1]; ++k) sum += values[k] * in[columns[k]];
                         out[i] = sum;
                         total.add(0, in[i] * sum);
                       }),
                       yoke::read(a.starts).per_index(1, 1), yoke::read(a.columns), yoke::read(a.values), yoke::read(x),
                       yoke::overwrite(product).per_index(1), yoke::sum_into(dot));
}

/// Solves a * x = b, for x that starts at zero. Returns the iterations.
std::size_t solve(const matrix& a, const yoke::vector<double>& b, yoke::vector<double>& x, std::size_t most) {
  constexpr std::size_t between_looks = 50;
  const std::size_t n = b.size();
  yoke::vector<double> r = b;
  yoke::vector<double> p = b;
  yoke::vector<double> ap(n, yoke::uninitialized);
  // Each iteration has its own scalars, so none has to be cleared.
  yoke::vector<double> rr(most + 1);
  yoke::vector<double> pap(most);
  yoke::reduce_into(r | yoke::views::transform(YOKE_FN((double v) { return v * v; })), rr);
  const double goal = 1e-22 * rr.subspan(0, 1).read()[0];

  std::size_t k = 0;
  for (; k < most && (k % between_looks != 0 || rr.subspan(k, 1).read()[0] > goal); ++k) {
    multiply(a, p, ap, pap.subspan(k, 1));
    yoke::for_each_index(n, YOKE_FN((std::size_t i, auto above, auto below, auto ps, auto aps, auto xs, auto rs, auto next) {
                           const double alpha = above[0] / (below[0] + 1e-300);
                           xs[i] += alpha * ps[i];
                           rs[i] -= alpha * aps[i];
                           next.add(0, rs[i] * rs[i]);
                         }),
                         yoke::read(rr.subspan(k, 1)), yoke::read(pap.subspan(k, 1)), yoke::read(p).per_index(1),
                         yoke::read(ap).per_index(1), yoke::update(x).per_index(1), yoke::update(r).per_index(1),
                         yoke::sum_into(rr.subspan(k + 1, 1)));
    yoke::for_each_index(n, YOKE_FN((std::size_t i, auto norms, auto rs, auto ps) {
                           const double beta = norms[1] / (norms[0] + 1e-300);
                           ps[i] = rs[i] + beta * ps[i];
                         }),
                         yoke::read(rr.subspan(k, 2)), yoke::read(r).per_index(1), yoke::update(p).per_index(1));
  }
  return k;
}

bool poisson(std::size_t side) {
  const matrix a = laplacian(static_cast<int>(side));
  const std::size_t n = side * side;
  // The right-hand side is made from a known solution.
  yoke::vector<double> known(n, yoke::uninitialized);
  yoke::transform(yoke::views::iota(0, n), known,
                  YOKE_FN((std::size_t i) { return yoke::random(3, i).uniform<double>(); }));
  yoke::vector<double> b(n, yoke::uninitialized);
  yoke::vector<double> unused(1);
  multiply(a, known, b, unused.subspan(0));

  yoke::vector<double> x(n);
  const yoke::gpu_counters before = yoke::gpu_usage();
  const std::size_t iterations = solve(a, b, x, 10 * side + 100);
  const yoke::gpu_counters after = yoke::gpu_usage();
  const auto errors = yoke::views::zip(x, known) |
                      yoke::views::transform(YOKE_FN((double u, double v) { return std::abs(u - v); }));
  const double error = yoke::reduce(errors, 0.0, yoke::maximum{});
  std::printf("%zu unknowns, %zu iterations, largest error %.1e; %zu GPU calls, %zu waits\n", n, iterations,
              error, static_cast<std::size_t>(after.calls - before.calls),
              static_cast<std::size_t>(after.waits - before.waits));
  return error < 1e-5;
}

}  // namespace

int main(int argc, char** argv) {
  return run_example(argc, argv, {"cells along a side", 2, 1'000, 20'000}, poisson);
}
