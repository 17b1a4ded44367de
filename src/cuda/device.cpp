#include "cuda/device.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "cuda/launcher.hpp"
#include "failures.hpp"
#include "stopwatch.hpp"
#include "system/settings.hpp"

namespace yoke::detail {
namespace {

constexpr std::size_t most_named_calls = 8;

void note(std::vector<origin>& calls, const origin& from) {
  const auto same = [&](const origin& other) {
    return other.line == from.line && other.file == from.file && other.name == from.name;
  };
  if (calls.size() < most_named_calls && std::none_of(calls.begin(), calls.end(), same))
    calls.push_back(from);
}

bool is_about_capture(cudaError_t status) {
  return status >= cudaErrorStreamCaptureUnsupported && status <= cudaErrorStreamCaptureWrongThread;
}

}  // namespace

cuda_device::cuda_device(int index, const primary_context& context)
    : index_(index),
      context_(context),
      pool_(card_of(index), current_settings().gpu_memory),
      staging_(pool_),
      scratch_(pool_, false),
      zeros_(pool_, true),
      tags_(pool_, true) {
  check_cuda(cudaDeviceGetAttribute(&multiprocessors_, cudaDevAttrMultiProcessorCount, card_of(index)));
  check_cuda(cudaHostAlloc(reinterpret_cast<void**>(&mailbox_), sizeof(mailbox), cudaHostAllocMapped));
  mailbox_->fault = {};
  check_cuda(cudaEventCreateWithFlags(&fence_, cudaEventDisableTiming));
}

const cuda_device::link_timing& cuda_device::link() const {
  static constexpr link_timing usual{10e-6, 20e9, 20e9};
  try {
    if (!link_timed_) const_cast<cuda_device*>(this)->time_link();
    return link_;
  } catch (const gpu_refusal&) {
    return usual;  // The GPU is full, or out of order.
  }
}

void cuda_device::time_link() {
  locked([&] {
    if (link_timed_) return;
    const std::size_t bytes = std::min(std::size_t{4} << 20, pool_.cap());
    const double trip = staging_.time_copy(cudaMemcpyHostToDevice, std::min(bytes, sizeof(int)));
    const auto rate = [&](cudaMemcpyKind direction) {
      const double seconds = staging_.time_copy(direction, bytes);
      return static_cast<double>(bytes) / std::max(seconds - trip, seconds / 8);
    };
    link_ = {trip, rate(cudaMemcpyHostToDevice), rate(cudaMemcpyDeviceToHost)};
    link_timed_ = true;
  });
}

void cuda_device::explain(const cuda_failure& cause) {
  const std::string name = "gpu" + std::to_string(index_);
  if (cause.status == cudaErrorCudartUnloading) throw gpu_refusal("CUDA has been unloaded", true);
  // After a kernel's fault, every call in the context fails.
  const cudaError_t lasting = cudaDeviceSynchronize();
  // That wait fails too while any stream is being captured, but the GPU and what it holds are sound.
  if (is_about_capture(lasting)) {
    cudaGetLastError();
    throw failure(name + " cannot be used while the program captures a CUDA graph: " + cause.what());
  }
  if (lasting != cudaSuccess) {
    for (const origin& from : unfenced_) note(unfinished_, from);
    std::string calls;
    for (const origin& from : unfinished_) calls += (calls.empty() ? " in " : " or ") + describe(from);
    if (unfinished_.size() == most_named_calls) calls += " or a later call";
    fault_ = new std::string(name + " failed" + calls + ": " + cudaGetErrorString(lasting));
    if (!unfinished_.empty()) throw error(*fault());
    throw gpu_refusal(*fault());
  }
  if (launched_) throw failure(name + ": " + cause.what());
  if (cause.status == cudaErrorNoKernelImageForDevice || cause.status == cudaErrorUnsupportedPtxVersion) {
    throw gpu_refusal(name + " cannot run this program's kernels (" + cause.what() +
                      "); set CMAKE_CUDA_ARCHITECTURES for it, and rebuild");
  }
  throw gpu_refusal(name + ": " + cause.what());
}

void cuda_device::drop_caches() {
  for (cached_block* block : {&scratch_, &zeros_, &tags_}) block->shrink();
  staging_.release_on_gpu();
}

void* cuda_device::allocate(std::size_t bytes) {
  return locked([&] {
    try {
      return pool_.allocate(bytes);
    } catch (const gpu_refusal&) {
      drop_caches();
      return pool_.allocate(bytes);
    }
  });
}

void cuda_device::release(void* memory, std::size_t bytes) noexcept {
  if (!gpu_usable(index_)) return pool_.release(memory, bytes, false);
  const primary_context::scope scope(context_);
  pool_.release(memory, bytes, scope.intact());
}

std::size_t cuda_device::room() {
  return locked([&] { return pool_.room(); });
}

void* cuda_device::allocate_managed(std::size_t bytes) {
  return locked([&] {
    int concurrent = 0;
    check_cuda(cudaDeviceGetAttribute(&concurrent, cudaDevAttrConcurrentManagedAccess, card_of(index_)));
    void* memory = nullptr;
    if (concurrent != 0) check_cuda(cudaMallocManaged(&memory, bytes));
    return memory;
  });
}

void cuda_device::release_managed(void* memory) noexcept {
  if (!gpu_usable(index_)) return;
  const primary_context::scope scope(context_);
  if (scope.intact() && cudaFree(memory) != cudaSuccess) cudaGetLastError();  // The next wait reports it.
}

void cuda_device::prefetch(const void* memory, std::size_t bytes, bool to_host) {
  locked([&] {
#if CUDART_VERSION >= 13000
    const cudaMemLocation to{to_host ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice, card_of(index_)};
    check_cuda(cudaMemPrefetchAsync(memory, bytes, to, 0, own_stream()));
#else
    check_cuda(
        cudaMemPrefetchAsync(memory, bytes, to_host ? cudaCpuDeviceId : card_of(index_), own_stream()));
#endif
  });
}

std::shared_ptr<void> cuda_device::allocate_mapped(std::size_t bytes) {
  void* memory = nullptr;
  locked([&] { check_cuda(cudaHostAlloc(&memory, bytes, cudaHostAllocMapped)); });
  return {memory, [this](void* unused) {
            const primary_context::scope scope(context_);
            if (scope.intact() && cudaFreeHost(unused) != cudaSuccess) cudaGetLastError();
          }};
}

void cuda_device::fill(void* to, std::size_t bytes, std::span<const std::byte> element) {
  locked([&] {
    if (std::equal(element.begin() + 1, element.end(), element.begin())) {
      return check_cuda(cudaMemsetAsync(to, static_cast<int>(element[0]), bytes, own_stream()));
    }
    // A copy from pageable memory has read it by the time it returns.
    check_cuda(cudaMemcpyAsync(to, element.data(), element.size(), cudaMemcpyHostToDevice, own_stream()));
    for (std::size_t done = element.size(); done < bytes; done *= 2) {
      check_cuda(cudaMemcpyAsync(static_cast<std::byte*>(to) + done, to, std::min(done, bytes - done),
                                 cudaMemcpyDeviceToDevice, own_stream()));
    }
  });
}

void cuda_device::copy(void* to, const void* from, std::size_t bytes) {
  locked([&] { check_cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, own_stream())); });
}

void cuda_device::transfer(streamed_array array) {
  locked([&] {
    pipeline work{.arrays = {&array, 1}, .n = array.use.extent, .stream = own_stream(), .launch = {}};
    staging_.reserve(work, arena::alignment);
    staging_.run(work);
    if (work.n != 0) lanes_.note_joined();
    finish(own_stream());
  });
}

void cuda_device::upload(void* to, const void* from, std::size_t bytes) {
  transfer({.host = static_cast<std::byte*>(const_cast<void*>(from)),
            .use = {.extent = bytes, .per_index = 1},
            .goes_in = true,
            .resident = static_cast<std::byte*>(to)});
}

void cuda_device::download(void* to, const void* from, std::size_t bytes) {
  transfer({.host = static_cast<std::byte*>(to),
            .use = {.extent = bytes, .per_index = 1},
            .comes_out = true,
            .resident = static_cast<std::byte*>(const_cast<void*>(from))});
}

void cuda_device::order(cudaStream_t first, cudaStream_t then) const {
  if (first == nullptr || then == nullptr || first == then) return;
  check_cuda(cudaEventRecord(fence_, first));
  check_cuda(cudaStreamWaitEvent(then, fence_));
}

void cuda_device::lend(stream_handle stream) {
  locked([&] { order(own_stream(), stream); });
}

void cuda_device::reclaim(stream_handle stream) noexcept {
  if (!gpu_usable(index_)) return;
  try {
    locked([&] { order(stream, own_stream()); });
  } catch (const error&) {  // NOLINT(bugprone-empty-catch): a fault stays, and the next use of the vector
                            // throws it
  }
}

std::size_t cuda_device::run(const gpu_call& call) {
  return locked([&] {
    const std::optional watch = call.work.part != nullptr ? std::optional(stopwatch()) : std::nullopt;
    launcher pieces(*this, call);
    try {
      pieces.reserve();
    } catch (const gpu_refusal& refusal) {
      if (refusal.outside_main) throw;
      drop_caches();
      pieces.reserve();
    }
    if (watch) thread_traffic.preparing += watch->seconds();
    note(pieces.on_own_stream_too() ? unfinished_ : unfenced_, call.work.from);
    launched_ = true;
    ++totals.calls;
    return pieces.run();
  });
}

std::vector<gpu_timing> cuda_device::take_timings() {
  const std::scoped_lock lock(mutex_);
  const primary_context::scope scope(context_);
  return scope.intact() ? timers_.take_finished() : std::vector<gpu_timing>();
}

void cuda_device::finish(cudaStream_t stream) {
  ++totals.waits;
  check_cuda(cudaStreamSynchronize(stream));
  if (stream == own_stream()) unfinished_.clear();
  if (mailbox_->fault.cause == nullptr) return;
  check_cuda(cudaDeviceSynchronize());  // Until no kernel is still writing the report.
  const fault_record report = std::exchange(mailbox_->fault, {});
  fail_at(report.from, failure(report.cause));
}

void cuda_device::wait() {
  if (!gpu_usable(index_)) return;
  try {
    locked([&] {
      if (!unfenced_.empty()) check_cuda(cudaDeviceSynchronize());
      unfenced_.clear();
      lanes_.join();
      finish(own_stream());
    });
  } catch (const gpu_refusal&) {  // NOLINT(bugprone-empty-catch): the GPU is unusable, but no call of Yoke's
                                  // failed
  }
}

void cuda_device::trim() {
  if (!gpu_usable(index_)) return;
  locked([&] {
    drop_caches();
    staging_.release_pinned();
    lanes_.join();
    finish(own_stream());
    pool_.trim();
  });
}

}  // namespace yoke::detail
