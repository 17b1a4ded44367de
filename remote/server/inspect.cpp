#include "server/inspect.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>

#include "wire/server.hpp"

namespace yoke::remote {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_gpus = 64;
constexpr std::uint64_t most_probe_bytes = 256 << 20;

struct gpu_record {
  std::array<char, 96> name{};
  std::uint64_t memory = 0;
  std::uint64_t free_memory = 0;
};

struct description {
  std::array<char, 248> problem{};
  std::uint64_t count = 0;
  std::array<gpu_record, most_gpus> gpus{};
};

// The worker takes in `upload` bytes, sends `download` bytes, and returns the probe.
struct probe {
  std::uint64_t upload = 0;
  std::uint64_t download = 0;
};

// By name, so that the server builds without the toolkit. Every function here returns 0 for success.
class library {
 public:
  explicit library(const char* name) : handle_(dlopen(name, RTLD_LAZY)) {}
  explicit operator bool() const { return handle_ != nullptr; }

  template <class... Arguments>
  int operator()(const char* name, Arguments... arguments) const {
    void* found = handle_ ? dlsym(handle_, name) : nullptr;
    return found ? reinterpret_cast<int (*)(Arguments...)>(found)(arguments...) : -1;
  }

 private:
  void* handle_;
};

// NVML tells without a context, which itself takes hundreds of megabytes.
std::uint64_t free_memory(const library& cuda, const library& nvml, int device) {
  std::array<char, 32> bus{};
  void* handle = nullptr;
  std::array<unsigned long long, 3> total_free_used{};
  if (cuda("cuDeviceGetPCIBusId", bus.data(), int{bus.size()}, device) == 0 &&
      nvml("nvmlDeviceGetHandleByPciBusId_v2", bus.data(), &handle) == 0 &&
      nvml("nvmlDeviceGetMemoryInfo", handle, total_free_used.data()) == 0) {
    return total_free_used[1];
  }
  std::size_t free = 0;
  std::size_t total = 0;
  if (cuda("cuDevicePrimaryCtxRetain", &handle, device) == 0 && cuda("cuCtxSetCurrent", handle) == 0) {
    cuda("cuMemGetInfo_v2", &free, &total);
  }
  return free;
}

description describe_gpus() {
  description all;
  const auto failed = [&](const std::string& why) {
    why.copy(all.problem.data(), all.problem.size());
    return all;
  };
  const library cuda("libcuda.so.1");
  if (!cuda) return failed("it has no NVIDIA driver (libcuda.so.1)");
  if (const int code = cuda("cuInit", 0U); code != 0) {
    const char* words = nullptr;
    cuda("cuGetErrorString", code, &words);
    return failed("CUDA does not start there: " + (words ? words : "error " + std::to_string(code)));
  }
  const library nvml("libnvidia-ml.so.1");
  nvml("nvmlInit_v2");
  int count = 0;
  cuda("cuDeviceGetCount", &count);
  for (int index = 0; index < count && all.count < most_gpus; ++index) {
    gpu_record& gpu = all.gpus[all.count++];
    int device = index;
    cuda("cuDeviceGet", &device, index);
    cuda("cuDeviceGetName", gpu.name.data(), static_cast<int>(gpu.name.size()), device);
    cuda("cuDeviceTotalMem_v2", &gpu.memory, device);
    gpu.free_memory = std::min(free_memory(cuda, nvml, device), gpu.memory);
  }
  return count > 0 ? all : failed("CUDA sees no GPU there");
}

void move_filler(link& peer, direction way, std::uint64_t size) {
  static const pages filler(stripe::most_lanes * stripe::most_bytes);
  peer.transfer(way, size, [&](const stripe& part) {
    const std::span bytes(filler.data() + static_cast<std::size_t>(part.lane) * stripe::most_bytes,
                          part.size);
    way == direction::sending ? part.through.write(bytes) : part.through.read(bytes);
  });
}

double seconds_for(link& worker, probe asked) {
  const auto start = steady::now();
  worker.calls().write(bytes_of(asked));
  worker.calls().flush();
  if (asked.upload != 0) move_filler(worker, direction::sending, asked.upload);
  if (asked.download != 0) move_filler(worker, direction::receiving, asked.download);
  worker.calls().read(writable_bytes_of(asked));
  return std::chrono::duration<double>(steady::now() - start).count();
}

// Grows the probe until it is long enough to tell, so that a slow link is not kept busy for minutes.
double rate(link& worker, std::uint64_t probe::* way) {
  double best = 0;
  for (std::uint64_t size = 64 << 10; size <= most_probe_bytes; size *= 4) {
    probe asked;
    asked.*way = size;
    const double seconds = seconds_for(worker, asked);
    best = std::max(best, static_cast<double>(size) / seconds);
    if (seconds > (size > stripe::most_bytes ? 0.1 : 1)) break;
  }
  return best;
}

}  // namespace

inspection inspect(link& worker) {
  description told;
  worker.calls().read(writable_bytes_of(told));
  inspection found{.gpus{}, .problem = printable(told.problem)};
  for (const gpu_record& gpu : std::span(told.gpus).first(std::min<std::size_t>(told.count, most_gpus))) {
    found.gpus.push_back({printable(gpu.name), gpu.memory, gpu.free_memory});
  }
  std::vector<double> trips;
  for (const auto end = steady::now() + 100ms;
       trips.size() < 3 || (trips.size() < 501 && steady::now() < end);) {
    trips.push_back(seconds_for(worker, {}));
  }
  std::ranges::sort(trips);
  found.round_trip = trips[trips.size() / 2];
  found.upload_rate = rate(worker, &probe::upload);
  found.download_rate = rate(worker, &probe::download);
  return found;
}

void answer_inspection(link& client) {
  client.calls().write(bytes_of(describe_gpus()));
  for (probe asked;;) {
    client.calls().flush();
    client.calls().read(writable_bytes_of(asked));
    if (std::max(asked.upload, asked.download) > most_probe_bytes)
      throw std::runtime_error("oversized probe");
    if (asked.upload != 0) move_filler(client, direction::receiving, asked.upload);
    if (asked.download != 0) move_filler(client, direction::sending, asked.download);
    client.calls().write(bytes_of(asked));
  }
}

}  // namespace yoke::remote
