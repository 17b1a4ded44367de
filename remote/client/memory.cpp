#include "client/memory.hpp"

#include <cstring>
#include <map>

#include "api/lasting.hpp"
#include "client/addresses.hpp"
#include "client/capture.hpp"
#include "client/convert.hpp"
#include "client/entry.hpp"
#include "client/forward.hpp"
#include "client/heap.hpp"

namespace yoke::remote {
namespace {

/// Keeps the alignment of the program's pointer, and leaves room so that a pointer to the end is no other's.
address_range pages_for(std::uint64_t address, std::size_t size) {
  return {address / largest_page * largest_page, round_up(address % largest_page + size + 1, largest_page)};
}

/// Gives `memory`, or new memory if it is null, a pinned copy on the server, and returns that copy's address.
std::uint64_t pin(std::byte* memory, std::size_t size, context& owner, mirror::sharing how) {
  constexpr std::size_t huge_page = std::size_t{2} << 20;
  require(size < SIZE_MAX / 2, CUDA_ERROR_OUT_OF_MEMORY);
  address_space& space = reserved_for(owner.gpu.host, true);
  address_range pages = pages_for(number_of(memory), size);
  pages.start = space.take(pages.size, size < huge_page ? largest_page : huge_page);
  const std::uint64_t address = pages.start + number_of(memory) % largest_page;
  if (const int status = status_of([&] {
        if (memory == nullptr) map_here(pages);
        const aimed at(owner);
        server::pin(pages.start, pages.size);
      })) {
    unmap_here(pages);
    space.give(pages);
    throw status_error(status);
  }
  owner.gpu.host.pinned.add(address, memory == nullptr ? std::bit_cast<std::byte*>(address) : memory, size,
                            how);
  return address;
}

void unpin(std::uint64_t address, std::size_t size, context& owner) {
  const aimed at(owner);
  owner.gpu.host.pinned.remove(address);
  server::release_mirror(pages_for(address, size).start);
  unmap_here(pages_for(address, size));
  reserved_for(owner.gpu.host, true).give(pages_for(address, size));
}

void share_managed(const allocation& made, bool clear) {
  mirror& shared = made.gpu->host.pinned;
  std::memset(made.on_host, 0, made.size);
  shared.add(made.on_gpu, made.on_host, made.size, mirror::sharing::managed);
  const aimed at(*made.owner);
  if (const int status = status_of([&] { server::manage(made.on_gpu, made.size, clear ? 1 : 0); })) {
    shared.remove(made.on_gpu);
    throw status_error(status);
  }
}

/// No work uses it any more.
void release(const allocation& freed) {
  if (!unlist_allocation(freed.start)) return;
  if (freed.is_pinned()) {
    unlist_allocation(freed.on_gpu);
    unlist_allocation(number_of(freed.on_host));
    return unpin(freed.on_gpu, freed.size, *freed.owner);
  }
  if (freed.is_managed()) {
    const aimed at(freed.gpu->host);
    freed.gpu->host.pinned.remove(freed.on_gpu);
    server::release_mirror(freed.on_gpu);
  }
  leave_pool(freed);
  if (!freed.is_foreign()) heap_of(*freed.gpu, freed.is_managed()).give(freed.range());
}

allocation starting_at(std::uint64_t address, int otherwise = CUDA_ERROR_INVALID_VALUE) {
  const std::optional<allocation> found = allocation_at(address);
  if (!found || found->start != address) throw status_error(otherwise);
  return *found;
}

allocation pinned_at(const void* pointer) {
  const std::optional<allocation> found = allocation_at(number_of(pointer));
  if (!found || !found->is_pinned()) throw status_error(CUDA_ERROR_INVALID_VALUE);
  return *found;
}

void free_pinned(const allocation& freed) {
  if (!any_capture()) synchronize(freed.gpu->host);
  release(freed);
}

/// Managed memory always lives on the GPU and is copied at launches and waits, so hints have nothing to
/// change.
void check_managed(CUdeviceptr address, std::size_t size) {
  const std::optional<allocation> found = allocation_at(address);
  require(found && found->is_managed() && found->range().holds(address, size));
}

struct loan {
  address_range memory;
  std::uint64_t address;
  context* user;
  bool written = false;
};
struct loans : std::vector<loan> {};

}  // namespace

void free_memory_of(context& closing) {
  for (const allocation& each : allocations_in({0, UINT64_MAX})) {
    if (each.owner == &closing) release(each);
  }
  std::erase_if(*locked<loans>(), [&](const loan& each) {
    if (each.user == &closing) unpin(each.address, each.memory.size, closing);
    return each.user == &closing;
  });
  trim_heaps(closing.gpu);
}

void* adopt_managed_variable(address_range variable, context& owner) {
  const std::optional<allocation> known = allocation_at(variable.start);
  if (known && known->is_managed()) return known->on_host;
  if (!claim_here(variable, true))
    refuse("the address of a __managed__ variable is in use here, or beyond this machine's addresses");
  const allocation made{variable.start,
                        variable.size,
                        memory_kind::variable,
                        &owner.gpu,
                        &owner,
                        variable.start,
                        std::bit_cast<std::byte*>(variable.start)};
  share_managed(made, false);
  list_allocation(made);
  return made.on_host;
}

std::uint64_t borrow(std::byte* memory, std::size_t size, context& user, bool written) {
  const address_range wanted{number_of(memory), size};
  const locked<loans> all;
  loan* found = nullptr;
  for (loan& each : *all) {
    if (each.user != &user || !each.memory.overlaps(wanted)) continue;
    const bool holds = each.memory.holds(wanted.start, size);
    // The two would have copies of their own on the server, and the later would not see the earlier's bytes.
    if (!holds && each.written && !written)
      refuse(
          "graphs write and then read pageable ranges that partly overlap; pin the memory with "
          "cudaHostRegister");
    if (holds && (found == nullptr || each.written)) found = &each;
  }
  if (found == nullptr)
    found = &all->emplace_back(loan{wanted, pin(memory, size, user, mirror::sharing::borrowed), &user});
  found->written = found->written || written;
  return found->address + (wanted.start - found->memory.start);
}

void api::cuMemGetInfo(std::size_t* free, std::size_t* total) {
  trim_heaps(current_context().gpu);
  std::size_t sizes[2];
  server::memory_info(&sizes[0], &sizes[1]);
  set_if_wanted(free, sizes[0]);
  set_if_wanted(total, sizes[1]);
}

void api::cuMemAlloc(CUdeviceptr* address, std::size_t size) {
  context& owner = current_context();
  owner.id();
  result(address) = 0;
  if (size == 0) return require(entered_runtime());
  *address = heap_of(owner.gpu).take(size);
  list_allocation({*address, size, memory_kind::device, &owner.gpu, &owner});
}

void api::cuMemAllocPitch(CUdeviceptr* address, std::size_t* pitch, std::size_t width, std::size_t height,
                          unsigned element) {
  require(element == 4 || element == 8 || element == 16);
  require(width < SIZE_MAX / 2, CUDA_ERROR_OUT_OF_MEMORY);
  result(pitch) =
      round_up(width, current_context().gpu.facts.attributes[CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT]);
  api::cuMemAlloc(address, box_size{*pitch, height}.bytes());
}

void api::cudaMalloc3D(cudaPitchedPtr* made, cudaExtent extent) {
  result(made) = {nullptr, 0, extent.width, extent.height};
  api::cudaMallocPitch(&made->ptr, &made->pitch, extent.width, box_size{extent.height, extent.depth}.bytes());
}

void api::cuMemAllocManaged(CUdeviceptr* address, std::size_t size, unsigned flags) {
  context& owner = current_context();
  owner.id();
  require(flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST);
  result(address) = 0;
  if (size == 0) return require(entered_runtime());
  const std::uint64_t start = heap_of(owner.gpu, true).take(size);
  const allocation made{
      start, size, memory_kind::managed, &owner.gpu, &owner, start, std::bit_cast<std::byte*>(start)};
  share_managed(made, true);
  list_allocation(made);
  *address = start;
}

void api::cuMemFree(CUdeviceptr address) {
  if (address == 0) {
    current_context().id();
    return check(current_context().gpu.host.calls.failure());
  }
  servers();
  const allocation freed = starting_at(address);
  if (freed.kind == memory_kind::in_graph) {
    const aimed at(*freed.owner);
    synchronize(*freed.owner);
    return api::cuMemFreeAsync(address, CU_STREAM_LEGACY);
  }
  require(freed.kind == memory_kind::device || freed.kind == memory_kind::managed);
  if (any_capture() && freed.kind == memory_kind::device) {
    // Waiting would break the capture, so the block is reused only after the program's next wait for
    // everything.
    unlist_allocation(address);
    leave_pool(freed);
    context& owner = freed.owner != nullptr ? *freed.owner : primary_context(*freed.gpu);
    const auto everything = std::make_shared<stream>(owner, 0, CU_STREAM_DEFAULT);
    everything->last = owner.queued.load();
    return heap_of(*freed.gpu).give(freed.range(), everything);
  }
  for (context* each : contexts_on(freed.gpu->host)) {
    if (&each->gpu == freed.gpu || freed.is_managed()) synchronize_in_order(*each);
  }
  release(freed);
}

void api::cuMemHostAlloc(void** pointer, std::size_t size, unsigned flags) {
  context& owner = current_context();
  require(flags <= (CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP | CU_MEMHOSTALLOC_WRITECOMBINED));
  result(pointer) = nullptr;
  if (size == 0) return;
  const std::uint64_t start = pin(nullptr, size, owner, mirror::sharing::plain);
  list_allocation(
      {start, size, memory_kind::pinned, &owner.gpu, &owner, start, std::bit_cast<std::byte*>(start), flags});
  *pointer = std::bit_cast<void*>(start);
}

void api::cuMemFreeHost(void* pointer) {
  if (pointer == nullptr) return;
  servers();
  const allocation freed = starting_at(number_of(pointer));
  require(freed.kind == memory_kind::pinned);
  free_pinned(freed);
}

void api::cuMemHostRegister(void* pointer, std::size_t size, unsigned flags) {
  context& owner = current_context();
  require(pointer != nullptr && size != 0 && !is_reserved(number_of(pointer)));
  if ((flags & CU_MEMHOSTREGISTER_IOMEMORY) != 0) refuse("a remote GPU cannot reach a device's memory here");
  require(allocations_in({number_of(pointer), size}).empty(), CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
  auto* const memory = static_cast<std::byte*>(pointer);
  const std::uint64_t address = pin(memory, size, owner, mirror::sharing::plain);
  for (const std::uint64_t start : {number_of(pointer), address})
    list_allocation({start, size, memory_kind::registered, &owner.gpu, &owner, address, memory, flags});
}

void api::cuMemHostUnregister(void* pointer) {
  servers();
  const allocation freed = starting_at(number_of(pointer), CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED);
  require(freed.kind == memory_kind::registered);
  free_pinned(freed);
}

void api::cuMemHostGetDevicePointer(CUdeviceptr* address, void* pointer, unsigned flags) {
  require(flags == 0);
  const allocation found = pinned_at(pointer);
  result(address) = found.on_gpu + (number_of(pointer) - found.start);
  found.gpu->host.pinned.expose(*address);
}

void api::cuMemHostGetFlags(unsigned* flags, void* pointer) {
  result(flags) = pinned_at(pointer).flags | CU_MEMHOSTALLOC_DEVICEMAP;
}

void api::cuMemPrefetchAsync(CUdeviceptr address, std::size_t size, CUmemLocation, unsigned flags,
                             CUstream where) {
  require(flags == 0);
  find_stream(where);
  check_managed(address, size);
}

void api::cuMemAdvise(CUdeviceptr address, std::size_t size, CUmem_advise, CUmemLocation) {
  check_managed(address, size);
}

void api::cuStreamAttachMemAsync(CUstream where, CUdeviceptr address, std::size_t size, unsigned) {
  find_stream(where);
  check_managed(address, size);
}

}  // namespace yoke::remote
