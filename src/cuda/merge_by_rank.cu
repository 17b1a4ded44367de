// A sort in one to three launches. Blocks sort tiles in shared memory; then each key finds its place among up
// to sixteen sorted runs by searching them all at once.
#include <bit>

#include "cuda/sort.cuh"
#include "yoke/cuda/launch.cuh"

namespace yoke::detail {
namespace {

constexpr unsigned tile = 1024;
constexpr unsigned fan_in = 16;
static_assert(most_merged == std::size_t{tile} * fan_in * fan_in);

template <class Key>
using rank_of = unsigned_of_size<sizeof(Key)>;

template <class Key>
struct rows {
  Key* keys;
  void* payload;
  unsigned width;  ///< Of the payload: 0, 4 or 8.

  [[nodiscard]] __device__ std::uint64_t load(unsigned i) const {
    if (width == 0) return 0;
    return width == 4 ? static_cast<std::uint32_t*>(payload)[i] : static_cast<std::uint64_t*>(payload)[i];
  }
  __device__ void store(unsigned i, Key key, std::uint64_t carried) const {
    keys[i] = key;
    if (width == 4) static_cast<std::uint32_t*>(payload)[i] = static_cast<std::uint32_t>(carried);
    if (width == 8) static_cast<std::uint64_t*>(payload)[i] = carried;
  }
};

/// Equal keys of an earlier run come first.
template <class Rank>
__device__ bool precedes(Rank other, Rank own, bool earlier_run) {
  return other < own || (earlier_run && other == own);
}

/// Each thread keeps one key, and follows its place as runs are merged in pairs.
template <class Key>
__global__ void __launch_bounds__(tile)
    sort_tiles(rows<Key> from, rows<Key> to, rank_of<Key>* sorted, unsigned n, bool descending) {
  using rank = rank_of<Key>;
  __shared__ rank ranks[2][tile];
  const unsigned first = blockIdx.x * tile;
  const unsigned count = min(tile, n - first);
  const bool real = threadIdx.x < count;
  const Key key = real ? from.keys[first + threadIdx.x] : Key{};
  const std::uint64_t carried = real ? from.load(first + threadIdx.x) : 0;
  const rank own =
      real ? stable_rank(key, descending) : highest<rank>;  // Padding is last, since the sort is stable.
  unsigned place = threadIdx.x;
#pragma unroll
  for (unsigned level = 0; (1U << level) < tile; ++level) {
    const unsigned run = 1U << level;
    ranks[level % 2][place] = own;
    __syncthreads();
    const bool second = (place & run) != 0;
    const rank* const other = ranks[level % 2] + ((place ^ run) & ~(run - 1));
    unsigned before = 0;
#pragma unroll
    for (unsigned step = run / 2; step != 0; step /= 2)
      before += precedes(other[before + step - 1], own, second) ? step : 0;
    place = (place & ~run) + before + (precedes(other[before], own, second) ? 1 : 0);
  }
  if (real) to.store(first + place, key, carried);
  if (sorted != nullptr) sorted[first + place] = own;
}

/// Runs of ranks. A run is a power of two long, and the last is padded with the highest rank.
template <class Key>
struct sorted_runs {
  rank_of<Key>* ranks;
  unsigned length;
};

/// Runs that one thread searches. More take too many registers, and their loads no longer overlap.
constexpr unsigned searches = 4;

/// How many keys of `searches` runs, from the one at `first` on, precede key `i`.
template <class Key>
__device__ unsigned count_before(const sorted_runs<Key>& runs, unsigned first, unsigned i, unsigned n) {
  using rank = rank_of<Key>;
  const rank own = runs.ranks[i];
  const unsigned own_first = i & ~(runs.length - 1);
  // A search counts the ranks up to a limit, since equal keys of earlier runs come first. One past the end
  // searches the key's own run, in vain.
  unsigned at[searches];
  rank limit[searches];
#pragma unroll
  for (unsigned r = 0; r < searches; ++r) {
    const unsigned start = first + r * runs.length;
    at[r] = start < n ? start : own_first;
    limit[r] = static_cast<rank>(start < own_first ? own : own - 1);
  }
  for (unsigned step = runs.length / 2; step != 0; step /= 2) {
    rank probed[searches];
#pragma unroll
    for (unsigned r = 0; r < searches; ++r) probed[r] = runs.ranks[at[r] + step - 1];
#pragma unroll
    for (unsigned r = 0; r < searches; ++r) at[r] += probed[r] <= limit[r] ? step : 0;
  }
  unsigned count = 0;
#pragma unroll
  for (unsigned r = 0; r < searches; ++r) {
    const unsigned start = first + r * runs.length;
    const unsigned before = (at[r] & (runs.length - 1)) + (runs.ranks[at[r]] <= limit[r] ? 1 : 0);
    if (start < own_first || (start > own_first && start < n && own != 0)) count += before;
  }
  return count;
}

/// Merges `sharers * searches` runs at a time, with `sharers` threads for each key. The grid covers the
/// padding of `merged`, if it has ranks to write.
template <class Key>
__global__ void __launch_bounds__(on_gpu::block_size)
    merge_runs(rows<Key> from, sorted_runs<Key> runs, unsigned sharers, rows<Key> to, rank_of<Key>* merged,
               unsigned n) {
  __shared__ unsigned counts[on_gpu::block_size];
  const unsigned keys = on_gpu::block_size / sharers;
  const unsigned share = threadIdx.x / keys;
  const unsigned i = blockIdx.x * keys + threadIdx.x % keys;
  const unsigned first = i & ~(runs.length * sharers * searches - 1);
  const unsigned searched = first + share * searches * runs.length;
  const bool moves = share == 0 && i < n;
  const Key key = moves ? from.keys[i] : Key{};
  const std::uint64_t carried = moves ? from.load(i) : 0;
  counts[threadIdx.x] = i < n && searched < n ? count_before(runs, searched, i, n) : 0;
  __syncthreads();
  if (share != 0) return;
  unsigned place = first + (i & (runs.length - 1));
  for (unsigned j = threadIdx.x; j < on_gpu::block_size; j += keys) place += counts[j];
  if (moves) to.store(place, key, carried);
  if (merged != nullptr) merged[moves ? place : i] = moves ? runs.ranks[i] : highest<rank_of<Key>>;
}

template <class Key>
void merge_level(piece& part, const rows<Key>& from, const sorted_runs<Key>& runs, unsigned fan,
                 const rows<Key>& to, rank_of<Key>* merged) {
  const std::size_t keys = merged != nullptr ? round_up(part.total, runs.length * fan) : part.total;
  const unsigned sharers = std::bit_ceil(static_cast<unsigned>(divide_up(fan, searches)));
  on_gpu::launch(part, merge_runs<Key>, {divide_up(keys * sharers, on_gpu::block_size)}, from, runs, sharers,
                 to, merged, static_cast<unsigned>(part.total));
}

template <class Key>
void sort_as(piece& part, const sort_rows& given, bool descending) {
  const auto n = static_cast<unsigned>(part.total);
  const auto width = static_cast<unsigned>(given.payload.element);
  const auto tiles = static_cast<unsigned>(divide_up(n, tile));
  const rows<Key> home{static_cast<Key*>(given.keys), given.payload.data, width};
  if (tiles <= 1)
    return on_gpu::launch(part, sort_tiles<Key>, {tiles, tile}, home, home, nullptr, n, descending);

  const rows<Key> away{part.scratch.take<Key>(n), part.scratch.take<std::byte>(std::size_t{n} * width),
                       width};
  sorted_runs<Key> runs{part.scratch.take<rank_of<Key>>(std::size_t{tiles} * tile), tile};
  on_gpu::launch(part, sort_tiles<Key>, {tiles, tile}, home, tiles <= fan_in ? away : home, runs.ranks, n,
                 descending);
  if (tiles > fan_in) {
    const unsigned fan = tiles <= 4 * 8 ? 4 : tiles <= 8 * 8 ? 8 : 16;
    const sorted_runs<Key> longer{part.scratch.take<rank_of<Key>>(round_up(n, tile * fan)), tile * fan};
    merge_level(part, home, runs, fan, away, longer.ranks);
    runs = longer;
  }
  merge_level<Key>(part, away, runs, static_cast<unsigned>(divide_up(n, runs.length)), home, nullptr);
}

}  // namespace

void merge_by_rank(piece& part, const sort_rows& rows, const number_order& order) {
  with_number(order.type, [&]<class Key>(Key /*zero*/) { sort_as<Key>(part, rows, order.descending); });
}

}  // namespace yoke::detail
