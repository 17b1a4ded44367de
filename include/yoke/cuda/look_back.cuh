// How a block learns the total of all tiles before its own, within one launch: the decoupled look-back of
// Merrill and Garland (2016).
#pragma once

#include "yoke/cuda/launch.cuh"

namespace yoke::detail::on_gpu {
inline namespace with_nvcc {

/// Few enough that a tile of large elements fits in shared memory.
template <class T>
inline constexpr unsigned tile_threads = sizeof(T) <= 128 ? block_size : warp_size;

/// A block idles while it looks back, so others must be resident to keep memory busy. That limits their
/// registers.
template <class T>
__host__ __device__ constexpr unsigned resident_tiles(unsigned wanted) {
  return sizeof(T) <= 8 ? if_roomy(wanted) : sizeof(T) <= 32 ? if_roomy(3) : 1;
}

/// The total of this lane's `own` and those of the lanes before it, for the first `Lanes`.
template <unsigned Lanes, class State, class Join>
__device__ __forceinline__ State scan_lanes(State own, const Join& join) {
#pragma unroll
  for (unsigned by = 1; by < Lanes; by *= 2) {
    const State earlier = on_gpu::from_below(own, by);
    if (lane_index() >= by && lane_index() < Lanes) own = join(earlier, own);
  }
  return own;
}

__device__ inline std::uint64_t load_relaxed(const std::uint64_t* from) {
  std::uint64_t word = 0;
  asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(word) : "l"(from) : "memory");
  return word;
}
__device__ inline void store_relaxed(std::uint64_t* to, std::uint64_t word) {
  asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" : : "l"(to), "l"(word) : "memory");
}

/// Each 32 bits of a state travel in one word with the launch's tag. So a state of any size needs no fence,
/// and the words need no clearing between launches.
template <class State>
class look_back {
 public:
  look_back(piece& part, std::size_t tiles)
      : words_(part.tags.take<std::uint64_t>(tiles * stride)), epoch_(part.epoch) {}

  /// Replaces the totals of the block's warps, in shared memory, by the totals of `first` and all before
  /// each. The whole block calls it, and the first warp gets the total with this tile. `join` sees states in
  /// order.
  template <unsigned Warps, class Join>
  __device__ __forceinline__ State scan(State* warps, const State& first, const Join& join) const {
    const unsigned lane = lane_index();
    State through = first;
    __syncthreads();
    if (warp_index() == 0) {
      const State through_lane = on_gpu::scan_lanes<Warps>(warps[lane < Warps ? lane : 0], join);
      const State tile = on_gpu::from_lane(through_lane, Warps - 1);
      const State before = blockIdx.x == 0 ? first : total_before(tile, join);
      through = join(before, tile);
      publish(through, true);
      const State earlier = on_gpu::from_below(through_lane, 1);
      __syncwarp();
      if (lane < Warps) warps[lane] = lane == 0 ? before : join(before, earlier);
    }
    __syncthreads();
    return through;
  }

 private:
  static constexpr int words = words_in<State>;
  // Polling a cache line slows the writes to it. So each tile has its own, and on a full GPU starts to poll
  // late.
  static constexpr std::size_t stride = round_up(words, 16);
  static constexpr unsigned pause_ns = 50;
  static constexpr unsigned first_pause_ns = 1000;
  static constexpr unsigned tiles_that_fill = 512;

  /// Publishes `own`, and adds up a warp's worth of earlier tiles at a time, back to one that is complete.
  template <class Join>
  __device__ __forceinline__ State total_before(const State& own, const Join& join) const {
    publish(own, false);
    if (gridDim.x > tiles_that_fill) __nanosleep(first_pause_ns);
    const int previous = static_cast<int>(blockIdx.x) - 1;
    State before = own;
    unsigned complete = 0;
    for (int nearest = previous; complete == 0; nearest -= warp_size) {
      State state = own;
      complete = __ballot_sync(whole_warp, await(nearest - static_cast<int>(lane_index()), state));
      const unsigned farthest = complete != 0 ? __ffs(static_cast<int>(complete)) - 1 : warp_size - 1;
#pragma unroll 1
      for (unsigned by = 1; by <= farthest; by *= 2) {
        const State earlier = on_gpu::from_above(state, by);
        if (lane_index() + by <= farthest) state = join(earlier, state);
      }
      state = on_gpu::from_lane(state, 0);
      before = nearest == previous ? state : join(state, before);
    }
    return before;
  }

  __device__ __forceinline__ void publish(const State& state, bool complete) const {
    if (lane_index() != 0) return;
    std::uint32_t bits[words] = {};
    memcpy(bits, &state, sizeof(State));
    std::uint64_t* const to = words_ + blockIdx.x * stride;
#pragma unroll
    for (int w = 0; w < words; ++w)
      store_relaxed(to + w, std::uint64_t{tag_of(epoch_, complete)} << 32 | bits[w]);
  }

  /// Reads a tile's state, and says whether it includes all tiles before.
  __device__ __forceinline__ bool await(int tile, State& state) const {
    if (tile < 0) return false;
    const std::uint64_t* const from = words_ + tile * stride;
    for (;; __nanosleep(pause_ns)) {
      std::uint32_t bits[words];
      std::uint32_t tag = 0;
      bool agree = true;
#pragma unroll
      for (int w = 0; w < words; ++w) {
        const std::uint64_t word = load_relaxed(from + w);
        bits[w] = static_cast<std::uint32_t>(word);
        agree &= w == 0 || word >> 32 == tag;
        tag = static_cast<std::uint32_t>(word >> 32);
      }
      if (agree && tag >> 1 == epoch_) {
        memcpy(&state, bits, sizeof(State));
        return (tag & 1) != 0;
      }
    }
  }

  std::uint64_t* words_;
  std::uint32_t epoch_;
};

}  // namespace with_nvcc
}  // namespace yoke::detail::on_gpu
