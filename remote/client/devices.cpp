#include "client/devices.hpp"

#include <strings.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <utility>

#include "api/lasting.hpp"
#include "client/convert.hpp"
#include "client/entry.hpp"
#include "client/forward.hpp"
#include "client/visible.hpp"
#include "wire/key.hpp"

namespace yoke::remote {
namespace {

/// What a GPU across the network cannot do, whatever it says of itself.
constexpr CUdevice_attribute absent[] = {
    CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS,
    CU_DEVICE_ATTRIBUTE_DIRECT_MANAGED_MEM_ACCESS_FROM_HOST,
    CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS,
    CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES,
    CU_DEVICE_ATTRIBUTE_HOST_NATIVE_ATOMIC_SUPPORTED,
    CU_DEVICE_ATTRIBUTE_ONLY_PARTIAL_HOST_NATIVE_ATOMIC_SUPPORTED,
    CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM,
    CU_DEVICE_ATTRIBUTE_IPC_EVENT_SUPPORTED,
    CU_DEVICE_ATTRIBUTE_MEMPOOL_SUPPORTED_HANDLE_TYPES,
    CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED,
    CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_FABRIC_SUPPORTED,
    CU_DEVICE_ATTRIBUTE_DMA_BUF_SUPPORTED,
    CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_SUPPORTED,
    CU_DEVICE_ATTRIBUTE_MULTICAST_SUPPORTED,
    CU_DEVICE_ATTRIBUTE_HOST_MEMORY_POOLS_SUPPORTED,
    CU_DEVICE_ATTRIBUTE_HOST_NUMA_MEMORY_POOLS_SUPPORTED,
    CU_DEVICE_ATTRIBUTE_HOST_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED,
    CU_DEVICE_ATTRIBUTE_HOST_NUMA_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED,
};

struct started {
  std::deque<device> visible;
  int driver_version = INT32_MAX;
};
std::atomic<started*> known{nullptr};

std::string uuid_text(const CUuuid& uuid) {
  std::string text = to_hex({reinterpret_cast<const unsigned char*>(uuid.bytes), sizeof uuid.bytes});
  for (const std::size_t dash : {20, 16, 12, 8}) text.insert(dash, "-");
  return "GPU-" + text;
}

std::vector<device> devices_of(gpu_server& host, int& driver_version) {
  constexpr int most_devices = 256;
  const aimed at(host);
  host.started = true;
  server_facts facts{};
  const char* const wanted = std::getenv("CUDA_DEVICE_MAX_CONNECTIONS");
  const auto queues = static_cast<std::uint32_t>(wanted != nullptr ? std::strtoul(wanted, nullptr, 10) : 0);
  const int status = status_of([&] { server::start(&facts, queues); });
  if (status == CUDA_ERROR_NO_DEVICE) return {};
  if (status == cudaErrorInsufficientDriver)
    say_once(host.calls.wire().peer() + ": the server has no NVIDIA driver for CUDA " +
             std::to_string(CUDA_VERSION / 1000));
  check(status);
  driver_version = std::min(driver_version, facts.driver_version);

  std::vector<device_facts> described(std::clamp(facts.count, 0, most_devices));
  if (!described.empty())
    server::describe_devices(described.data(), static_cast<std::uint32_t>(described.size()));
  std::vector<device> found;
  for (device_facts& each : described) {
    for (const CUdevice_attribute name : absent) each.attributes[name] = 0;
    found.push_back({0, host, static_cast<int>(found.size()), each});
  }
  return found;
}

started& start() {
  std::deque<gpu_server>& hosts = servers();
  if (known != nullptr) return *known;
  const locked<started> state;
  if (known != nullptr) return *known;

  std::vector<device> all;
  std::vector<std::string> uuids;
  for (gpu_server& host : hosts) {
    for (const device& each : devices_of(host, state->driver_version))
      uuids.push_back(uuid_text(all.emplace_back(each).facts.uuid));
  }
  std::vector<std::size_t> chosen(all.size());
  std::iota(chosen.begin(), chosen.end(), 0);
  if (const char* const list = std::getenv("CUDA_VISIBLE_DEVICES")) chosen = visible_devices(list, uuids);
  for (const std::size_t place : chosen) {
    all[place].number = static_cast<int>(state->visible.size());
    state->visible.push_back(all[place]);
  }
  known = &*state;
  return *state;
}

}  // namespace

std::deque<device>& devices() {
  require(known != nullptr || entered_runtime(), CUDA_ERROR_NOT_INITIALIZED);
  std::deque<device>& visible = start().visible;
  require(!visible.empty(), CUDA_ERROR_NO_DEVICE);
  return visible;
}

device& device_at(int number) {
  std::deque<device>& all = devices();
  require(static_cast<std::size_t>(number) < all.size(), CUDA_ERROR_INVALID_DEVICE);
  return all[number];
}

CUmemLocation on_host(CUmemLocation location) {
  if (location.type != CU_MEM_LOCATION_TYPE_DEVICE)
    refuse("on a remote GPU, this memory can only be a device's");
  return {location.type, device_at(location.id).number_on_host};
}

void api::cuInit(unsigned flags) {
  require(flags == 0);
  start();
  devices();
}

void api::cuDriverGetVersion(int* version) {
  result(version) = start().driver_version == INT32_MAX ? CUDA_VERSION : start().driver_version;
}

void api::cudaRuntimeGetVersion(int* version) { result(version) = CUDART_VERSION; }

void api::cuDeviceGet(CUdevice* found, int number) { result(found) = device_at(number).number; }

void api::cuDeviceGetCount(int* count) {
  result(count) = 0;
  *count = static_cast<int>(devices().size());
}

void api::cuDeviceGetName(char* name, int room, CUdevice of) {
  require(name != nullptr && room > 0);
  std::snprintf(name, room, "%s", device_at(of).facts.name);
}

void api::cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice of) { result(uuid) = device_at(of).facts.uuid; }

void api::cuDeviceTotalMem(std::size_t* bytes, CUdevice of) { result(bytes) = device_at(of).facts.memory; }

void api::cuDeviceGetAttribute(int* value, CUdevice_attribute name, CUdevice of) {
  const device_facts& facts = device_at(of).facts;
  require(static_cast<unsigned>(name) < device_facts::most_attributes &&
          facts.attributes[name] != device_facts::unknown);
  result(value) = facts.attributes[name];
}

void api::cuDeviceComputeCapability(int* major, int* minor, CUdevice of) {
  api::cuDeviceGetAttribute(major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, of);
  api::cuDeviceGetAttribute(minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, of);
}

void api::cuDeviceGetByPCIBusId(CUdevice* found, const char* id) {
  require(id != nullptr);
  unsigned domain = 0;
  unsigned bus = 0;
  unsigned slot = 0;
  if (std::sscanf(id, "%x:%x:%x", &domain, &bus, &slot) != 3) {
    require(std::sscanf(id, "%x:%x", &bus, &slot) == 2);
    domain = 0;
  }
  const auto at_place = std::ranges::find_if(devices(), [&](const device& each) {
    const auto has = [&](CUdevice_attribute name, unsigned value) {
      return std::cmp_equal(each.facts.attributes[name], value);
    };
    return has(CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID, domain) && has(CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, bus) &&
           has(CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID, slot);
  });
  require(at_place != devices().end(), CUDA_ERROR_INVALID_DEVICE);
  result(found) = at_place->number;
}

void api::cuDeviceCanAccessPeer(int* can, CUdevice from, CUdevice peer) {
  result(can) = 0;
  if (&device_at(from).host == &device_at(peer).host) server::cuDeviceCanAccessPeer(can, from, peer);
}

void api::cuDeviceGetP2PAttribute(int* value, CUdevice_P2PAttribute name, CUdevice from, CUdevice to) {
  result(value) = 0;
  if (&device_at(from).host == &device_at(to).host) server::cuDeviceGetP2PAttribute(value, name, from, to);
}

void api::cudaGetDeviceProperties(cudaDeviceProp* properties, int of) {
  cudaDeviceProp& all = result(properties);
  server::cudaGetDeviceProperties(&all, of);
  all.concurrentManagedAccess = all.directManagedMemAccessFromHost = all.pageableMemoryAccess = 0;
  all.pageableMemoryAccessUsesHostPageTables = all.hostNativeAtomicSupported = 0;
  all.canUseHostPointerForRegisteredMem = all.ipcEventSupported = all.gpuDirectRDMASupported = 0;
  all.memoryPoolSupportedHandleTypes = 0;
}

void api::cudaChooseDevice(int* chosen, const cudaDeviceProp* wanted) {
  require(wanted != nullptr);
  result(chosen) = std::ranges::max_element(devices(), {}, [&](const device& each) {
                     const int* const has = each.facts.attributes;
                     const std::pair version(has[CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR],
                                             has[CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR]);
                     return int{version >= std::pair(wanted->major, wanted->minor)} +
                            int{each.facts.memory >= wanted->totalGlobalMem} +
                            int{has[CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT] >= wanted->multiProcessorCount};
                   })->number;
}

}  // namespace yoke::remote
