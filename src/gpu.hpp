// The GPUs as the executor and the memory layer see them. cuda/ implements this; no_cuda/ has no GPU to
// offer.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "yoke/detail/job.hpp"
#include "yoke/runtime.hpp"

namespace yoke::detail {

/// A place is a GPU's number, or this.
inline constexpr int host_place = -1;

/// A GPU cannot take on the work, and has changed none of the user's data.
struct gpu_refusal : failure {
  explicit gpu_refusal(const std::string& cause, bool early_or_late = false)
      : failure(cause), outside_main(early_or_late) {}
  bool outside_main;  ///< Kernels are not registered yet, or no longer.
  bool for_memory = false;
};

/// How an operand reaches a kernel.
enum class binding : std::uint8_t {
  resident,  ///< It is in the GPU's memory.
  streamed,  ///< Host memory that passes through staging buffers a piece at a time.
  mailed,    ///< A small host result, which the kernel writes straight into pinned memory.
};

/// The most `mailed` operands in a call, and the most bytes of each.
inline constexpr std::size_t mail_slots = 4;
inline constexpr std::size_t mail_bytes = 4096;

/// The halo that a slice has of its neighbours' elements. Runs of keys stand alone.
inline std::size_t slice_halo(const job& work, const usage& use) {
  return work.size.joins == joining::at_runs ? 0 : use.halo;
}

struct gpu_call {
  const job& work;
  std::span<void*> pointers;  ///< In host memory unless `resident`; the call overwrites them.
  std::span<const binding> bindings;
  bool waits;  ///< Or is queued.
  bool timed;  ///< Its kernels' time is wanted, from `take_timings`.
};

/// Bytes over GPUs' links.
struct traffic {
  std::uint64_t uploaded = 0;
  std::uint64_t downloaded = 0;
  std::uint64_t staged = 0;  ///< Of both, what the cores copied.
  double preparing = 0;      ///< Seconds that slices spent on loading code and getting buffers.
};
/// All that the calling thread has moved.
inline thread_local traffic thread_traffic;

struct gpu_timing {
  site* where;
  std::size_t size;
  double seconds;
};

/// Host memory that one GPU copies to and from directly, for as long as this lives.
class pinned_block {
 public:
  pinned_block() = default;
  pinned_block(const pinned_block&) = delete;
  pinned_block& operator=(const pinned_block&) = delete;
  virtual ~pinned_block() = default;

  /// Those bytes must not change until `await` has returned.
  virtual void queue_upload(void* to, const void* from, std::size_t bytes) = 0;
  virtual void await() noexcept = 0;
};

/// Work on one GPU gives the results of running in the order that it was asked for. Every member is safe from
/// any thread, and leaves the thread's current device alone.
class gpu_device {
 public:
  /// Throws `gpu_refusal` if there is no room.
  virtual void* allocate(std::size_t bytes) = 0;
  /// After queued work.
  virtual void release(void* memory, std::size_t bytes) noexcept = 0;

  /// What `allocate` could still give.
  virtual std::size_t room() = 0;

  /// Null if the GPU cannot share managed memory with the host.
  virtual void* allocate_managed(std::size_t bytes) = 0;
  /// Waits for queued work.
  virtual void release_managed(void* memory) noexcept = 0;
  /// Queues a move of managed pages to this GPU, or from it.
  virtual void prefetch(const void* memory, std::size_t bytes, bool to_host) = 0;

  /// Host memory that kernels can reach at the same address. Throws `gpu_refusal` if there is none.
  virtual std::shared_ptr<void> allocate_mapped(std::size_t bytes) = 0;

  // These two are queued.
  virtual void fill(void* to, std::size_t bytes, std::span<const std::byte> element) = 0;
  virtual void copy(void* to, const void* from, std::size_t bytes) = 0;
  // These two wait, and so throw if a queued call has failed.
  virtual void upload(void* to, const void* from, std::size_t bytes) = 0;
  virtual void download(void* to, const void* from, std::size_t bytes) = 0;
  /// From memory that is not pinned, which it has read when it returns.
  virtual void queue_small_upload(void* to, const void* from, std::size_t bytes) { upload(to, from, bytes); }
  /// Takes whole pages. Null if they cannot be pinned, or would gain nothing.
  virtual std::shared_ptr<pinned_block> pin(void* /*memory*/, std::size_t /*bytes*/) { return nullptr; }

  /// Makes later work on a user's stream wait for Yoke's, and the reverse.
  virtual void lend(stream_handle stream) = 0;
  virtual void reclaim(stream_handle stream) noexcept = 0;

  /// Returns the elements appended. Throws `gpu_refusal` only before the first launch.
  virtual std::size_t run(const gpu_call& call) = 0;
  virtual std::vector<gpu_timing> take_timings() = 0;

  virtual void wait() = 0;
  virtual void trim() = 0;

  /// Bytes a second, from pinned memory.
  [[nodiscard]] virtual double upload_rate() const = 0;
  [[nodiscard]] virtual double download_rate() const = 0;
  /// Seconds to queue a tiny operation and wait for it.
  [[nodiscard]] virtual double round_trip() const = 0;

 protected:
  gpu_device() = default;
  ~gpu_device() = default;
};

// These never start CUDA.
bool gpus_counted();
/// Whether the program has itself started CUDA on GPU `index`, so that opening it is cheap.
bool already_running(int index);
/// Null unless it has been opened.
gpu_device* opened_gpu(int index);

/// Whether CUDA has pinned all of this host memory as one block, so that a GPU can copy it with no help from
/// the cores. Only once a GPU is open.
bool is_pinned(const void* memory, std::size_t bytes);

/// The process is ending, and CUDA may be gone.
bool exiting();

// These do.
int gpu_count();
/// As far as is known without opening it.
bool gpu_usable(int index);
/// Why it is not.
std::string gpu_problem(int index);
/// Throws `gpu_refusal` with the cause if it is absent or unusable.
gpu_device& open_gpu(int index);
/// The GPU that a device pointer is on. Throws if it is on none.
int gpu_holding(const void* pointer);
/// The calling thread's current CUDA device.
int current_gpu();
/// All but `id` and `problem`.
device_info describe_gpu(int index);

}  // namespace yoke::detail
