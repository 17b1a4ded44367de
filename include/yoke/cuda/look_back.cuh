// How a block learns the total of all tiles before its own, within one launch: the decoupled look-back of
// Merrill and Garland (2016).
#pragma once

#include "yoke/cuda/launch.cuh"

namespace yoke::detail::on_gpu {
inline namespace with_nvcc {

/// Few enough that a tile of large elements fits in shared memory.
template <class T>
inline constexpr unsigned tile_threads = sizeof(T) <= 128 ? YOKE_TUNE_THREADS : warp_size;

/// A block idles while it looks back, so others must be resident to keep memory busy. That limits their
/// registers.
template <class T>
inline constexpr unsigned resident_tiles =
#if __CUDA_ARCH__ >= 800
    sizeof(T) <= 8 ? YOKE_TUNE_RESIDENT :
#endif
                   1;

/// Each 32 bits of a state travel in one word with the launch's tag. So a state of any size needs no fence,
/// and the words need no clearing between launches.
template <class State>
class look_back {
 public:
  look_back(piece& part, std::size_t tiles)
      : words_(part.tags.take<std::uint64_t>(tiles * words)), epoch_(part.epoch) {}

  /// Publishes `own`, the total of this block's tile, and gives the total of `first` and all earlier tiles.
  /// One whole warp calls it, with the same arguments in each lane. `join` sees states in order.
  template <class Join>
  __device__ __forceinline__ State prefix(const State& first, const State& own, const Join& join) const {
    const int tile = static_cast<int>(blockIdx.x);
    State before = first;
    if (tile != 0) {
      publish(own, false);
      unsigned complete = 0;
      for (int nearest = tile - 1; complete == 0; nearest -= warp_size) {
        State state = own;
        complete = __ballot_sync(whole_warp, await(nearest - static_cast<int>(lane_index()), state));
        const unsigned farthest = complete != 0 ? __ffs(static_cast<int>(complete)) - 1 : warp_size - 1;
#pragma unroll 1
        for (unsigned by = 1; by <= farthest; by *= 2) {
          const State earlier = on_gpu::from_above(state, by);
          if (lane_index() + by <= farthest) state = join(earlier, state);
        }
        state = on_gpu::from_lane(state, 0);
        before = nearest == tile - 1 ? state : join(state, before);
      }
    }
    publish(join(before, own), true);
    return before;
  }

 private:
  static constexpr int words = words_in<State>;

  __device__ __forceinline__ void publish(const State& state, bool complete) const {
    if (lane_index() != 0) return;
    std::uint32_t bits[words] = {};
    memcpy(bits, &state, sizeof(State));
    volatile std::uint64_t* const to = words_ + std::size_t{blockIdx.x} * words;
#pragma unroll
    for (int w = 0; w < words; ++w) to[w] = std::uint64_t{tag_of(epoch_, complete)} << 32 | bits[w];
  }

  /// Reads a tile's state, and says whether it includes all tiles before.
  __device__ __forceinline__ bool await(int tile, State& state) const {
    if (tile < 0) return false;
    const volatile std::uint64_t* const from = words_ + static_cast<std::size_t>(tile) * words;
    for (;; __nanosleep(pause_ns)) {
      std::uint32_t bits[words];
      std::uint32_t tag = 0;
      bool agree = true;
#pragma unroll
      for (int w = 0; w < words; ++w) {
        const std::uint64_t word = from[w];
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

  static constexpr unsigned pause_ns = YOKE_TUNE_PAUSE;

  std::uint64_t* words_;
  std::uint32_t epoch_;
};

}  // namespace with_nvcc
}  // namespace yoke::detail::on_gpu
