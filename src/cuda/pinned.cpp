// Uploads from a vector's host memory that are queued, and not waited for.
#include "cuda/device.hpp"
#include "system/host.hpp"

namespace yoke::detail {
namespace {

/// Over all GPUs. Pinned pages cannot be swapped out.
std::atomic<std::size_t> pinned_bytes{0};

}  // namespace

class cuda_device::registration final : public pinned_block {
 public:
  registration(cuda_device& device, void* memory, std::size_t bytes)
      : device_(device), memory_(memory), bytes_(bytes) {
    pinned_bytes += bytes;
  }

  ~registration() override {
    await();
    pinned_bytes -= bytes_;
    quietly([&] {
      if (sent_ != nullptr) cudaEventDestroy(sent_);
      return cudaHostUnregister(memory_);
    });
  }

  void queue_upload(void* to, const void* from, std::size_t bytes) override {
    device_.locked([&] {
      if (sent_ == nullptr) check_cuda(cudaEventCreateWithFlags(&sent_, cudaEventDisableTiming));
      cudaStream_t lane = device_.upload_on_lane(to, from, bytes);
      if (awaited_ != uploads_) check_cuda(cudaStreamWaitEvent(lane, sent_));  // So one event covers all.
      check_cuda(cudaEventRecord(sent_, lane));
      ++uploads_;
    });
  }

  void await() noexcept override {
    const std::uint64_t queued = uploads_;
    if (awaited_ == queued) return;
    quietly([&] { return cudaEventSynchronize(sent_); });
    awaited_ = queued;
  }

 private:
  /// A GPU that has failed copies no more, and the next wait reports it.
  template <class F>
  void quietly(const F& f) const noexcept {
    if (!gpu_usable(device_.index_)) return;
    const primary_context::scope scope(device_.context_);
    if (scope.intact() && f() != cudaSuccess) cudaGetLastError();
  }

  cuda_device& device_;
  void* memory_;
  std::size_t bytes_;
  cudaEvent_t sent_ = nullptr;
  std::atomic<std::uint64_t> uploads_{0};
  std::atomic<std::uint64_t> awaited_{0};
};

std::shared_ptr<pinned_block> cuda_device::pin(void* memory, std::size_t bytes) {
  return locked([&]() -> std::shared_ptr<pinned_block> {
    // A GPU in another machine says no, and would gain nothing.
    int direct = 0;
    check_cuda(
        cudaDeviceGetAttribute(&direct, cudaDevAttrCanUseHostPointerForRegisteredMem, card_of(index_)));
    if (direct == 0 || pinned_bytes + bytes > host_memory() / 4) return nullptr;
    if (cudaHostRegister(memory, bytes, cudaHostRegisterDefault) == cudaSuccess)
      return std::make_shared<registration>(*this, memory, bytes);
    cudaGetLastError();
    return nullptr;
  });
}

cudaStream_t cuda_device::upload_on_lane(void* to, const void* from, std::size_t bytes) {
  cudaStream_t lane = lanes_.for_upload({to, bytes, true});
  check_cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, lane));
  totals.uploaded += bytes;
  thread_traffic.uploaded += bytes;
  return lane;
}

void cuda_device::queue_small_upload(void* to, const void* from, std::size_t bytes) {
  // A copy from pageable memory has read it by the time it returns.
  locked([&] { upload_on_lane(to, from, bytes); });
}

}  // namespace yoke::detail
