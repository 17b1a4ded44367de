#include "client/allocations.hpp"

#include <cstring>
#include <map>

#include "api/lasting.hpp"
#include "client/addresses.hpp"
#include "client/convert.hpp"
#include "client/entry.hpp"

namespace yoke::remote {
namespace {

struct registry {
  std::map<std::uint64_t, allocation> by_start;
  std::uint64_t serial = 0;

  auto overlapping(address_range range) {
    const auto first = range_at(by_start, range.start);
    return std::pair(first != by_start.end() ? first : by_start.lower_bound(range.start),
                     by_start.lower_bound(range.start + range.size));
  }
};

/// A pointer as CUDA describes it. All but the device's number are zero if it is not CUDA's.
struct pointer_facts {
  explicit pointer_facts(std::uint64_t address) : found(allocation_at(address)) {
    if (!found) return;
    type = found->is_pinned() ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
    device = found->gpu->number;
    on_gpu = found->on_gpu + (address - found->start);
    if (found->on_host != nullptr) on_host = found->on_host + (address - found->start);
  }

  std::optional<allocation> found;
  unsigned type = 0;
  int device = CU_DEVICE_INVALID;
  std::uint64_t on_gpu = 0;
  void* on_host = nullptr;
};

void write_attribute(const pointer_facts& facts, CUpointer_attribute name, void* place) {
  require(place != nullptr);
  const auto write = [&](auto value) { std::memcpy(place, &value, sizeof value); };
  const allocation of = facts.found.value_or(allocation{0, 0, memory_kind::device, nullptr});
  switch (name) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
      return write(number_of(of.owner));
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
      return write(facts.type);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
      return write(facts.on_gpu);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
      return write(number_of(facts.on_host));
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
      return write(facts.device);
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
    case CU_POINTER_ATTRIBUTE_MEMORY_BLOCK_ID:
      return write(of.serial);
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
    case CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR:
      return write(of.start);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
    case CU_POINTER_ATTRIBUTE_MAPPING_SIZE:
      return write(of.size);
    case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:
      return write(number_of(of.from));
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
      return write(int{of.is_managed()});
    case CU_POINTER_ATTRIBUTE_MAPPED:
      return write(facts.found.has_value());
    case CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE:
    case CU_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE:
    case CU_POINTER_ATTRIBUTE_IS_HW_DECOMPRESS_CAPABLE:
      return write(false);
    case CU_POINTER_ATTRIBUTE_ALLOWED_HANDLE_TYPES:
      return write(CU_MEM_HANDLE_TYPE_NONE);
    default:
      refuse(("a remote GPU does not tell the attribute " + std::to_string(name)).c_str());
  }
}

}  // namespace

void list_allocation(allocation made) {
  const locked<registry> all;
  const auto [first, last] = all->overlapping(made.range());
  all->by_start.erase(first, last);
  made.serial = ++all->serial;
  all->by_start.emplace(made.start, made);
}

std::optional<allocation> unlist_allocation(std::uint64_t start) {
  const auto gone = locked<registry>()->by_start.extract(start);
  return gone.empty() ? std::nullopt : std::optional(gone.mapped());
}

std::optional<allocation> allocation_at(std::uint64_t address) {
  const locked<registry> all;
  const auto found = range_at(all->by_start, address);
  return found == all->by_start.end() ? std::nullopt : std::optional(found->second);
}

std::vector<allocation> allocations_in(address_range range) {
  std::vector<allocation> found;
  const locked<registry> all;
  for (auto [next, last] = all->overlapping(range); next != last; ++next) found.push_back(next->second);
  return found;
}

void list_foreign(address_range range, memory_kind kind, context& owner) {
  const std::optional<allocation> known = allocation_at(range.start);
  if (range.size == 0 || (known && known->kind == memory_kind::variable && known->owner == &owner)) return;
  // If the program has memory there, it stays the program's, and only copies that name a direction reach
  // this.
  if (claim_here(range, false)) list_allocation({range.start, range.size, kind, &owner.gpu, &owner});
}

void api::cuPointerGetAttribute(void* value, CUpointer_attribute name, CUdeviceptr address) {
  const pointer_facts facts(address);
  require(facts.found && (name != CU_POINTER_ATTRIBUTE_HOST_POINTER || facts.on_host != nullptr));
  write_attribute(facts, name, value);
}

void api::cuPointerGetAttributes(unsigned count, CUpointer_attribute* names, void** values,
                                 CUdeviceptr address) {
  require(names != nullptr && values != nullptr);
  const pointer_facts facts(address);
  for (unsigned i = 0; i < count; ++i) write_attribute(facts, names[i], values[i]);
}

void api::cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  devices();
  const pointer_facts facts(number_of(pointer));
  const bool managed = facts.found && facts.found->is_managed();
  result(attributes) = {managed ? cudaMemoryTypeManaged : static_cast<cudaMemoryType>(facts.type),
                        facts.device,
                        std::bit_cast<void*>(facts.on_gpu),
                        facts.found ? facts.on_host : const_cast<void*>(pointer),
                        {}};
}

void api::cuMemGetAddressRange(CUdeviceptr* start, std::size_t* size, CUdeviceptr address) {
  const std::optional<allocation> found = allocation_at(address);
  if (!found) throw status_error(CUDA_ERROR_NOT_FOUND);
  set_if_wanted(start, found->start);
  set_if_wanted(size, found->size);
}

}  // namespace yoke::remote
