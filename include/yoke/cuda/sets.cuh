// The GPU's walks for set operations. Half a warp brings a stretch into shared memory and shares its walk.
#pragma once

#include "yoke/cuda/by_index.cuh"
#include "yoke/cuda/look_back.cuh"
#include "yoke/detail/set_walk.hpp"

namespace yoke::detail::on_gpu {
inline namespace with_nvcc {

inline constexpr unsigned set_lanes = warp_size / 2;
inline constexpr unsigned set_steps = set_stretch / set_lanes;
inline constexpr unsigned set_threads = 2 * warp_size;

/// Where `count` stretches start, from the one at element `first`, and where the last ends.
struct set_cuts {
  std::size_t first;
  std::size_t count;
  set_place* places;

  [[nodiscard]] __device__ std::size_t start_of(std::size_t k, std::size_t total) const {
    return min(first + min(k, count) * set_stretch, total);
  }
  [[nodiscard]] __device__ set_place place_of(std::size_t k) const { return places[min(k, count)]; }
};

/// A warp finds its first and last place in the whole inputs, and the others between those, in cache.
template <class Walk, class In>
__global__ void __launch_bounds__(set_threads) set_cuts_kernel(set_cuts cuts, Walk walk, In a, In b) {
  const std::size_t k = thread_index();
  const std::size_t start = cuts.start_of(k, a.size + b.size);
  const bool outer = lane_index() == 0 || lane_index() == warp_size - 1;
  set_place place{};
  if (outer) place = walk.place_after(start, a.at(0), b.at(0));
  const set_place low = on_gpu::from_lane(place, 0);
  const set_place high = on_gpu::from_lane(place, warp_size - 1);
  if (!outer) {
    const reader<typename Walk::element> left(a.data + low.a, max(high.a, low.a) - low.a, nullptr),
        right(b.data + low.b, max(high.b, low.b) - low.b, nullptr);
    place = walk.place_after(start - min(start, low.a + low.b), left, right);
    place = {low.a + place.a, low.b + place.b};
  }
  if (k <= cuts.count) cuts.places[k] = place;
}

template <class Walk, class In, class Found, class Flags>
__global__ void __launch_bounds__(set_threads)
    set_kernel(set_cuts cuts, Walk walk, In a, In b, Found found, Flags flags) {
  using T = typename Walk::element;
  constexpr std::size_t longest = set_stretch + 1;  // With a match at its end.
  const unsigned lane = threadIdx.x % set_lanes;
  const std::size_t k = thread_index() / set_lanes;
  const set_place from = cuts.place_of(k);
  const set_place to = cuts.place_of(k + 1);
  // Clamped, so that inputs that are not sorted are still read only inside their bounds.
  const auto middle = static_cast<unsigned>(min(max(to.a, from.a) - from.a, longest));
  const auto count = static_cast<unsigned>(min(middle + max(to.b, from.b) - from.b, longest));
  T* const stretch = shared_array<T, set_threads / set_lanes * longest>() + threadIdx.x / set_lanes * longest;
#pragma unroll
  for (unsigned j = lane; j < longest; j += set_lanes) {
    if (j < count) stretch[j] = *(j < middle ? a.data + from.a + j : b.data + from.b + (j - middle));
  }
  __syncwarp();

  const reader<T> left(stretch, middle, nullptr), right(stretch + middle, count - middle, nullptr);
  T* const own = shared_array<T, set_threads*(set_steps + 1), 1>() + threadIdx.x * (set_steps + 1);
  typename Walk::walker w{walk.place_after(min(lane * set_steps, count), left, right), 0, 0,
                          min((lane + 1) * set_steps, count)};
  walk.walk_to_stop(w, left, right, own);
  __syncwarp();

  const auto mine = static_cast<unsigned>(w.to);
  unsigned through = on_gpu::scan_lanes<warp_size>(mine, plus{});
  const unsigned first_half = on_gpu::from_lane(through, set_lanes - 1);
  if (lane_index() >= set_lanes) through -= first_half;
  const unsigned kept = on_gpu::from_lane(through, lane_index() | (set_lanes - 1));
  for (unsigned j = 0; j < mine; ++j) stretch[through - mine + j] = own[j];
  __syncwarp();

  const std::size_t first = cuts.start_of(k, a.size + b.size);
  const auto length = static_cast<unsigned>(cuts.start_of(k + 1, a.size + b.size) - first);
  for (unsigned j = lane; j < length; j += set_lanes) {
    found.data[first + j] = j < kept ? stretch[j] : Walk::filler(a.at(0), b.at(0));
    flags.data[first + j] = j < kept ? 1 : 0;
  }
}

/// As `by_index` with a `set_walk`.
struct set_stretches : kernel {
  template <class Walk, class In, class Found, class Flags>
  static void run(piece& part, const Walk& walk, const In& a, const In& b, const Found& found,
                  const Flags& flags) {
    constexpr std::size_t largest_staged = 28;
    if constexpr (sizeof(typename Walk::element) <= largest_staged) {
      const set_cuts cuts{2 * set_stretch * (part.of.first + part.begin), 2 * part.length(),
                          part.scratch.take<set_place>(2 * part.longest + 1)};
      on_gpu::launch(part, set_cuts_kernel<Walk, In>, {divide_up(cuts.count + 1, set_threads), set_threads},
                     cuts, walk, a, b);
      on_gpu::launch(part, set_kernel<Walk, In, Found, Flags>,
                     {divide_up(cuts.count * set_lanes, set_threads), set_threads}, cuts, walk, a, b, found,
                     flags);
    } else {
      by_index::run(part, walk, a, b, found, flags);
    }
  }
};

}  // namespace with_nvcc
}  // namespace yoke::detail::on_gpu
