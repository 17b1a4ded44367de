// One open GPU.
#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "cuda/lanes.hpp"
#include "cuda/staging.hpp"
#include "cuda/timers.hpp"
#include "gpu.hpp"
#include "yoke/cuda/precompiled.hpp"

namespace yoke::detail {

/// The library's own kernels.
const precompiled_kernels& library_kernels();

/// Never destroyed: CUDA frees all at exit.
class cuda_device final : public gpu_device {
 public:
  /// `context` must be current. Throws `cuda_failure`.
  cuda_device(int index, const primary_context& context);

  void* allocate(std::size_t bytes) override;
  void release(void* memory, std::size_t bytes) noexcept override;
  std::size_t room() override;
  void* allocate_managed(std::size_t bytes) override;
  void release_managed(void* memory) noexcept override;
  void prefetch(const void* memory, std::size_t bytes, bool to_host) override;
  std::shared_ptr<void> allocate_mapped(std::size_t bytes) override;
  void fill(void* to, std::size_t bytes, std::span<const std::byte> element) override;
  void copy(void* to, const void* from, std::size_t bytes) override;
  void upload(void* to, const void* from, std::size_t bytes) override;
  void download(void* to, const void* from, std::size_t bytes) override;
  void queue_small_upload(void* to, const void* from, std::size_t bytes) override;
  std::shared_ptr<pinned_block> pin(void* memory, std::size_t bytes) override;
  void lend(stream_handle stream) override;
  void reclaim(stream_handle stream) noexcept override;
  std::size_t run(const gpu_call& call) override;
  std::vector<gpu_timing> take_timings() override;
  void wait() override;
  void trim() override;
  [[nodiscard]] double upload_rate() const override { return link().upload_rate; }
  [[nodiscard]] double download_rate() const override { return link().download_rate; }
  [[nodiscard]] double round_trip() const override { return link().round_trip; }

  /// Null while it works; then why it does not.
  [[nodiscard]] const std::string* fault() const { return fault_.load(std::memory_order_acquire); }

  /// Kernels that a rehearsal has found. Under the lock, as rehearsals are.
  std::unordered_set<const void*> loaded;

 private:
  /// Pinned memory that kernels write results to.
  struct mailbox {
    std::size_t count;
    fault_record fault;
    alignas(256) std::byte results[mail_slots][mail_bytes];
  };
  struct link_timing {
    double round_trip;
    double upload_rate;
    double download_rate;
  };
  class launcher;
  class registration;

  /// Runs `f` under the lock and in the context, and turns CUDA's errors into Yoke's.
  template <class F>
  auto locked(const F& f);
  /// Timed when first asked for, so that a program that names its devices does not pay for it.
  [[nodiscard]] const link_timing& link() const;
  void time_link();
  [[noreturn]] void explain(const cuda_failure& cause);
  void transfer(streamed_array array);
  cudaStream_t upload_on_lane(void* to, const void* from, std::size_t bytes);
  void order(cudaStream_t first, cudaStream_t then) const;
  /// Waits for `stream`, and throws what a kernel reported.
  void finish(cudaStream_t stream);
  void drop_caches();

  int index_;
  int multiprocessors_ = 0;
  primary_context context_;
  std::mutex mutex_;
  memory_pool pool_;
  staging staging_;
  lanes lanes_;
  cached_block scratch_;
  cached_block zeros_;
  cached_block tags_;
  std::uint32_t epoch_ = 0;
  mailbox* mailbox_ = nullptr;
  cudaEvent_t fence_ = nullptr;
  kernel_timers timers_;
  link_timing link_{};
  std::atomic<bool> link_timed_{false};
  std::vector<origin> unfinished_;  ///< The first few distinct calls since the last wait.
  std::vector<origin> unfenced_;    ///< The same for those that are on users' streams only.
  bool launched_ = false;           ///< The call in progress has begun to write.
  std::atomic<const std::string*> fault_{nullptr};
};

template <class F>
auto cuda_device::locked(const F& f) {
  const std::scoped_lock lock(mutex_);
  const primary_context::scope scope(context_);
  if (!scope.intact() && fault() == nullptr)
    fault_ = new std::string("the program reset gpu" + std::to_string(index_));
  if (fault() != nullptr) throw gpu_refusal(*fault());
  launched_ = false;
  try {
    return f();
  } catch (const cuda_failure& cause) {
    explain(cause);
  }
}

}  // namespace yoke::detail
