// What only a split call can get wrong. The other suites also run under `split`.
#include <cuda_runtime_api.h>

#include "../support/support.hpp"

namespace yoke_test {
namespace {

constexpr std::size_t n = 300'007;

/// Every device gets a share, and the test fails unless a GPU did some work.
class splitting : public testing::Test {
 protected:
  void SetUp() override {
    need_variable("YOKE_SPLIT_ALL", "1");
    if (!IsSkipped()) need_gpu();
    calls_ = yoke::gpu_usage().calls;
  }
  void TearDown() override { EXPECT_TRUE(IsSkipped() || yoke::gpu_usage().calls > calls_); }

 private:
  std::uint64_t calls_ = 0;
};

std::uint64_t bytes_moved() { return yoke::gpu_usage().bytes_uploaded + yoke::gpu_usage().bytes_downloaded; }

/// `compose`, with no pointer to keep it on one device.
struct then {
  YOKE_HOST_DEVICE affine operator()(affine first, affine second) const {
    int unused = 0;
    return compose{&unused}(first, second);
  }
};

TEST_F(splitting, keeps_the_order_of_an_operator_that_does_not_commute) {
  const auto maps = random_affines(n);
  const auto op = yoke::portable(then{});
  const auto running = serial::inclusive_scan(maps, then{});
  EXPECT_EQ(yoke::reduce(yoke::split, maps, some_affine, op), then{}(some_affine, running.back()));
  auto out = blank<affine>(n);
  yoke::inclusive_scan(yoke::split, maps, out, op);
  EXPECT_TRUE(same(out, running));
  yoke::vector<affine> in_place(maps);
  yoke::exclusive_scan(yoke::split, in_place, in_place, some_affine, op);
  EXPECT_TRUE(same(to_host(in_place), serial::exclusive_scan(maps, some_affine, then{})));
}

TEST_F(splitting, sums_floats_to_the_same_bits_over_three_levels_of_tiles) {
  const auto values = random_numbers<float>(4096 * 4096 + 12'345);
  EXPECT_EQ(bits_as<int>(yoke::reduce(yoke::split, values, 0.5F)),
            bits_as<int>(yoke::reduce(yoke::seq, values, 0.5F)));
}

TEST_F(splitting, counts_views_from_the_start_of_the_call) {
  const auto indices = random_indices(n, 1000);
  auto out = blank(n);
  const auto pairs = yoke::views::zip(yoke::views::iota(5, int{n} + 5),
                                      yoke::views::gather(indices, yoke::views::iota(7, 1007)));
  yoke::transform(yoke::split, pairs, out, std::plus<>{});
  EXPECT_TRUE(
      same(out, serial::map(counting(n), indices, [](int i, int index) { return i + 5 + index + 7; })));
}

constexpr std::size_t reach = 700;

struct smooth {
  YOKE_HOST_DEVICE void operator()(std::size_t i, yoke::reader<int> u, yoke::writer<int> next) const {
    for (std::size_t j = 2 * i; j < 2 * i + 2; ++j)
      next[j] = (u[j < reach ? j : j - reach] + 2 * u[j] + u[j + reach < u.size() ? j + reach : j]) / 4;
  }
};

template <typename Vector>
void relax(yoke::policy where, Vector& u, Vector& next, int steps) {
  for (; steps > 0; --steps, u.swap(next)) {
    yoke::for_each_index(where, n, yoke::portable(smooth{}), yoke::read(u).per_index(2, reach),
                         yoke::overwrite(next).per_index(2));
  }
}

TEST_F(splitting, exchanges_only_halos_between_steps_on_vectors) {
  auto expected = random_between(2 * n, 0, 1'000'000);
  auto host = expected;
  auto spare = blank(2 * n);
  yoke::vector<int> u(expected);
  yoke::vector<int> next(2 * n, yoke::uninitialized);
  relax(yoke::seq, expected, spare, 6);
  relax(yoke::split, host, spare, 6);
  EXPECT_TRUE(same(host, expected));

  relax(yoke::split, u, next, 2);
  const std::uint64_t before = bytes_moved();
  relax(yoke::split, u, next, 4);
  EXPECT_LE(bytes_moved() - before, 4 * 4 * yoke::devices().size() * reach * sizeof(int));
  EXPECT_TRUE(same(to_host(u), expected));
}

struct tally_all {
  template <typename Sums, typename Least, typename Most>
  YOKE_HOST_DEVICE void operator()(std::size_t i, yoke::reader<int> table, Sums sums, Least least,
                                   Most most) const {
    const int x = scramble{}(static_cast<int>(i)) - table[i % table.size()];
    sums.add(i % sums.size(), x);
    least.min(i % least.size(), x);
    most.max(0, static_cast<float>(-x));
  }
};

TEST_F(splitting, merges_tallies_into_their_contents_and_sends_a_table_once) {
  const auto table = random_between(600'000, 0, 2'000'000);
  const auto run = [&](yoke::policy where) {
    yoke::vector<std::int64_t> sums(10'000, 3);
    std::vector<int> least(7, -1'990'000);
    std::vector<float> most(2, -1e9F);
    yoke::for_each_index(where, n, yoke::portable(tally_all{}), yoke::read(table), yoke::sum_into(sums),
                         yoke::min_into(least), yoke::max_into(most));
    return std::tuple(to_host(sums), least, most);
  };
  const std::uint64_t before = yoke::gpu_usage().bytes_uploaded;
  EXPECT_EQ(run(yoke::split), run(yoke::seq));
  EXPECT_LE(yoke::gpu_usage().bytes_uploaded - before,
            (yoke::devices().size() - 1) * table.size() * sizeof(int));
}

TEST_F(splitting, leaves_what_a_gpu_selected_on_it) {
  const auto values = random_between(n, 0, 100);
  const auto kept = serial::filter(values, below{50});
  const yoke::vector<int> in(values);
  yoke::vector<int> out(blank(n));
  const std::uint64_t before = yoke::gpu_usage().bytes_downloaded;
  EXPECT_EQ(yoke::copy_if(yoke::split, in, out, yoke::portable(below{50})), kept.size());
  EXPECT_EQ(yoke::gpu_usage().bytes_downloaded, before);
  EXPECT_TRUE(same(to_host(out), then_blank(kept, n)));
}

TEST_F(splitting, passes_on_a_failure_in_any_share) {
  for (const std::size_t at : {std::size_t{0}, n / 2, n - 1}) {
    auto indices = random_indices(n, 10);
    indices[at] = 10;
    const auto table = counting(10);
    EXPECT_TRUE(throws({"reduce", "outside"},
                       [&] { yoke::reduce(yoke::split, yoke::views::gather(indices, table)); }));
  }
  EXPECT_EQ(yoke::reduce(yoke::split, yoke::views::repeat(1, n)), std::int64_t{n});
}

TEST_F(splitting, checks_every_index_before_any_share_is_written) {
  auto indices = random_indices(n, 10);
  auto out = blank(n);
  indices.back() = 10;
  EXPECT_TRUE(throws({"gather", "outside"}, [&] { yoke::gather(yoke::split, indices, counting(10), out); }));
  EXPECT_TRUE(same(out, blank(n)));
  indices.back() = 9;
  yoke::gather(yoke::split, indices, counting(10), out);
  EXPECT_TRUE(same(out, indices));
}

TEST_F(splitting, merges_a_view_with_no_memory_and_inputs_that_are_not_sorted) {
  const auto values = random_between(n, 0, n);
  auto out = blank(2 * n);
  yoke::merge(yoke::split, values, yoke::views::iota(0, int{n}), out);
  auto all = counting(n);
  all.insert(all.end(), values.begin(), values.end());
  yoke::merge(yoke::split, serial::sorted(values), yoke::views::iota(0, int{n}), out);
  EXPECT_TRUE(same(out, serial::sorted(all)));
}

TEST_F(splitting, copies_pinned_memory_directly_even_in_place) {
  constexpr std::size_t size = 3'000'001;
  const auto keys = random_runs(size, 5);
  auto in = keys;
  auto out = blank(size);
  // Where a double stands for the GPUs these fail, and the calls are staged. Only half of `out` is pinned.
  cudaHostRegister(in.data(), size * sizeof(int), cudaHostRegisterPortable);
  cudaHostRegister(out.data(), size / 2 * sizeof(int), cudaHostRegisterPortable);
  for (const yoke::policy where : {yoke::policy(yoke::split), yoke::policy(yoke::gpu)}) {
    yoke::copy(where, keys, in);
    yoke::transform(where, in, out, yoke::portable(scramble{}));
    EXPECT_TRUE(same(out, serial::map(keys, scramble{})));
    const auto kept = serial::filter(keys, below{keys[size / 2]});
    EXPECT_EQ(yoke::copy_if(where, keys, in, yoke::portable(below{keys[size / 2]})), kept.size());
    EXPECT_TRUE(same(front(in, kept.size()), kept));
    yoke::copy(where, keys, in);
    yoke::inclusive_scan_by_key(yoke::seq, keys, keys, out);
    yoke::inclusive_scan_by_key(where, in, keys, in);
    EXPECT_TRUE(same(in, out));
  }
  cudaHostUnregister(in.data());
  cudaHostUnregister(out.data());
}

TEST_F(splitting, managed_vectors_follow_calls_resizes_and_copies) {
  for (const auto kind : {yoke::memory_kind::managed, yoke::memory_kind::prefetched}) {
    yoke::vector<int> v(n, 2, kind);
    yoke::inclusive_scan(yoke::gpu, v, v);
    v.write()[0] = 4;
    v.resize(2 * n, 1);
    const yoke::vector<int> copy = v;
    yoke::vector<int> before(n, yoke::uninitialized);
    yoke::copy(yoke::gpu, v.subspan(0, n), before);
    yoke::fill(yoke::cpu, v, 0);
    EXPECT_EQ(yoke::reduce(yoke::split, copy), std::int64_t{n * (n + 1) + 2 + n});
    EXPECT_EQ(yoke::reduce(yoke::cpu, before), std::int64_t{n * (n + 1) + 2});
    EXPECT_EQ(yoke::reduce(yoke::gpu, v), 0);
  }
}

using learned_shares = gpu_test;

/// Slow for some elements, so that shares differ from call to call and devices take from each other.
struct uneven {
  YOKE_HOST_DEVICE int operator()(int x) const {
    for (int trips = x % 64; trips > 0; --trips) x = scramble{}(x);
    return x % 1000;
  }
};

TEST_F(learned_shares, change_no_result) {
  const auto values = counting(n);
  const auto expected = serial::inclusive_scan(serial::map(values, uneven{}));
  yoke::vector<int> in(values);
  yoke::vector<int> out(n);
  for (std::size_t size = n; size > 1000 && !HasFailure(); size = size * 9 / 10) {
    yoke::inclusive_scan(yoke::split, in.subspan(0, size) | yoke::views::transform(yoke::portable(uneven{})),
                         out);
    const auto kept = serial::filter(front(expected, size), below{50'000'000});
    const auto part = out.subspan(0, size);
    EXPECT_EQ(yoke::copy_if(yoke::split, part, part, yoke::portable(below{50'000'000})), kept.size());
    EXPECT_TRUE(same(to_host(out.subspan(0, kept.size())), kept));
  }
}

/// Each array is 4 times what a GPU may hold.
class beyond_memory : public testing::TestWithParam<target> {
 protected:
  static constexpr std::size_t cap = std::size_t{2} << 20;
  static constexpr std::size_t size = 4 * cap / sizeof(int) + 3;

  void SetUp() override {
    need_variable("YOKE_GPU_MEMORY", "2M");
    if (!IsSkipped()) need_gpu();
    uploaded_ = yoke::gpu_usage().bytes_uploaded;
  }
  /// At least this part of an array went to GPUs.
  void expect_streamed() {
    const std::uint64_t now = yoke::gpu_usage().bytes_uploaded;
    EXPECT_GE(now - std::exchange(uploaded_, now), size * sizeof(int) / (GetParam().is_gpu() ? 1 : 3));
  }

 private:
  std::uint64_t uploaded_ = 0;
};
YOKE_TEST_ON(beyond_memory, (std::vector<target>{{"gpu", yoke::gpu}, {"split", yoke::split}}));

TEST_P(beyond_memory, vectors_stream) {
  const auto values = random_between(size, -100, 100);
  yoke::vector<int> in(values);
  yoke::vector<int> out(size, 1);
  yoke::inclusive_scan(GetParam().policy, in, out);
  expect_streamed();
  EXPECT_TRUE(same(to_host(out), serial::inclusive_scan(values)));
  const auto kept = serial::filter(values, below{0});
  EXPECT_EQ(yoke::copy_if(GetParam().policy, in, in, yoke::portable(below{0})), kept.size());
  expect_streamed();
  EXPECT_TRUE(same(front(to_host(in), kept.size()), kept));
}

TEST_P(beyond_memory, sorts_are_stable_however_many_keys_are_equal) {
  for (const std::int64_t distinct : {3, 1'000'000}) {
    auto keys = random_between(size, 0, distinct);
    auto expected_keys = keys;
    auto expected_order = counting(size);
    yoke::sort_by_key(yoke::cpu, expected_keys, expected_order, std::greater<>{});
    yoke::vector<int> order(counting(size));
    yoke::sort_by_key(GetParam().policy, keys, order, std::greater<>{});
    expect_streamed();
    EXPECT_TRUE(same(keys, expected_keys));
    EXPECT_TRUE(same(to_host(order), expected_order));
  }
}

TEST_P(beyond_memory, sorts_put_nans_last) {
  auto keys = awkward_floats<float>(size);
  auto expected = keys;
  yoke::stable_sort(yoke::cpu, expected);
  yoke::stable_sort(GetParam().policy, keys);
  expect_streamed();
  EXPECT_TRUE(same(keys, expected));
}

TEST_P(beyond_memory, gathers_and_scatters_stream_past_a_table_that_fits) {
  const auto table = random_permutation(1000);
  const auto indices = random_indices(size, table.size());
  yoke::vector<int> picked(size, 1);
  yoke::gather(GetParam().policy, indices, table, picked);
  expect_streamed();
  EXPECT_TRUE(same(to_host(picked), serial::gather(indices, table)));
  auto back = blank(table.size() + 1);
  yoke::scatter(GetParam().policy, picked, indices, back);
  EXPECT_TRUE(same(back, then_blank(table, back.size())));
}

struct count_residues {
  YOKE_HOST_DEVICE void operator()(std::size_t i, yoke::atomic_accessor<int> counts) const {
    counts.fetch_add(i % 1000 * 1000, 1);
  }
};

TEST_P(beyond_memory, arrays_that_are_indexed_at_will_need_not_fit) {
  const auto order = random_permutation(size);
  const yoke::vector<int> values(random_numbers<int>(size));
  auto picked = blank(size);
  yoke::gather(GetParam().policy, order, values, picked);
  EXPECT_TRUE(same(picked, serial::gather(order, to_host(values))));
  yoke::vector<int> back(size, 1);
  yoke::scatter(GetParam().policy, picked, order, back);
  EXPECT_TRUE(same(to_host(back), to_host(values)));
  std::vector<int> counts(size, 2);
  yoke::for_each_index(GetParam().policy, 5000, yoke::portable(count_residues{}), yoke::atomic(counts));
  EXPECT_EQ(counts[999'000], 7);
  EXPECT_EQ(serial::sum(counts), std::int64_t{2 * size + 5000});
}

TEST_P(beyond_memory, merges_stream) {
  const auto left = serial::sorted(random_between(size, 0, 1000));
  const yoke::vector<int> right(serial::sorted(random_between(size / 2, 900, 5000)));
  auto expected = blank(left.size() + right.size());
  std::ranges::merge(left, to_host(right), expected.begin());
  auto out = blank(expected.size());
  yoke::merge(GetParam().policy, left, right, out);
  expect_streamed();
  EXPECT_TRUE(same(out, expected));
}

TEST_P(beyond_memory, segments_stream_even_if_one_does_not_fit) {
  const auto values = random_between(size, -100, 100);
  auto offsets = serial::sorted(random_between(10'000, 3, size / 2));
  offsets.push_back(size);
  auto expected = blank<std::int64_t>(offsets.size() - 1);
  auto sums = expected;
  offsets[9000] = 0;
  EXPECT_TRUE(throws({"offsets"}, [&] { yoke::segmented_reduce(GetParam().policy, values, offsets, sums); }));
  EXPECT_TRUE(same(sums, blank<std::int64_t>(sums.size())));
  offsets[9000] = offsets[8999];
  yoke::segmented_reduce(yoke::seq, values, offsets, expected);
  yoke::segmented_reduce(GetParam().policy, values, offsets, sums);
  EXPECT_TRUE(same(sums, expected));
}

TEST_P(beyond_memory, a_full_gpu_is_passed_over_unless_it_is_forced) {
  std::vector<yoke::vector<char>> ballast;
  for (int index = 0; index + 1 < static_cast<int>(yoke::devices().size()); ++index)
    yoke::fill(yoke::gpu(index), ballast.emplace_back(cap - 5000, yoke::uninitialized), 0);
  const auto values = random_permutation(n);
  auto keys = values;
  if (GetParam().is_gpu()) {
    EXPECT_TRUE(throws({"sort", "YOKE_GPU_MEMORY"}, [&] { yoke::sort(yoke::gpu, keys); }));
    EXPECT_TRUE(same(keys, values));
    static_cast<void>(ballast.emplace_back(4990, yoke::uninitialized).write(yoke::gpu(0), nullptr));
    EXPECT_NO_THROW(yoke::sort(yoke::gpu, std::span(keys).first(0)));
  } else {
    yoke::sort(yoke::split, keys);
    EXPECT_TRUE(same(keys, counting(n)));
    yoke::inclusive_scan(yoke::split, values, keys);
    EXPECT_TRUE(same(keys, serial::inclusive_scan(values)));
  }
}

}  // namespace
}  // namespace yoke_test
