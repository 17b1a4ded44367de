// A sort in one to three launches. Blocks sort tiles in shared memory; then each key finds its place among up to
// sixteen sorted runs by searching them all at once.
#include "cuda/sort.cuh"
#include "yoke/cuda/launch.cuh"

namespace yoke::detail {
namespace {

using on_gpu::thread_index;

constexpr unsigned tile = 1024;
constexpr unsigned fan_in = 16;
static_assert(most_merged == std::size_t{tile} * fan_in * fan_in);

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
__global__ void __launch_bounds__(tile) sort_tiles(rows<Key> from, rows<Key> to, unsigned n, bool descending) {
  using rank = unsigned_of_size<sizeof(Key)>;
  __shared__ rank ranks[2][tile];
  const unsigned first = blockIdx.x * tile;
  const unsigned count = min(tile, n - first);
  const bool real = threadIdx.x < count;
  const Key key = real ? from.keys[first + threadIdx.x] : Key{};
  const std::uint64_t carried = real ? from.load(first + threadIdx.x) : 0;
  const rank own = real ? stable_rank(key, descending) : highest<rank>;  // Padding is last, since the sort is stable.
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
    for (unsigned step = run / 2; step != 0; step /= 2) before += precedes(other[before + step - 1], own, second) ? step : 0;
    place = (place & ~run) + before + (precedes(other[before], own, second) ? 1 : 0);
  }
  if (real) to.store(first + place, key, carried);
}

template <class Key>
__global__ void __launch_bounds__(on_gpu::block_size)
    merge_runs(rows<Key> from, rows<Key> to, unsigned n, unsigned run, unsigned fan, bool descending) {
  const auto i = static_cast<unsigned>(thread_index());
  if (i >= n) return;
  const Key key = from.keys[i];
  const std::uint64_t carried = from.load(i);
  const auto own = stable_rank(key, descending);
  const unsigned first = i / (run * fan) * (run * fan);
  const unsigned own_run = (i - first) / run;
  unsigned before[fan_in] = {};
  for (unsigned step = 1U << (31 - __clz(static_cast<int>(run))); step != 0; step /= 2) {
    Key probed[fan_in];
#pragma unroll
    for (unsigned r = 0; r < fan_in; ++r) {
      if (r < fan) probed[r] = from.keys[min(first + r * run + before[r] + step, n) - 1];
    }
#pragma unroll
    for (unsigned r = 0; r < fan_in; ++r) {
      const unsigned reach = before[r] + step;
      const bool inside = r < fan && r != own_run && reach <= run && first + r * run + reach <= n;
      if (inside && precedes(stable_rank(probed[r], descending), own, r < own_run)) before[r] = reach;
    }
  }
  unsigned place = i - own_run * run;
#pragma unroll
  for (unsigned r = 0; r < fan_in; ++r) place += before[r];
  to.store(place, key, carried);
}

template <class Key>
void sort_as(piece& part, const sort_rows& given, bool descending) {
  const auto n = static_cast<unsigned>(part.total);
  const auto width = static_cast<unsigned>(given.payload.element);
  const auto tiles = static_cast<unsigned>(divide_up(n, tile));
  const rows<Key> home{static_cast<Key*>(given.keys), given.payload.data, width};
  if (tiles <= 1) return on_gpu::launch(part, sort_tiles<Key>, {tiles, tile}, home, home, n, descending);

  const rows<Key> away{part.scratch.take<Key>(n), part.scratch.take<std::byte>(std::size_t{n} * width), width};
  const on_gpu::grid_shape each_key{divide_up(n, on_gpu::block_size)};
  on_gpu::launch(part, sort_tiles<Key>, {tiles, tile}, home, tiles <= fan_in ? away : home, n, descending);
  unsigned fan = 1;
  if (tiles > fan_in) {
    while (fan * fan < tiles) ++fan;
    on_gpu::launch(part, merge_runs<Key>, each_key, home, away, n, tile, fan, descending);
  }
  on_gpu::launch(part, merge_runs<Key>, each_key, away, home, n, tile * fan, static_cast<unsigned>(divide_up(tiles, fan)), descending);
}

}  // namespace

void merge_by_rank(piece& part, const sort_rows& rows, const number_order& order) {
  with_number(order.type, [&]<class Key>(Key /*zero*/) { sort_as<Key>(part, rows, order.descending); });
}

}  // namespace yoke::detail
