// Finds a faint square in a noisy picture. With a table of summed areas, any window's total takes four reads.
//
//   summed_area [SIDE]
#include <cstdio>
#include <yoke/yoke.hpp>

#include "arguments.hpp"

namespace {

namespace views = yoke::views;

constexpr std::size_t window = 16;

/// `table[y * side + x]` becomes the total of the pixels that are neither below nor to the right of it.
void sum_areas(yoke::vector<unsigned>& table, std::size_t side) {
  const auto cells = views::iota(0, side * side);
  const auto rows = cells | views::transform(YOKE_FN((std::size_t i) { return i / side; }));
  const auto mirrored =
      cells | views::transform(YOKE_FN((std::size_t i) { return i % side * side + i / side; }));
  yoke::vector<unsigned> other(table.size(), yoke::uninitialized);
  for (int axis = 0; axis < 2; ++axis) {
    yoke::inclusive_scan_by_key(rows, views::gather(mirrored, table), other);
    table.swap(other);
  }
}

bool find_square(std::size_t side) {
  const std::size_t left = side / 3, top = side / 2;
  yoke::vector<unsigned> table(side * side, yoke::uninitialized);
  yoke::transform(views::iota(0, table.size()), table, YOKE_FN((std::size_t i) {
                    const bool inside = i % side - left < window && i / side - top < window;
                    return yoke::random(5, i).below(100) + (inside ? 60 : 0);
                  }));
  sum_areas(table, side);

  // Sums wrap round at 32 bits, and their differences are still right.
  const std::size_t down = window * side, count = table.size() - down - window;
  const auto corner = [&](std::size_t offset) { return table.subspan(offset, count); };
  const auto totals =
      views::zip(views::iota(0, count), corner(0), corner(window), corner(down), corner(down + window)) |
      views::transform(YOKE_FN((std::size_t i, unsigned a, unsigned b, unsigned c, unsigned d) { return i % side + window < side ? a - b - c + d : 0;
      }));
  const std::size_t best = yoke::max_element(totals), x = best % side + 1, y = best / side + 1;
  std::printf("The brightest window starts at column %zu, row %zu\n", x, y);
  return x == left && y == top;
}

}  // namespace

int main(int argc, char** argv) { return run_example(argc, argv, {"side", 40, 4000, 40'000}, find_square); }
