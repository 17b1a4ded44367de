// Stream-ordered allocation. A pool only keeps count: its blocks come from its device's heap.
#include <algorithm>
#include <map>

#include "api/lasting.hpp"
#include "client/capture.hpp"
#include "client/convert.hpp"
#include "client/entry.hpp"
#include "client/forward.hpp"
#include "client/heap.hpp"
#include "client/memory.hpp"

namespace yoke::remote {

struct pool {
  device& gpu;
  std::uint64_t limit = 0;
  bool destroyed = false;
  std::uint64_t used = 0;
  std::uint64_t most_used = 0;
  std::uint64_t most_reserved = 0;
  std::uint64_t release_threshold = 0;
  int reuse[3] = {1, 1, 1};

  [[nodiscard]] std::uint64_t reserved() const { return round_up(used, gpu.facts.granularity); }
};

namespace {

/// A destroyed pool stays, since its blocks may outlive it.
struct registry {
  CUmemoryPool add(device& on, std::uint64_t limit) {
    auto made = std::make_unique<pool>(pool{on, limit});
    return all.emplace(reinterpret_cast<CUmemoryPool>(made.get()), std::move(made)).first->first;
  }

  pool& at(CUmemoryPool handle) {
    const auto found = all.find(handle);
    require(found != all.end() && !found->second->destroyed);
    return *found->second;
  }

  CUmemoryPool default_of(device& gpu) {
    CUmemoryPool& found = defaults[&gpu];
    return found != nullptr ? found : found = add(gpu, 0);
  }

  CUmemoryPool current_of(device& gpu) { return current.contains(&gpu) ? current[&gpu] : default_of(gpu); }

  std::map<CUmemoryPool, std::unique_ptr<pool>> all;
  std::map<device*, CUmemoryPool> defaults;
  std::map<device*, CUmemoryPool> current;
};

}  // namespace

void leave_pool(const allocation& freed) {
  const locked<registry> pools;
  if (freed.from != nullptr) freed.from->used -= freed.size;
}

void api::cuMemAllocFromPoolAsync(CUdeviceptr* address, std::size_t size, CUmemoryPool handle,
                                  CUstream where) {
  const std::shared_ptr<stream> in = find_stream(where);
  pool& from = locked<registry>()->at(handle);
  result(address) = 0;
  if (size == 0) return;
  if (is_capturing(*in)) {
    server::allocate_in_capture(address, size, where);
    return list_foreign({*address, size}, memory_kind::in_graph, in->owner);
  }
  {
    const locked<registry> pools;
    require(from.limit == 0 || size <= from.limit - from.used, CUDA_ERROR_OUT_OF_MEMORY);
  }
  *address = heap_of(from.gpu).take(size, in);
  list_allocation(
      {.start = *address, .size = size, .kind = memory_kind::device, .gpu = &from.gpu, .from = &from});
  const locked<registry> pools;
  from.used += size;
  from.most_used = std::max(from.most_used, from.used);
  from.most_reserved = std::max(from.most_reserved, from.reserved());
}

void api::cuMemAllocAsync(CUdeviceptr* address, std::size_t size, CUstream where) {
  device& gpu = find_stream(where)->owner.gpu;
  CUmemoryPool current = locked<registry>()->current_of(gpu);
  api::cuMemAllocFromPoolAsync(address, size, current, where);
}

void api::cuMemFreeAsync(CUdeviceptr address, CUstream where) {
  const std::shared_ptr<stream> in = find_stream(where);
  if (address == 0) return;
  const std::optional<allocation> freed = allocation_at(address);
  // A graph makes its allocations again at each launch, so they stay listed.
  if (!freed || freed->kind == memory_kind::in_graph) return server::free_graph_memory(address, where);
  require(freed->start == address && freed->kind == memory_kind::device && !is_capturing(*in));
  unlist_allocation(address);
  leave_pool(*freed);
  // In a blocking stream, the free follows the legacy stream's work too.
  const std::shared_ptr<stream> legacy = find_stream(CU_STREAM_LEGACY, &in->owner);
  const bool follows =
      in->flags == CU_STREAM_DEFAULT && legacy->last > in->last && !legacy->has_done(legacy->last);
  heap_of(*freed->gpu).give(freed->range(), follows ? legacy : in);
}

void api::cuMemPoolCreate(CUmemoryPool* handle, const CUmemPoolProps* properties) {
  require(properties != nullptr);
  on_host(properties->location);
  if (properties->allocType != CU_MEM_ALLOCATION_TYPE_PINNED ||
      properties->handleTypes != CU_MEM_HANDLE_TYPE_NONE)
    refuse("a remote pool holds plain device memory, which other processes cannot share");
  device& gpu = device_at(properties->location.id);
  result(handle) = locked<registry>()->add(gpu, round_up(properties->maxSize, gpu.facts.granularity));
}

void api::cuMemPoolDestroy(CUmemoryPool handle) {
  const locked<registry> pools;
  pool& doomed = pools->at(handle);
  require(handle != pools->default_of(doomed.gpu));
  doomed.destroyed = true;
  if (pools->current_of(doomed.gpu) == handle) pools->current.erase(&doomed.gpu);
}

void api::cuMemPoolTrimTo(CUmemoryPool handle, std::size_t) {
  device& gpu = locked<registry>()->at(handle).gpu;
  heap_of(gpu).trim();
}

void api::cuMemPoolGetAttribute(CUmemoryPool handle, CUmemPool_attribute name, void* value) {
  const locked<registry> pools;
  const pool& of = pools->at(handle);
  auto& bytes = result(static_cast<cuuint64_t*>(value));
  switch (name) {
    case CU_MEMPOOL_ATTR_RELEASE_THRESHOLD:
      bytes = of.release_threshold;
      break;
    case CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT:
      bytes = of.reserved();
      break;
    case CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH:
      bytes = of.most_reserved;
      break;
    case CU_MEMPOOL_ATTR_USED_MEM_CURRENT:
      bytes = of.used;
      break;
    case CU_MEMPOOL_ATTR_USED_MEM_HIGH:
      bytes = of.most_used;
      break;
    default:
      require(name - 1U < std::size(of.reuse));
      *static_cast<int*>(value) = of.reuse[name - 1];
  }
}

void api::cuMemPoolSetAttribute(CUmemoryPool handle, CUmemPool_attribute name, void* value) {
  const locked<registry> pools;
  pool& of = pools->at(handle);
  const auto& bytes = result(static_cast<cuuint64_t*>(value));
  switch (name) {
    case CU_MEMPOOL_ATTR_RELEASE_THRESHOLD:
      of.release_threshold = bytes;
      break;
    case CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH:
      of.most_reserved = of.reserved();
      return require(bytes == 0);
    case CU_MEMPOOL_ATTR_USED_MEM_HIGH:
      of.most_used = of.used;
      return require(bytes == 0);
    default:
      require(name - 1U < std::size(of.reuse));
      of.reuse[name - 1] = *static_cast<int*>(value);
  }
}

void api::cuMemPoolSetAccess(CUmemoryPool handle, const CUmemAccessDesc* access, std::size_t count) {
  require(access != nullptr || count == 0);
  const device& owner = locked<registry>()->at(handle).gpu;
  for (const CUmemAccessDesc& each : std::span(access, count)) {
    on_host(each.location);
    const device& peer = device_at(each.location.id);
    require(&peer.host == &owner.host, CUDA_ERROR_INVALID_DEVICE);
    if (&peer != &owner && each.flags != CU_MEM_ACCESS_FLAGS_PROT_NONE)
      server::share_with_peer(owner.number, peer.number);
  }
}

void api::cuDeviceGetDefaultMemPool(CUmemoryPool* handle, CUdevice of) {
  device& gpu = device_at(of);
  result(handle) = locked<registry>()->default_of(gpu);
}

void api::cuDeviceGetMemPool(CUmemoryPool* handle, CUdevice of) {
  device& gpu = device_at(of);
  result(handle) = locked<registry>()->current_of(gpu);
}

void api::cuDeviceSetMemPool(CUdevice of, CUmemoryPool handle) {
  device& gpu = device_at(of);
  const locked<registry> pools;
  require(&pools->at(handle).gpu == &gpu);
  pools->current[&gpu] = handle;
}

}  // namespace yoke::remote
