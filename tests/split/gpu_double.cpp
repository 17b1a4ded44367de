// Two GPUs made of host memory, for tests on a machine with none. Preloaded, it replaces the library's own
// functions of gpu.hpp. A call runs its CPU kernel, but only ever sees the double's memory: what Yoke has not
// moved there is poison.
#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>
#include <mutex>

#include "gpu.hpp"
#include "system/settings.hpp"
#include "yoke/cpu/primitives.hpp"
#include "yoke/cpu/team.hpp"

namespace yoke {
namespace detail {
namespace {

constexpr int doubles = 2;

struct counters {
  std::atomic<std::uint64_t> calls, uploaded, downloaded, held;
} totals;

void* poisoned(std::size_t bytes) { return std::memset(allocate_host(bytes + 1), 0xCD, bytes); }

class gpu_double final : public gpu_device {
 public:
  void* allocate(std::size_t bytes) override {
    if (bytes > room()) {
      gpu_refusal refusal("out of GPU memory: YOKE_GPU_MEMORY allows no more");
      refusal.for_memory = true;
      throw gpu_refusal(refusal);
    }
    void* const memory = poisoned(bytes);
    held_ += bytes;
    totals.held += bytes;
    return memory;
  }
  void release(void* memory, std::size_t bytes) noexcept override {
    held_ -= bytes;
    totals.held -= bytes;
    std::free(memory);
  }
  std::size_t room() override {
    return current_settings().gpu_memory - std::min<std::size_t>(held_, current_settings().gpu_memory);
  }

  void* allocate_managed(std::size_t bytes) override { return poisoned(bytes); }
  void release_managed(void* memory) noexcept override { std::free(memory); }
  void prefetch(const void* /*memory*/, std::size_t /*bytes*/, bool /*to_host*/) override {}
  std::shared_ptr<void> allocate_mapped(std::size_t bytes) override { return {poisoned(bytes), std::free}; }

  void fill(void* to, std::size_t bytes, std::span<const std::byte> element) override {
    for (std::size_t at = 0; at < bytes; at += element.size())
      std::copy(element.begin(), element.end(), static_cast<std::byte*>(to) + at);
  }
  void copy(void* to, const void* from, std::size_t bytes) override { std::memcpy(to, from, bytes); }
  void upload(void* to, const void* from, std::size_t bytes) override {
    copy(to, from, bytes);
    totals.uploaded += bytes;
    thread_traffic.uploaded += bytes;
  }
  void download(void* to, const void* from, std::size_t bytes) override {
    copy(to, from, bytes);
    totals.downloaded += bytes;
    thread_traffic.downloaded += bytes;
  }

  std::size_t run(const gpu_call& call) override {
    const std::scoped_lock lock(mutex_);
    const std::span<const operand> operands = call.work.operands;
    // As on a real GPU, any call needs some room, and a sort needs a second copy.
    std::size_t scratch = 4096;
    for (const operand& each : operands)
      scratch += call.work.size.joins == joining::buckets ? each.bytes() : 0;
    release(allocate(scratch), scratch);

    std::vector<void*> pointers(call.pointers.begin(), call.pointers.end());
    std::map<std::pair<void*, std::size_t>, std::unique_ptr<void, void (*)(void*)>> staged;
    for (std::size_t k = 0; k < operands.size(); ++k) {
      if (call.bindings[k] == binding::resident) continue;
      const std::size_t bytes = operands[k].bytes();
      std::unique_ptr<void, void (*)(void*)> own(poisoned(bytes), std::free);
      pointers[k] = staged.try_emplace({pointers[k], bytes}, std::move(own)).first->second.get();
    }
    for (std::size_t k = 0; k < operands.size(); ++k) {
      if (call.bindings[k] != binding::resident && operands[k].needs_contents())
        upload(pointers[k], call.pointers[k], operands[k].bytes());
    }
    ++totals.calls;
    team alone({.part = call.work.part});
    const std::size_t appended = call.work.on_cpu(call.work.arguments, pointers.data(), alone);
    for (std::size_t k = 0; k < operands.size(); ++k) {
      const operand& each = operands[k];
      if (call.bindings[k] != binding::resident && each.written())
        download(call.pointers[k], pointers[k],
                 each.use.mode == access::append ? appended * each.type->size : each.bytes());
    }
    return appended;
  }

  void lend(stream_handle /*stream*/) override {}
  void reclaim(stream_handle /*stream*/) noexcept override {}
  std::vector<gpu_timing> take_timings() override { return {}; }
  void wait() override {}
  void trim() override {}
  [[nodiscard]] double upload_rate() const override { return 1e10; }
  [[nodiscard]] double download_rate() const override { return 1e10; }
  [[nodiscard]] double round_trip() const override { return 1e-6; }

 private:
  std::mutex mutex_;
  std::atomic<std::size_t> held_{0};
};

}  // namespace

gpu_device* opened_gpu(int index) {
  static auto* const all = new std::array<gpu_double, doubles>;
  return gpu_usable(index) ? &(*all)[index] : nullptr;
}

gpu_device& open_gpu(int index) {
  if (!gpu_usable(index)) throw gpu_refusal(gpu_problem(index));
  return *opened_gpu(index);
}

bool gpus_counted() { return true; }
int gpu_count() { return doubles; }
bool gpu_usable(int index) { return index >= 0 && index < doubles; }
std::string gpu_problem(int index) { return gpu_usable(index) ? "" : "there is no such GPU"; }
int current_gpu() { return 0; }
device_info describe_gpu(int /*index*/) { return {}; }

}  // namespace detail

gpu_counters gpu_usage() {
  using detail::totals;
  return {totals.calls != 0, totals.calls, 0, totals.uploaded, totals.downloaded, totals.held};
}

}  // namespace yoke
