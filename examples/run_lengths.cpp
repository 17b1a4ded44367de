// Run-length coding: packs a black-and-white picture of rings into runs, and unpacks it again.
//
//   run_lengths [SIDE]
#include <cstdio>
#include <functional>
#include <yoke/yoke.hpp>

#include "arguments.hpp"

namespace {

namespace views = yoke::views;

struct runs {
  yoke::vector<char> shades;
  yoke::vector<int> lengths;
};

runs pack(const yoke::vector<char>& pixels) {
  const std::size_t count = yoke::unique_copy(pixels, yoke::discard);
  runs packed{yoke::vector<char>(count), yoke::vector<int>(count)};
  yoke::reduce_by_key(pixels, views::repeat(1, pixels.size()), packed.shades, packed.lengths);
  return packed;
}

/// Marks where each run after the first begins. A pixel's run is then the number of marks up to it.
yoke::vector<char> unpack(const runs& packed) {
  yoke::vector<int> ends(packed.lengths.size(), yoke::uninitialized);
  yoke::inclusive_scan(packed.lengths, ends);
  yoke::vector<int> run(ends.subspan(ends.size() - 1).read()[0]);
  yoke::fill(views::gather(ends | views::take(ends.size() - 1), run), 1);
  yoke::inclusive_scan(run, run);
  yoke::vector<char> pixels(run.size(), yoke::uninitialized);
  yoke::copy(views::gather(run, packed.shades), pixels);
  return pixels;
}

bool round_trip(std::size_t side) {
  yoke::vector<char> pixels(side * side, yoke::uninitialized);
  yoke::transform(views::iota(0, side * side), pixels, YOKE_FN((std::size_t i) {
                    const std::size_t x = i % side, y = i / side;
                    return 4 * (x * x + y * y) / (side * side) % 2 == 0 ? '#' : '.';
                  }));
  const runs packed = pack(pixels);
  std::printf("%zu pixels in %zu runs\n", pixels.size(), packed.lengths.size());
  return yoke::all_of(views::zip(pixels, unpack(packed)), std::equal_to<>{});
}

}  // namespace

int main(int argc, char** argv) { return run_example(argc, argv, {"side", 1, 4000, 40'000}, round_trip); }
