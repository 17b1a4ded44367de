// All threads partition the keys into one segment for each, and then each sorts its segment with vqsort.
#include "cpu/sort_unsigned.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "cpu/counting.hpp"
#include "cpu/vector_kernels.hpp"

namespace yoke::detail {
namespace {

using std::size_t;

template <class T>
void sort_alone(T* keys, size_t n) {
  constexpr size_t worth_vectors = 6;
  if (n < worth_vectors) return std::sort(keys, keys + n);
  if (std::get<few_sorter<T>>(vector_kernels_in_use().sort_few)(keys, n)) return;
  hwy::Sorter()(keys, n, hwy::SortAscending());
}

/// Moves the keys below `pivot` to the front, and counts them. With a block read from each end first, there
/// is always room at both ends for whatever the next block holds.
template <class T>
size_t partition(T* keys, size_t n, T pivot) {
  constexpr size_t block = 2048 / sizeof(T);
  constexpr size_t spill = 64 / sizeof(T);
  const auto split = std::get<splitter<T>>(vector_kernels_in_use().split);
  alignas(64) T ends[2 * block];
  alignas(64) T low[2 * block + spill];
  alignas(64) T high[2 * block + spill];
  T* front = keys;
  T* back = keys + n;
  const auto place = [&](const T* from, size_t count) {
    const size_t lows = split(from, count, pivot, low, high);
    front = std::copy_n(low, lows, front);
    back = std::copy_backward(high, high + (count - lows), back);
  };
  if (n <= 2 * block) {
    place(keys, n);
  } else {
    const T* first = keys + block;
    const T* last = keys + n - block;
    std::copy_n(last, block, std::copy_n(keys, block, ends));
    while (first != last) {
      const size_t count = std::min(block, static_cast<size_t>(last - first));
      if (first - front <= back - last) {
        place(std::exchange(first, first + count), count);
      } else {
        place(last -= count, count);
      }
    }
    place(ends, 2 * block);
  }
  return static_cast<size_t>(front - keys);
}

/// Keys that `workers` threads are to share, starting with `first_worker`.
template <class T>
struct segment {
  std::span<T> keys;
  size_t first_worker;
  size_t workers;

  [[nodiscard]] size_t chunk_start(size_t chunk) const {
    return keys.size() / workers * chunk + std::min(chunk, keys.size() % workers);
  }
};

/// A pivot with about `workers / 2` shares of the keys below it.
template <class T>
T choose_pivot(const segment<T>& part) {
  std::array<T, 2048> sample;
  const size_t count = std::clamp<size_t>(part.keys.size() / 64, 1, sample.size());
  const size_t stride = part.keys.size() / count;
  // The offset within each stride varies, so that periodic keys are sampled fairly.
  for (size_t j = 0; j < count; ++j) sample[j] = part.keys[j * stride + (j * 0x9E3779B1) % stride];
  sort_alone(sample.data(), count);
  const size_t wanted = count * (part.workers / 2) / part.workers;
  const T pivot = sample[wanted];
  const auto [low, high] = std::equal_range(sample.begin(), sample.begin() + count, pivot);
  const bool equals_go_low = high - (sample.begin() + wanted) < (sample.begin() + wanted) - low;
  return equals_go_low ? static_cast<T>(pivot + 1)
                       : pivot;  // If that wraps, the split is useless but still right.
}

/// After each chunk is partitioned: swaps one worker's share of the keys that are on the wrong side of the
/// whole.
template <class T>
void swap_misplaced(const segment<T>& part, const size_t* lows, size_t share) {
  const size_t middle = std::accumulate(lows, lows + part.workers, size_t{0});
  const auto misplaced = [&](size_t chunk, bool left) {
    const size_t cut = part.chunk_start(chunk) + lows[chunk];
    const size_t begin = left ? cut : std::max(middle, part.chunk_start(chunk));
    const size_t end = left ? std::min(middle, part.chunk_start(chunk + 1)) : cut;
    return begin < end ? part.keys.subspan(begin, end - begin) : std::span<T>();
  };
  size_t total = 0;
  for (size_t chunk = 0; chunk < part.workers; ++chunk) total += misplaced(chunk, true).size();
  const size_t from = total * share / part.workers;
  const size_t to = total * (share + 1) / part.workers;
  std::span<T> left;
  std::span<T> right;
  for (size_t done = 0, next_left = 0, next_right = 0; done < to;) {
    while (left.empty()) left = misplaced(next_left++, true);
    while (right.empty()) right = misplaced(next_right++, false);
    const size_t count = std::min({left.size(), right.size(), (done < from ? from : to) - done});
    if (done >= from) {
      on_widest_vectors([a = left.data(), b = right.data(), count] { std::swap_ranges(a, a + count, b); });
    }
    left = left.subspan(count);
    right = right.subspan(count);
    done += count;
  }
}

void sort_bytes(team& workers, std::uint8_t* keys, size_t n) {
  constexpr size_t kinds = 256;
  constexpr size_t few = 128;
  if (n <= few) {
    std::array<std::uint16_t, few> wide;
    std::copy_n(keys, n, wide.begin());
    sort_alone(wide.data(), n);
    std::copy_n(wide.begin(), n, keys);
    return;
  }
  counted(workers, n, kinds, [keys](size_t i) { return keys[i]; }).fill(keys, [](size_t kind) {
    return static_cast<std::uint8_t>(kind);
  });
}

}  // namespace

template <class T>
void sort_unsigned(team& workers, T* keys, size_t n) {
  if constexpr (sizeof(T) == 1) {
    sort_bytes(workers, keys, n);
  } else {
    constexpr size_t least_share = 1024;
    const size_t shares = std::min(static_cast<size_t>(workers.threads), n / least_share);
    if (shares <= 1) return sort_alone(keys, n);
    // Entry w is the segment that worker w has a share of.
    std::vector<segment<T>> parts(shares, {{keys, n}, 0, shares});
    std::vector<size_t> lows(shares);
    const auto shared = [](const segment<T>& part) {
      return part.workers > 1 && part.keys.size() > least_share;
    };
    std::vector<T> pivots(shares);
    while (std::any_of(parts.begin(), parts.end(), shared)) {
      const auto on_shared = [&](const auto& step) {
        workers.run(shares, team::order::any, [&](size_t w, int /*worker*/) {
          if (shared(parts[w])) step(parts[w], w, w - parts[w].first_worker);
        });
      };
      on_shared([&](const segment<T>& part, size_t w, size_t chunk) {
        if (chunk == 0) pivots[w] = choose_pivot(part);
      });
      on_shared([&](const segment<T>& part, size_t w, size_t chunk) {
        const size_t begin = part.chunk_start(chunk);
        lows[w] = partition(part.keys.data() + begin, part.chunk_start(chunk + 1) - begin,
                            pivots[part.first_worker]);
      });
      on_shared([&](const segment<T>& part, size_t /*w*/, size_t chunk) {
        swap_misplaced(part, &lows[part.first_worker], chunk);
      });
      for (size_t w = 0; w < shares;) {
        const segment<T> part = parts[w];
        if (shared(part)) {
          const size_t middle = std::accumulate(&lows[w], &lows[w] + part.workers, size_t{0});
          const size_t left = std::clamp<size_t>(
              (middle * part.workers + part.keys.size() / 2) / part.keys.size(), 1, part.workers - 1);
          std::fill_n(&parts[w], left, segment<T>{part.keys.first(middle), w, left});
          std::fill_n(&parts[w + left], part.workers - left,
                      segment<T>{part.keys.subspan(middle), w + left, part.workers - left});
        }
        w += part.workers;
      }
    }
    workers.run(shares, team::order::any, [&](size_t w, int /*worker*/) {
      if (parts[w].first_worker == w) sort_alone(parts[w].keys.data(), parts[w].keys.size());
    });
  }
}

template void sort_unsigned(team&, std::uint8_t*, size_t);
template void sort_unsigned(team&, std::uint16_t*, size_t);
template void sort_unsigned(team&, std::uint32_t*, size_t);
template void sort_unsigned(team&, std::uint64_t*, size_t);

}  // namespace yoke::detail
