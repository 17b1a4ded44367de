#include "worker/memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "api/lasting.hpp"
#include "worker/contexts.hpp"
#include "worker/cuda.hpp"
#include "worker/handles.hpp"
#include "worker/ledger.hpp"
#include "worker/mirror.hpp"
#include "worker/session.hpp"

namespace yoke::remote {
namespace {

ledger shared() { return ledger(settings().ledger); }

struct accounts {
  std::map<CUdevice, std::size_t> held;

  void add(CUdevice device, std::size_t bytes) { shared().note(device, held[device] += bytes); }
  void remove(CUdevice device, std::size_t bytes) { shared().note(device, held[device] -= bytes); }
};

std::size_t room_on(CUdevice device) {
  if (settings().gpu_memory == 0) return SIZE_MAX;
  std::size_t in_graphs = 0;
  status_of([&] {
    YOKE_CALL(cuDeviceGetGraphMemAttribute, device, CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT, &in_graphs);
  });
  const std::size_t taken = locked<accounts>()->held[device] + in_graphs + shared().held_by_others(device);
  return settings().gpu_memory - std::min(settings().gpu_memory, taken);
}

std::shared_ptr<void> charge(CUdevice device, std::size_t bytes) {
  static std::mutex one_at_a_time;
  const std::lock_guard lock(one_at_a_time);
  const ledger lease = shared();
  const std::lock_guard turn(lease);
  check_room(device, bytes);
  locked<accounts>()->add(device, bytes);
  return {&one_at_a_time, [=](void*) { locked<accounts>()->remove(device, bytes); }};
}

struct mapping {
  std::uint64_t size;
  CUdevice owner;  ///< Negative for what the program mapped itself.
  std::shared_ptr<void> charge;
};

struct address_space {
  address_range device;
  address_range host;
  std::map<std::uint64_t, mapping> mapped;
  std::set<std::pair<CUdevice, CUdevice>> peers;
  std::set<std::pair<std::uint64_t, std::uint64_t>>
      in_graphs;  ///< The driver knows these only while they run.
};

CUmemAllocationProp memory_on(CUdevice device) {
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, device};
  return properties;
}

void allow(CUdevice device, std::uint64_t address, std::uint64_t size) {
  const CUmemAccessDesc access{{CU_MEM_LOCATION_TYPE_DEVICE, device}, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  YOKE_CALL(cuMemSetAccess, address, size, &access, 1);
}

void map(std::uint64_t address, std::size_t offset, CUmemGenericAllocationHandle handle, mapping made) {
  require(locked<address_space>()->device.holds(address, made.size));
  YOKE_CALL(cuMemMap, address, made.size, offset, handle, 0);
  locked<address_space>()->mapped[address] = std::move(made);
}

bool is_device_memory(std::uint64_t address) {
  CUmemorytype type{};
  return YOKE_REAL(cuPointerGetAttribute)(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address) == CUDA_SUCCESS &&
         type == CU_MEMORYTYPE_DEVICE;
}

std::size_t bytes_in(const CUDA_ARRAY3D_DESCRIPTOR& array) {
  std::size_t channel = 4;
  if (array.Format == CU_AD_FORMAT_UNSIGNED_INT8 || array.Format == CU_AD_FORMAT_SIGNED_INT8) channel = 1;
  if (array.Format == CU_AD_FORMAT_UNSIGNED_INT16 || array.Format == CU_AD_FORMAT_SIGNED_INT16 ||
      array.Format == CU_AD_FORMAT_HALF)
    channel = 2;
  return array.Width * std::max<std::size_t>(array.Height, 1) * std::max<std::size_t>(array.Depth, 1) *
         array.NumChannels * channel;
}

}  // namespace

void check_gpu_can_reach(std::uint64_t address, std::uint64_t size) {
  if (size == 0) return;
  bool pinned = false;
  {
    const locked<address_space> space;
    if (space->device.holds(address, size)) {
      for (std::uint64_t at = address; at < address + size;) {
        const auto found = range_at(space->mapped, at);
        require(found != space->mapped.end());
        at = found->first + found->second.size;
      }
      return;
    }
    for (const auto& [start, bytes] : space->in_graphs) {
      if (address_range{start, bytes}.holds(address, size)) return;
    }
    pinned = space->host.holds(address);
  }
  // What remains is the driver's own: modules' variables.
  require(pinned ? is_pinned(address, size)
                 : address + size > address && is_device_memory(address) &&
                       is_device_memory(address + size - 1));
}

std::uint64_t as_operand(std::uint64_t address) {
  constexpr std::uint64_t first_page = 4096;
  if (address < first_page || locked<address_space>()->device.holds(address)) return address;
  const bool reachable = status_of([&] { check_gpu_can_reach(address, 1); }) == 0;
  return reachable ? address : first_page / 2 + address % (first_page / 2);
}

void note_graph_memory(address_range made) {
  locked<address_space>()->in_graphs.emplace(made.start, made.size);
}

address_range host_addresses() { return locked<address_space>()->host; }

std::size_t granularity_of(CUdevice device) {
  const CUmemAllocationProp properties = memory_on(device);
  std::size_t granularity = 0;
  YOKE_CALL(cuMemGetAllocationGranularity, &granularity, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM);
  return granularity;
}

void check_room(CUdevice device, std::size_t bytes) {
  require(bytes <= room_on(device), CUDA_ERROR_OUT_OF_MEMORY);
}

std::shared_ptr<void> charge_for_array(handle_kind kind, std::uint64_t real) {
  if (settings().gpu_memory == 0) return nullptr;
  const bool mipmap = kind == handle_kind::mipmap;
  auto* array = std::bit_cast<CUarray>(real);
  try {
    if (mipmap) YOKE_CALL(cuMipmappedArrayGetLevel, &array, std::bit_cast<CUmipmappedArray>(real), 0);
    CUDA_ARRAY3D_DESCRIPTOR shape{};
    YOKE_CALL(cuArray3DGetDescriptor, &shape, array);
    // The other levels together are no larger than the first.
    return charge(current_tools()->device, bytes_in(shape) * (mipmap ? 2 : 1));
  } catch (const status_error&) {
    mipmap ? YOKE_CALL(cuMipmappedArrayDestroy, std::bit_cast<CUmipmappedArray>(real))
           : YOKE_CALL(cuArrayDestroy, array);
    throw;
  }
}

void operation::reserve(int for_host, std::uint64_t* address, std::uint64_t size) {
  const locked<address_space> space;
  require(for_host != 0 ? !any_pinned() : space->mapped.empty());
  address_range& range = for_host != 0 ? space->host : space->device;
  const address_range old = std::exchange(range, {});
  if (for_host != 0) {
    if (old.size != 0) munmap(reinterpret_cast<void*>(old.start), old.size);
    void* const got = mmap(reinterpret_cast<void*>(*address), size, PROT_NONE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    require(got != MAP_FAILED, CUDA_ERROR_OUT_OF_MEMORY);
    *address = reinterpret_cast<std::uint64_t>(got);
  } else {
    if (old.size != 0) YOKE_CALL(cuMemAddressFree, old.start, old.size);
    CUdeviceptr got = 0;
    YOKE_CALL(cuMemAddressReserve, &got, size, 0, *address, 0);
    *address = got;
  }
  range = {*address, size};
}

void operation::back(std::uint64_t address, std::uint64_t size, CUdevice device) {
  mapping made{size, device, charge(device, size)};
  const CUmemAllocationProp properties = memory_on(device);
  CUmemGenericAllocationHandle handle = 0;
  YOKE_CALL(cuMemCreate, &handle, size, &properties, 0);
  const int status = status_of([&] { map(address, 0, handle, std::move(made)); });
  YOKE_CALL(cuMemRelease, handle);
  check(status);

  const auto peers = locked<address_space>()->peers;
  try {
    allow(device, address, size);
    for (const auto& [owner, peer] : peers) {
      if (owner == device) allow(peer, address, size);
    }
  } catch (const status_error&) {
    unmap_allocations(address, size);
    throw;
  }
}

void operation::unback(std::uint64_t address, std::uint64_t size) { unmap_allocations(address, size); }

void operation::share_with_peer(CUdevice owner, CUdevice peer) {
  const locked<address_space> space;
  for (const auto& [address, each] : space->mapped) {
    if (each.owner == owner) allow(peer, address, each.size);
  }
  space->peers.emplace(owner, peer);
}

void operation::create_allocation(CUmemGenericAllocationHandle* handle, std::size_t size,
                                  const CUmemAllocationProp* properties) {
  require(properties->location.type == CU_MEM_LOCATION_TYPE_DEVICE, CUDA_ERROR_NOT_SUPPORTED);
  require(properties->win32HandleMetaData == nullptr);
  const std::shared_ptr<void> counted = charge(properties->location.id, size);
  YOKE_CALL(cuMemCreate, handle, size, properties, 0);
  attach(id_of(handle_kind::allocation, *handle), counted);
}

void operation::map_allocation(std::uint64_t address, std::size_t size, std::size_t offset,
                               CUmemGenericAllocationHandle handle) {
  map(address, offset, handle, {size, -1, attached<void>(handle_kind::allocation, handle)});
}

void operation::unmap_allocations(std::uint64_t address, std::size_t size) {
  require(locked<address_space>()->device.holds(address, size));
  YOKE_CALL(cuMemUnmap, address, size);
  const locked<address_space> space;
  space->mapped.erase(space->mapped.lower_bound(address), space->mapped.lower_bound(address + size));
}

void operation::allocate_in_capture(CUdeviceptr* address, std::size_t size, CUstream stream) {
  CUstreamCaptureStatus status{};
  YOKE_CALL(cuStreamIsCapturing, stream, &status);
  require(status != CU_STREAM_CAPTURE_STATUS_NONE);
  check_room(current_tools()->device, size);
  YOKE_CALL(cuMemAllocAsync, address, size, stream);
  note_graph_memory({*address, size});
}

void operation::free_graph_memory(std::uint64_t address, CUstream stream) {
  YOKE_CALL(cuMemFreeAsync, address, stream);
}

void operation::memory_info(std::size_t* free, std::size_t* total) {
  YOKE_CALL(cuMemGetInfo, free, total);
  *free = std::min(*free, room_on(current_tools()->device));
}

}  // namespace yoke::remote
