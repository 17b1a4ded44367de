// The driver's virtual memory management. The program's reservations are parts of the client's own.
#include <algorithm>
#include <map>

#include "api/lasting.hpp"
#include "client/addresses.hpp"
#include "client/allocations.hpp"
#include "client/entry.hpp"
#include "client/forward.hpp"

namespace yoke::remote {
namespace {

struct reservation {
  std::uint64_t size;
  gpu_server* host;
};
struct reservations : std::map<std::uint64_t, reservation> {};

gpu_server& host_of(CUdeviceptr address, std::size_t size) {
  const locked<reservations> all;
  const auto first = range_at(*all, address);
  require(size != 0 && first != all->end() && range_at(*all, address + size - 1) != all->end());
  return *first->second.host;
}

CUmemAllocationProp for_server(const CUmemAllocationProp* given) {
  require(given != nullptr);
  CUmemAllocationProp properties = *given;
  properties.location = on_host(given->location);
  properties.win32HandleMetaData = nullptr;
  return properties;
}

}  // namespace

void api::cuMemAddressReserve(CUdeviceptr* address, std::size_t size, std::size_t alignment, CUdeviceptr wish,
                              unsigned long long flags) {
  const context* const current = current_context_if_any();
  device& gpu = current != nullptr ? current->gpu : device_at(0);
  const std::uint64_t unit = gpu.facts.granularity;
  require(flags == 0 && size != 0 && size % unit == 0 && (alignment & (alignment - 1)) == 0);
  result(address) = reserved_for(gpu.host, false).take(size, std::max(alignment, unit), wish);
  locked<reservations>()->emplace(*address, reservation{size, &gpu.host});
}

void api::cuMemAddressFree(CUdeviceptr address, std::size_t size) {
  gpu_server& host = host_of(address, size);
  require(allocations_in({address, size}).empty());
  {
    const locked<reservations> all;
    require(all->contains(address) && all->at(address).size == size);
    all->erase(address);
  }
  reserved_for(host, false).give({address, size});
}

void api::cuMemCreate(CUmemGenericAllocationHandle* handle, std::size_t size,
                      const CUmemAllocationProp* given, unsigned long long flags) {
  require(flags == 0);
  const CUmemAllocationProp properties = for_server(given);
  const aimed at(device_at(given->location.id).host);
  server::create_allocation(handle, size, &properties);
}

void api::cuMemGetAllocationGranularity(std::size_t* granularity, const CUmemAllocationProp* given,
                                        CUmemAllocationGranularity_flags option) {
  const CUmemAllocationProp properties = for_server(given);
  const aimed at(device_at(given->location.id).host);
  server::cuMemGetAllocationGranularity(granularity, &properties, option);
}

void api::cuMemGetAllocationPropertiesFromHandle(CUmemAllocationProp* properties,
                                                 CUmemGenericAllocationHandle handle) {
  server::cuMemGetAllocationPropertiesFromHandle(properties, handle);
  properties->location.id =
      std::ranges::find_if(devices(), [&](const device& each) {
        return &each.host == &server_of(handle) && each.number_on_host == properties->location.id;
      })->number;
}

void api::cuMemMap(CUdeviceptr address, std::size_t size, std::size_t offset,
                   CUmemGenericAllocationHandle handle, unsigned long long flags) {
  require(flags == 0 && &host_of(address, size) == &server_of(handle));
  CUmemAllocationProp properties{};
  api::cuMemGetAllocationPropertiesFromHandle(&properties, handle);
  server::map_allocation(address, size, offset, handle);
  list_allocation({address, size, memory_kind::mapped, &device_at(properties.location.id)});
}

void api::cuMemUnmap(CUdeviceptr address, std::size_t size) {
  const aimed at(host_of(address, size));
  server::unmap_allocations(address, size);
  for (const allocation& each : allocations_in({address, size})) unlist_allocation(each.start);
}

void api::cuMemSetAccess(CUdeviceptr address, std::size_t size, const CUmemAccessDesc* given,
                         std::size_t count) {
  gpu_server& host = host_of(address, size);
  require(given != nullptr);
  std::vector<CUmemAccessDesc> access;
  for (const CUmemAccessDesc& each : std::span(given, count)) {
    access.push_back({on_host(each.location), each.flags});
    require(&device_at(each.location.id).host == &host, CUDA_ERROR_INVALID_DEVICE);
  }
  const aimed at(host);
  server::cuMemSetAccess(address, size, access.data(), count);
}

void api::cuMemGetAccess(unsigned long long* flags, const CUmemLocation* given, CUdeviceptr address) {
  require(given != nullptr);
  const CUmemLocation location = on_host(*given);
  const aimed at(host_of(address, 1));
  server::cuMemGetAccess(flags, &location, address);
}

}  // namespace yoke::remote
