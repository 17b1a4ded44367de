#include "cuda/staging.hpp"

#include <algorithm>
#include <bit>
#include <chrono>
#include <cstring>
#include <limits>
#include <utility>

#include "cpu/threads.hpp"
#include "gpu.hpp"
#include "memory/intervals.hpp"
#include "yoke/cpu/primitives.hpp"
#include "yoke/cpu/team.hpp"

namespace yoke::detail {
namespace {

constexpr std::size_t mebibyte = std::size_t{1} << 20;

/// It goes in the one piece that there then is.
bool is_whole(const streamed_array& array) {
  return array.use.per_index == 0 && array.use.mode != access::append;
}

std::size_t bytes_per_index(const streamed_array& array) {
  return array.element * std::max<std::size_t>(array.use.per_index, 1);
}

bool overlap(const streamed_array& a, const streamed_array& b) {
  return a.host < b.host + b.use.extent * b.element && b.host < a.host + a.use.extent * a.element;
}

bool all_direct(const pipeline& work) { return std::ranges::all_of(work.arrays, &streamed_array::direct); }

/// Enough pieces to overlap, each long enough to hide its launches and to fill the GPU.
std::size_t piece_bytes(const pipeline& work, std::size_t per_index, std::size_t cap) {
  constexpr std::size_t filling_indices = std::size_t{1} << 17;
  const bool both_ways = std::ranges::any_of(work.arrays, &streamed_array::goes_in) &&
                         std::ranges::any_of(work.arrays, &streamed_array::comes_out);
  // With no copies on the host to wait for, a piece costs little, and short ones overlap both ways sooner.
  const std::size_t longest = (!both_ways ? 16 : all_direct(work) ? 4 : 32) * mebibyte;
  const std::size_t overlapping = std::clamp(per_index * work.n / 6, 2 * mebibyte, longest);
  return std::min({std::max(overlapping, per_index * filling_indices), 64 * mebibyte, cap / 12});
}

/// A core's own prefetching stops at each page, and keeps too few lines on their way to fill the link.
void copy_fetching_ahead(std::byte* to, const std::byte* from, std::size_t bytes, bool streaming) {
  constexpr std::size_t line = 64;
  constexpr std::size_t block = 8 * line;
  constexpr std::size_t ahead = 4096;
  for (std::size_t at = 0, step = 0; at < bytes; at += step) {
    step = std::min(block - reinterpret_cast<std::uintptr_t>(to + at) % line, bytes - at);
    for (std::size_t next = at + ahead; next < std::min(at + ahead + block, bytes); next += line) {
      __builtin_prefetch(from + next, 0, 2);
      if (!streaming) __builtin_prefetch(to + next, 0, 2);
    }
    if (streaming) {
      stream_copy(to + at, from + at, step);
    } else {
      std::memcpy(to + at, from + at, step);
    }
  }
  if (streaming) end_streaming();
}

/// Copies to or from a pinned buffer; `streaming` keeps `to` out of the cache.
void stage(std::byte* to, const std::byte* from, std::size_t bytes, bool streaming) {
  constexpr std::size_t page = 4096;
  team_for_bytes(bytes).for_ranges(bytes, page, [&](std::size_t begin, std::size_t end, int /*worker*/) {
    copy_fetching_ahead(to + begin, from + begin, end - begin, streaming);
  });
  thread_traffic.staged += bytes;
}

void order(cudaStream_t first, cudaEvent_t event, cudaStream_t then) {
  if (first == then) return;
  check_cuda(cudaEventRecord(event, first));
  check_cuda(cudaStreamWaitEvent(then, event));
}

}  // namespace

/// One run of a pipeline.
class staging::pass {
 public:
  pass(const staging& buffers, const pipeline& work)
      : buffers_(buffers),
        work_(work),
        pieces_(std::max<std::size_t>(divide_up(work.n, work.length), 1)),
        up_(pieces_ == 1 ? work.stream : buffers.up_),
        down_(pieces_ == 1 ? work.stream : buffers.down_) {}

  void run() {
    order(work_.stream, events(0).computed, up_);
    const bool appends = work_.appended != nullptr;
    for (std::size_t p = 0; p < pieces_ + slots - 1; ++p) {
      if (p < pieces_) upload(p);
      // How much of a piece to download, and where the next appends, are known only once it has run.
      if (appends && p >= 1 && p <= pieces_) {
        check_cuda(cudaStreamSynchronize(work_.stream));
        appended_[(p - 1) % slots] = {so_far_, *work_.appended};
        so_far_ = *work_.appended;
        download(p - 1);
      }
      if (p < pieces_) launch(p);
      if (!appends && p < pieces_) download(p);
      if (p >= slots - 1) retire(p - (slots - 1));
    }
  }

 private:
  [[nodiscard]] const slot& events(std::size_t p) const { return buffers_.slots_[p % slots]; }
  [[nodiscard]] interval indices(std::size_t p) const {
    return {p * work_.length, std::min(work_.n, (p + 1) * work_.length)};
  }

  /// The bytes of an array that piece `p` has.
  [[nodiscard]] interval bytes(const streamed_array& array, std::size_t p) const {
    const usage& use = array.use;
    if (is_whole(array)) return {0, use.extent * array.element};
    const std::size_t first = array.lead + indices(p).begin * use.per_index;
    const interval elements = use.mode == access::append
                                  ? appended_[p % slots]
                                  : interval{first - std::min(first, use.halo),
                                             first + indices(p).size() * use.per_index + use.halo};
    return {std::min(elements.begin, use.extent) * array.element,
            std::min(elements.end, use.extent) * array.element};
  }

  [[nodiscard]] std::byte* pinned(const streamed_array& array, std::size_t p) const {
    return array.direct ? array.host + bytes(array, p).begin
                        : buffers_.pinned_ + p % slots * buffers_.slot_bytes_ + array.offset;
  }
  [[nodiscard]] std::byte* on_gpu(const streamed_array& array, std::size_t p) const {
    return array.resident != nullptr
               ? array.resident + bytes(array, p).begin
               : buffers_.on_gpu_.data() + p % slots * buffers_.slot_bytes_ + array.offset;
  }

  void upload(std::size_t p) const {
    for (const streamed_array& array : work_.arrays) {
      const interval part = bytes(array, p);
      if (!array.goes_in || part.empty()) continue;
      // Small slots measured faster with stores that bypass the cache, and large ones without.
      const bool bypass = pieces_ > 1 && buffers_.slot_bytes_ < 16 * mebibyte;
      if (!array.direct) stage(pinned(array, p), array.host + part.begin, part.size(), bypass);
      check_cuda(
          cudaMemcpyAsync(on_gpu(array, p), pinned(array, p), part.size(), cudaMemcpyHostToDevice, up_));
      totals.uploaded += part.size();
      thread_traffic.uploaded += part.size();
    }
  }

  void launch(std::size_t p) {
    order(up_, events(p).uploaded, work_.stream);
    appended_[p % slots] = {so_far_, so_far_};
    for (streamed_array& array : work_.arrays) array.origin = on_gpu(array, p) - bytes(array, p).begin;
    if (work_.launch) work_.launch(indices(p).begin, indices(p).end, so_far_);
    order(work_.stream, events(p).computed, down_);
  }

  void download(std::size_t p) const {
    for (const streamed_array& array : work_.arrays) {
      const interval part = bytes(array, p);
      if (!array.comes_out || part.empty()) continue;
      check_cuda(
          cudaMemcpyAsync(pinned(array, p), on_gpu(array, p), part.size(), cudaMemcpyDeviceToHost, down_));
      totals.downloaded += part.size();
      thread_traffic.downloaded += part.size();
    }
    if (pieces_ > 1) check_cuda(cudaEventRecord(events(p).downloaded, down_));
  }

  void retire(std::size_t p) const {
    check_cuda(pieces_ > 1 ? cudaEventSynchronize(events(p).downloaded) : cudaStreamSynchronize(down_));
    for (const streamed_array& array : work_.arrays) {
      const interval part = bytes(array, p);
      const bool too_large_to_cache = array.use.extent * array.element > 32 * mebibyte;
      if (array.comes_out && !array.direct)
        stage(array.host + part.begin, pinned(array, p), part.size(), too_large_to_cache);
    }
  }

  const staging& buffers_;
  const pipeline& work_;
  std::size_t pieces_;
  cudaStream_t up_;
  cudaStream_t down_;
  std::size_t so_far_ = 0;
  std::array<interval, slots> appended_{};
};

staging::staging(memory_pool& pool) : pool_(pool), on_gpu_(pool, false) {
  for (cudaStream_t* stream : {&up_, &down_})
    check_cuda(cudaStreamCreateWithFlags(stream, cudaStreamNonBlocking));
  for (slot& each : slots_) {
    for (cudaEvent_t* event : {&each.uploaded, &each.computed, &each.downloaded}) {
      check_cuda(cudaEventCreateWithFlags(event, cudaEventDisableTiming));
    }
  }
}

void staging::reserve(pipeline& work, std::size_t grain) {
  std::size_t per_index = 0;
  for (streamed_array& array : work.arrays) {
    per_index += bytes_per_index(array);
    // Only the host's copies are sure to read a piece's halo before the piece before it is written there.
    const auto shares_memory = [&](const streamed_array& other) { return overlap(array, other); };
    array.direct = is_pinned(array.host, array.use.extent * array.element) &&
                   std::count_if(work.arrays.begin(), work.arrays.end(), shares_memory) == 1;
  }
  work.length = std::max<std::size_t>(work.n, 1);
  const bool divisible = grain != 0 && std::ranges::none_of(work.arrays, is_whole);
  if (divisible) {
    const std::size_t fitting = piece_bytes(work, per_index, pool_.cap()) / per_index / grain * grain;
    work.length = std::min(work.length, std::max(fitting, grain));
  }
  for (;; work.length = std::max(work.length / 4 / grain * grain, grain)) {
    try {
      return lay_out(work);
    } catch (const gpu_refusal& refusal) {
      // Vectors may have left less room than the usual pieces take.
      if (!refusal.for_memory || !divisible || work.length <= grain) throw;
    }
  }
}

void staging::lay_out(const pipeline& work) {
  slot_bytes_ = 0;
  bool passes_through = false;
  for (streamed_array& array : work.arrays) {
    array.offset = slot_bytes_;
    const usage& use = array.use;
    const std::size_t touched =
        work.length * std::max<std::size_t>(use.per_index, 1) + 2 * std::min(use.halo, use.extent);
    slot_bytes_ += round_up((is_whole(array) ? use.extent : std::min(touched, use.extent)) * array.element,
                            arena::alignment);
    passes_through |= array.resident == nullptr;
  }
  const std::size_t bytes = slot_bytes_ * std::clamp<std::size_t>(divide_up(work.n, work.length), 1, slots);
  if (passes_through) on_gpu_.ensure(bytes);
  if (!all_direct(work)) ensure_pinned(bytes);
}

void staging::run(const pipeline& work) {
  try {
    pass(*this, work).run();
  } catch (...) {
    // No copy may still be in flight when the buffers are next used.
    for (cudaStream_t stream : {up_, work.stream, down_}) cudaStreamSynchronize(stream);
    cudaGetLastError();
    throw;
  }
}

void staging::ensure_pinned(std::size_t bytes) {
  if (bytes <= pinned_bytes_) return;
  check_cuda(cudaFreeHost(std::exchange(pinned_, nullptr)));
  pinned_bytes_ = 0;
  // Pinning is slow, so it grows in large steps.
  constexpr std::size_t step = slots * (mebibyte + 4096);  // With room for halos and alignment.
  const std::size_t size = step * std::bit_ceil(divide_up(bytes, step));
  check_cuda(cudaMallocHost(reinterpret_cast<void**>(&pinned_), size));
  pinned_bytes_ = size;
}

double staging::time_copy(cudaMemcpyKind direction, std::size_t bytes) {
  using clock = std::chrono::steady_clock;
  ensure_pinned(bytes);
  on_gpu_.ensure(bytes);
  const bool up = direction == cudaMemcpyHostToDevice;
  double best = std::numeric_limits<double>::infinity();
  for (int round = 0; round < 3; ++round) {
    check_cuda(cudaStreamSynchronize(own_stream()));
    const clock::time_point start = clock::now();
    check_cuda(cudaMemcpyAsync(up ? on_gpu_.data() : pinned_, up ? pinned_ : on_gpu_.data(), bytes, direction,
                               own_stream()));
    check_cuda(cudaStreamSynchronize(own_stream()));
    best = std::min(best, std::chrono::duration<double>(clock::now() - start).count());
  }
  on_gpu_.shrink();
  return best;
}

void staging::release_pinned() noexcept {
  if (cudaFreeHost(std::exchange(pinned_, nullptr)) != cudaSuccess) cudaGetLastError();
  pinned_bytes_ = 0;
}

}  // namespace yoke::detail
