// Vectors and grids over however many ranks this is started on. Every rank works out the whole answer alone,
// and compares its own part. Only EXPECT is used, since a rank that left a test early would fall out of step.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <numeric>
#include <string_view>
#include <thread>
#include <yoke/mpi.hpp>

#include "../grid/checks.hpp"
#include "../support/expect.hpp"
#include "../support/fixtures.hpp"

namespace yoke_test {

namespace mpi = yoke::mpi;

/// `x * scale + shift`. Composing them is associative but does not commute.
struct affine {
  std::uint32_t scale = 1, shift = 0;
};
struct then {
  affine operator()(affine f, affine g) const { return {f.scale * g.scale, f.shift * g.scale + g.shift}; }
};

template <class T>
mpi::vector<T> distributed(const std::vector<T>& whole) {
  mpi::vector<T> v(whole.size());
  std::copy_n(whole.begin() + v.starts()[mpi::rank()], v.local().size(), v.local().write().begin());
  return v;
}

template <class T>
testing::AssertionResult holds(const mpi::vector<T>& v, const std::vector<T>& whole) {
  const auto own = v.local().read();
  const bool equal =
      own.empty() || std::memcmp(own.data(), &whole[v.starts()[mpi::rank()]], own.size() * sizeof(T)) == 0;
  return testing::AssertionResult(equal) << "size " << whole.size() << ", rank " << mpi::rank();
}

std::vector<double> wild_numbers(std::size_t n) {
  std::mt19937 random(n);
  std::vector<double> values(n);
  for (double& x : values)
    x = std::ldexp(static_cast<double>(random()) - 2e9, static_cast<int>(random() % 40));
  return values;
}

double sum_of_cubes(const yoke::policy& where, std::size_t n) {
  mpi::vector<double> v(n);
  auto squares = mpi::vector<double>::like(v);
  mpi::copy(where, v.indices(), v);
  mpi::transform(where, v, v, squares, std::multiplies<>{});
  return mpi::reduce(where, yoke::views::zip(v.local(), squares.local()) |
                                yoke::views::transform(YOKE_FN((double x, double square) { return x * square; })));
}

constexpr std::size_t sizes[] = {0, 1, 4097, 9000, 70'001};

/// Even shares, and then ones that leave some ranks next to nothing.
template <class Check>
void with_each_balance(const Check& check) {
  for (const double rate : {1.0, mpi::rank() == 1 ? 0.001 : 1.0 + mpi::rank()}) {
    mpi::set_rate(rate);
    check();
  }
}

template <class Check>
void with_each_size(const Check& check) {
  with_each_balance([&] { std::ranges::for_each(sizes, check); });
}

class ranks : public policy_test {};

TEST_P(ranks, stencils_match_plain_loops) {
  with_each_balance(
      [] { check_stencils(policy(), [](const auto& cells) { return mpi::distribute(cells); }); });
}

TEST_P(ranks, a_sum_has_the_bits_of_one_process) {
  with_each_size([](std::size_t n) {
    const std::vector<double> whole = wild_numbers(n);
    EXPECT_EQ(mpi::reduce(policy(), distributed(whole), 0.5), yoke::reduce(yoke::seq, whole, 0.5)) << n;
  });
  EXPECT_EQ(sum_of_cubes(policy(), 10'001), 50'005'000.0 * 50'005'000.0);
}

TEST_P(ranks, sort_keeps_every_element_and_the_shares) {
  with_each_size([](std::size_t n) {
    for (const double distinct : {1.0, 3.0, 1e30}) {
      std::vector<double> whole = wild_numbers(n);
      for (double& x : whole) x = std::abs(std::fmod(x, distinct));
      if (n > 1) whole[1] = NAN;
      mpi::vector<double> v = distributed(whole);
      mpi::sort(policy(), v, std::greater<>{});
      yoke::sort(yoke::seq, whole, std::greater<>{});
      EXPECT_TRUE(holds(v, whole));
    }
  });
}

YOKE_TEST_ON(ranks, (std::vector<target>{{"cpu", yoke::cpu}, {"gpu", yoke::gpu}, {"split", yoke::split}}));

TEST(job, operators_see_elements_in_order) {
  with_each_size([](std::size_t n) {
    std::mt19937 random(n);
    std::vector<affine> whole(n), expected(n);
    for (affine& f : whole)
      f = {static_cast<std::uint32_t>(random() | 1), static_cast<std::uint32_t>(random())};
    const affine start{3, 4};
    mpi::vector<affine> v = distributed(whole);
    auto out = mpi::vector<affine>::like(v);
    EXPECT_EQ(mpi::reduce(v, start, then{}).shift,
              std::accumulate(whole.begin(), whole.end(), start, then{}).shift);
    mpi::exclusive_scan(v, out, start, then{});
    std::exclusive_scan(whole.begin(), whole.end(), expected.begin(), start, then{});
    EXPECT_TRUE(holds(out, expected));
    mpi::inclusive_scan(v, v, then{});
    std::partial_sum(whole.begin(), whole.end(), expected.begin(), then{});
    EXPECT_TRUE(holds(v, expected));
  });
}

TEST(job, integers_are_summed_and_counted) {
  mpi::vector<int> v(30'000, 1 << 30);
  EXPECT_EQ(mpi::reduce(v, 5), (std::int64_t{30'000} << 30) + 5);
  std::vector<int> counts(2, -1);
  mpi::histogram(v, counts, 0.0, 1.5e9);
  EXPECT_EQ(counts, (std::vector{0, 30'000}));
  EXPECT_EQ(mpi::gather(v), std::vector<int>(mpi::rank() == 0 ? 30'000 : 0, 1 << 30));
}

TEST(job, grids_are_gathered_scattered_and_shared) {
  with_each_balance([] {
    const std::vector<double> whole = wild_numbers(37 * 70);
    const yoke::extents<2> cells = mpi::distribute(yoke::extents{37, 70}, 4);
    yoke::grid<double, 2> part(cells, 1), all(yoke::extents{37, 70}, 1);
    mpi::scatter(std::span(whole).first(mpi::rank() == 0 ? whole.size() : 0), part);
    EXPECT_EQ(mpi::gather(part), mpi::rank() == 0 ? whole : std::vector<double>());
    yoke::for_each_index(
        cells, [](coordinate i, coordinate j, auto from, auto to) { to(i, j) = from(i, j); },
        yoke::read(part), yoke::write(all));
    mpi::share_rows(all, cells);
    EXPECT_EQ(all.to_vector(), whole);
  });
}

TEST(job, a_grid_keeps_its_cells_and_boundaries_when_its_rows_move) {
  const std::vector<double> whole = wild_numbers(37 * 70);
  yoke::grid<double, 2> g(mpi::distribute(yoke::extents{37, 70}), 1, yoke::fixed(5));
  g.set_boundary(0, yoke::periodic, yoke::periodic);
  mpi::scatter(std::span(whole).first(mpi::rank() == 0 ? whole.size() : 0), g);
  with_each_balance([&] {
    const yoke::extents<2> cells = mpi::distribute(g.extents(), 4);
    mpi::redistribute(g, cells);
    EXPECT_EQ(g.extents().low(), cells.low());
    std::vector<int> right_here(1), right(1);
    yoke::for_each_index(
        cells,
        [&](coordinate i, coordinate j, auto u, auto here, auto all) {
          const int matches = u(i + 1, j + 1) == (j == 69 ? 5 : whole[(i + 1) % 37 * 70 + j + 1]) ? 1 : 0;
          here.add(0, matches);
          all.add(0, matches);
        },
        yoke::read(g), yoke::sum_into(right_here).on_this_rank(), yoke::sum_into(right));
    EXPECT_EQ(right_here[0], cells.own_cells());
    EXPECT_EQ(right[0], 37 * 70);
    EXPECT_EQ(mpi::gather(g), mpi::rank() == 0 ? whole : std::vector<double>());
  });
  EXPECT_TRUE(throws({"sizes differ"}, [&] { mpi::redistribute(g, mpi::distribute(yoke::extents{37, 7})); }));
}

TEST(job, shares_follow_rates) {
  mpi::set_rate(mpi::rank() == 0 ? 3 : 1);
  const auto parts = static_cast<std::size_t>(mpi::ranks()) + 2;
  EXPECT_EQ(mpi::shares(100 * parts, 10)[1], 300);
  const mpi::vector<int> uneven(1 << 20);

  // However loaded the machine is, a step that sleeps is slower than one that does nothing.
  mpi::balance([] { std::this_thread::sleep_for(std::chrono::milliseconds(mpi::rank() == 0 ? 30 : 0)); });
  if (mpi::ranks() == 1) return;
  EXPECT_LT(mpi::shares(1000)[1], 100);
  mpi::vector<int> other(1 << 20);
  EXPECT_TRUE(throws({"mpi::copy", "shared out differently"}, [&] { mpi::copy(uneven, other); }));
}

void exchange_halo(const yoke::grid<int, 1>& g) {
  yoke::for_each_index(g.extents(), [](coordinate, auto) {}, yoke::read(g));
}

TEST(job, thousands_of_exchanges_need_no_sum_between_them) {
  yoke::grid<int, 1> g(mpi::distribute(yoke::extents{1}), 1, yoke::periodic, 7);
  for (int round = 0; round < 10'000; ++round) {
    static_cast<void>(g.write());
    exchange_halo(g);
  }
  EXPECT_EQ(mpi::gather(g), std::vector<int>(mpi::rank() == 0 ? 1 : 0, 7));
}

/// Goes wrong on the last rank, while the others wait for it.
int misbehave(std::string_view how) {
  if (how == "cores") return std::printf("%d cores\n", yoke::devices()[0].cores) < 0 ? 1 : 0;
  if (how == "all_throw") throw std::runtime_error("the same everywhere");
  const bool last = mpi::rank() + 1 == mpi::ranks();
  if (how == "size") {
    std::vector<double> numbers(last ? 1000 : 1);
    mpi::all_sum(std::span(numbers));
    std::abort();  // No rank may go on with such a sum.
  }
  if (how == "halo" || how == "boundary") {
    mpi::set_rate(1);
    yoke::grid<int, 1> g(mpi::distribute(yoke::extents{30}), 1);
    if (last && how == "boundary") g.set_boundary(0, yoke::periodic, yoke::periodic);
    exchange_halo(g);
    if (last) static_cast<void>(g.write());
    exchange_halo(g);
  } else if (last) {
    if (how == "throw") throw std::runtime_error("only here");
    if (how == "crash") std::abort();
    if (how == "exit") std::exit(4);
    if (how == "broadcast") return mpi::broadcast(0);
    return how == "status" ? 3 : 0;
  }
  return mpi::all_gather(0)[0];
}

}  // namespace yoke_test

int main(int argc, char** argv) {
  constexpr int all_skipped = 77;
  testing::InitGoogleTest(&argc, argv);
  return yoke::mpi::run([&] {
    if (argc > 1) return yoke_test::misbehave(argv[1]);
    const int status = RUN_ALL_TESTS();
    return status == 0 && testing::UnitTest::GetInstance()->successful_test_count() == 0 ? all_skipped
                                                                                         : status;
  });
}
