// Finding and opening GPUs.
#include <pthread.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <mutex>

#include "cuda/device.hpp"
#include "system/environment.hpp"

namespace yoke {
namespace detail {
namespace {

constexpr int most_gpus = 64;

struct gpu_entry {
  std::atomic<cuda_device*> device{nullptr};
  std::atomic<const std::string*> problem{nullptr};  ///< Why it could not be opened.
};

// None of these has a destructor, since calls may come from the destructors of globals.
std::array<gpu_entry, most_gpus> entries;
std::atomic<bool> counted{false};
std::atomic<bool> ending{false};
std::atomic<bool> forked{false};
std::mutex opening;

struct census {
  int cards = 0;
  int count = 0;
  cudaError_t status = cudaSuccess;
};

/// CUDA registers its own exit handlers as it starts, so this one, registered later, runs first.
void note_exit_later() {
  std::atexit([] { ending = true; });  // NOLINT(cert-err33-c): it fails only with no memory left
}

int gpus_on_each_card() {
  const std::string_view text = process_environment("YOKE_LOGICAL_GPUS");
  int count = 1;
  if (!text.empty() && (std::from_chars(text.begin(), text.end(), count).ptr != text.end() || count < 1))
    throw error("YOKE_LOGICAL_GPUS is \"" + std::string(text) + "\", but must be a number from 1");
  return std::min(count, most_gpus);
}

const census& take_census() {
  static const census found = [] {
    census taken;
    const int each = gpus_on_each_card();
    taken.status = cudaGetDeviceCount(&taken.cards);
    if (taken.status != cudaSuccess) cudaGetLastError();
    taken.count = taken.status == cudaSuccess ? std::min(taken.cards * each, most_gpus) : 0;
    if (taken.status == cudaErrorCudartUnloading) ending = true;
    note_exit_later();
    pthread_atfork(nullptr, nullptr, [] { forked = true; });
    counted = true;
    return taken;
  }();
  return found;
}

std::string why_absent(int index) {
  const census& found = take_census();
  if (found.count != 0) {
    return "there is no gpu" + std::to_string(index) + ": CUDA sees " + std::to_string(found.count) + " GPU" +
           (found.count == 1 ? "" : "s");
  }
  int driver = 0;
  cudaDriverGetVersion(&driver);
  if (driver == 0) return "no GPU can be used: no NVIDIA driver is installed";
  if (found.status == cudaErrorInsufficientDriver) {
    return "no GPU can be used: the NVIDIA driver supports CUDA " + std::to_string(driver / 1000) +
           ", and Yoke was built for " + std::to_string(CUDART_VERSION / 1000) + "; update the driver";
  }
  const char* const visible =
      std::getenv("CUDA_VISIBLE_DEVICES");  // NOLINT(concurrency-mt-unsafe): nothing here sets it
  return std::string("no GPU can be used: ") + cudaGetErrorString(found.status) +
         (visible == nullptr ? "" : std::string(" (CUDA_VISIBLE_DEVICES is \"") + visible + "\")");
}

void open_entry(int index) {
  const std::scoped_lock lock(opening);
  gpu_entry& entry = entries[index];
  if (entry.device != nullptr || entry.problem != nullptr) return;
  try {
    const primary_context context(card_of(index));
    const primary_context::scope scope(context);
    entry.device = new cuda_device(index, context);
    note_exit_later();
  } catch (const failure& cause) {
    entry.problem = new std::string("gpu" + std::to_string(index) + " cannot be used: " + cause.what());
  }
}

}  // namespace

int card_of(int index) { return index % take_census().cards; }

bool gpus_counted() { return counted.load(std::memory_order_acquire); }
bool already_running(int index) { return primary_context::is_active(index); }
bool exiting() { return ending.load(std::memory_order_relaxed); }
int gpu_count() { return take_census().count; }

gpu_device* opened_gpu(int index) {
  return index < most_gpus ? entries[index].device.load(std::memory_order_acquire) : nullptr;
}

bool gpu_usable(int index) {
  if (index >= gpu_count() || exiting() || forked || entries[index].problem != nullptr) return false;
  const cuda_device* device = entries[index].device;
  return device == nullptr || device->fault() == nullptr;
}

std::string gpu_problem(int index) {
  if (index >= gpu_count()) return why_absent(index);
  if (const std::string* problem = entries[index].problem) return *problem;
  if (const cuda_device* device = entries[index].device; device != nullptr && device->fault() != nullptr)
    return *device->fault();
  if (forked) return "a GPU cannot be used in a process that was forked after CUDA started";
  return exiting() ? "the process is ending" : "";
}

gpu_device& open_gpu(int index) {
  if (gpu_usable(index) && opened_gpu(index) == nullptr) open_entry(index);
  if (!gpu_usable(index)) throw gpu_refusal(gpu_problem(index), exiting());
  return *opened_gpu(index);
}

int gpu_holding(const void* pointer) {
  if (gpu_count() == 0) throw failure("a range is said to be in device memory, but " + why_absent(0));
  // With one GPU the question only catches a host pointer, so it is not asked again for the latest few.
  thread_local std::array<const void*, 16> seen{};
  thread_local std::size_t next = 0;
  if (std::find(seen.begin(), seen.end(), pointer) != seen.end() && pointer != nullptr) return 0;
  cudaPointerAttributes attributes{};
  check_cuda(cudaPointerGetAttributes(&attributes, pointer));
  if (attributes.type == cudaMemoryTypeUnregistered) fail("a device_span does not point to device memory");
  if (gpu_count() == 1) seen[next++ % seen.size()] = pointer;
  return std::max(attributes.device, 0);
}

int current_gpu() {
  int index = 0;
  check_cuda(cudaGetDevice(&index));
  return index;
}

device_info describe_gpu(int index) {
  device_info info;
  cudaDeviceProp properties{};
  if (cudaGetDeviceProperties(&properties, card_of(index)) != cudaSuccess) {
    cudaGetLastError();
    return info;
  }
  info.name = properties.name;
  info.instructions = "sm_" + std::to_string(properties.major) + std::to_string(properties.minor);
  info.cores = properties.multiProcessorCount;
  info.memory = properties.totalGlobalMem;
  return info;
}

}  // namespace detail

gpu_counters gpu_usage() {
  using detail::totals;
  return {detail::gpus_counted(), totals.calls,      totals.waits,
          totals.uploaded,        totals.downloaded, totals.held};
}

}  // namespace yoke
