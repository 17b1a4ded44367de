#include "yoke/runtime.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include "cpu/vector_kernels.hpp"
#include "execute/planned.hpp"
#include "gpu.hpp"
#include "memory/host_cache.hpp"
#include "system/host.hpp"
#include "system/settings.hpp"

namespace yoke {
namespace {

template <class F>
void for_each_opened_gpu(const F& f) {
  if (!detail::gpus_counted() || detail::exiting()) return;
  for (int index = 0; index < detail::gpu_count(); ++index) {
    if (detail::gpu_device* device = detail::opened_gpu(index)) f(*device);
  }
}

device_info describe_cpu(const detail::settings& wanted) {
  device_info info;
  info.id = "cpu";
  info.name = detail::cpu_name();
  info.instructions = detail::vector_kernels_in_use().name;
  info.cores = detail::usable_cores();
  info.memory = detail::host_memory();
  if (!wanted.use_cpu) info.problem = "YOKE_DEVICES leaves it out, so it runs only the calls that no GPU can";
  return info;
}

device_info describe_with_link(int index, bool allowed, const detail::settings& wanted) {
  device_info info = detail::describe_gpu(index);
  info.kind = device_kind::gpu;
  info.id = "gpu" + std::to_string(index);
  if (!allowed) {
    info.problem = wanted.every_gpu ? "it is another rank's" : "YOKE_DEVICES leaves it out";
    return info;
  }
  try {
    const detail::gpu_device& device = detail::open_gpu(index);
    info.upload_rate = device.upload_rate();
    info.download_rate = device.download_rate();
  } catch (const detail::gpu_refusal& refusal) {
    info.problem = refusal.what();
  }
  return info;
}

}  // namespace

std::vector<device_info> devices() {
  const detail::settings& wanted = detail::current_settings();
  std::vector<device_info> all{describe_cpu(wanted)};
  const int count = detail::gpu_count();
  const std::vector<int> allowed = detail::allowed_gpus(wanted, count);
  for (int index = 0; index < count; ++index) {
    all.push_back(describe_with_link(index, std::count(allowed.begin(), allowed.end(), index) != 0, wanted));
  }
  if (count == 0) {
    device_info& none = all.emplace_back();
    none.kind = device_kind::gpu;
    none.id = "gpu";
    none.problem = detail::gpu_problem(0);
  }
  return all;
}

void wait() {
  detail::note_wait();
  for_each_opened_gpu([](detail::gpu_device& device) { device.wait(); });
}

void trim() {
  detail::trim_host_blocks();
  for_each_opened_gpu([](detail::gpu_device& device) { device.trim(); });
}

}  // namespace yoke
