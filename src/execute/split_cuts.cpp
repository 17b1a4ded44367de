#include "execute/split_cuts.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "cpu/threads.hpp"
#include "execute/operands.hpp"
#include "execute/split_slices.hpp"
#include "yoke/cpu/scratch.hpp"
#include "yoke/random.hpp"

namespace yoke::detail {
namespace {

cut_points distinct(std::vector<std::size_t> cuts) {
  std::sort(cuts.begin(), cuts.end());
  cuts.erase(std::unique(cuts.begin(), cuts.end()), cuts.end());
  return cut_points(std::move(cuts));
}

/// Found before any slice runs, since one may overwrite the keys.
cut_points heads_of_runs(const job& work, team& workers) {
  constexpr std::size_t most_cuts = 512;
  constexpr std::size_t longest_search = 8192;
  const std::size_t n = work.size.n;
  const std::size_t stride = divide_up(n, most_cuts);
  host_step next_head(
      work, [&](const operand& each) { return each.use.halo != 0 || role_of(work, each) == role::whole; });
  std::vector<std::size_t> cuts(divide_up(n, stride) + 1, 0);
  workers.for_ranges_of(stride, n, [&](std::size_t begin, std::size_t end, int /*worker*/) {
    end = std::min(end, begin + longest_search);
    const std::size_t head = begin == 0 ? 0 : next_head({.begin = begin, .end = end});
    if (head != end) cuts[begin / stride] = head;
  });
  cuts.back() = n;
  return distinct(std::move(cuts));
}

/// Rows that divide a sample evenly. Their indices break ties, so buckets are even however many keys are
/// equal.
std::vector<std::size_t> choose_splitters(host_step& find_buckets, std::size_t n, std::size_t buckets) {
  constexpr std::size_t samples_each = 16;
  std::vector<std::size_t> sample(std::min(n, buckets * samples_each));
  const std::size_t stride = n / sample.size();
  random offsets(0, 0);
  for (std::size_t k = 0; k < sample.size(); ++k) sample[k] = k * stride + offsets() % stride;
  std::stable_sort(sample.begin(), sample.end(), [&](const std::size_t a, std::size_t b) {
    std::uint8_t after = 0;
    find_buckets({.begin = b, .end = b + 1, .data = &after, .splitters = &a, .splitter_count = 1});
    return after != 0;
  });
  std::vector<std::size_t> splitters;
  for (std::size_t k = 1; k < buckets; ++k) splitters.push_back(sample[k * sample.size() / buckets]);
  return splitters;
}

using bucket_counts = std::array<std::size_t, most_buckets>;

/// Moves each element of `rows` to the next place of its bucket. `Size` is `size`, or 0.
template <std::size_t Size>
void scatter_rows(const std::byte* from, std::byte* to, std::size_t size, const std::uint8_t* bucket,
                  interval rows, bucket_counts next) {
  if (Size != 0) size = Size;
  for (std::size_t i = rows.begin; i < rows.end; ++i)
    std::memcpy(to + next[bucket[i]]++ * size, from + i * size, size);
}

cut_points move_into_buckets(const job& work, std::size_t buckets, team& workers) {
  const std::size_t n = work.size.n;
  std::size_t widest = 0;
  for (const operand& each : work.operands) widest = std::max(widest, each.bytes());
  const scratch<std::byte> moved(widest);
  const scratch<std::uint8_t> bucket(n);
  host_step find_buckets(work, [](const operand& /*each*/) { return true; });
  const std::vector<std::size_t> splitters = choose_splitters(find_buckets, n, buckets);

  const std::size_t length = workers.range_length(n, widest_lanes);
  std::vector<bucket_counts> places(divide_up(n, length));
  workers.for_ranges_of(length, n, [&](std::size_t begin, std::size_t end, int /*worker*/) {
    constexpr std::size_t cached = 16384;
    bucket_counts counts{};
    for (std::size_t at = begin; at < end; at += cached) {
      const std::size_t stop = std::min(end, at + cached);
      find_buckets({at, stop, bucket.row() + at, splitters.data(), splitters.size()});
      for (const std::uint8_t found : std::span(bucket.row() + at, stop - at)) ++counts[found];
    }
    places[begin / length] = counts;
  });
  std::vector<std::size_t> cuts{0};
  for (std::size_t k = 0; k < buckets; ++k) {
    std::size_t at = cuts.back();
    for (bucket_counts& range : places) at += std::exchange(range[k], at);
    cuts.push_back(at);
  }

  for (std::size_t k = 0; k < work.operands.size(); ++k) {
    auto* const column = static_cast<std::byte*>(find_buckets.pointer(k));
    const std::size_t size = work.operands[k].type->size;
    const auto scatter = size == 4 ? scatter_rows<4> : size == 8 ? scatter_rows<8> : scatter_rows<0>;
    workers.for_ranges_of(length, n, [&](std::size_t begin, std::size_t end, int /*worker*/) {
      scatter(column, moved.row(), size, bucket.row(), {begin, end}, places[begin / length]);
    });
    copy_bytes(column, moved.row(), n * size);
  }
  find_buckets.commit();
  return distinct(std::move(cuts));
}

}  // namespace

cut_points prepare_cuts(const job& work, std::size_t buckets, int threads) {
  team workers({.threads = threads});
  if (work.size.joins == joining::at_runs) return heads_of_runs(work, workers);
  if (work.size.joins == joining::buckets) return move_into_buckets(work, buckets, workers);
  return {work.size.n, slice_unit(work)};
}

}  // namespace yoke::detail
