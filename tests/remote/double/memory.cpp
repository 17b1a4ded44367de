// Device memory, and host memory that is pinned.
#include <cuda.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <bitset>
#include <cstdlib>
#include <map>
#include <memory>
#include <mutex>

#include "gpu.hpp"

namespace test_double {
namespace {

constexpr int granules = device_memory / granule;

std::recursive_mutex guard;

/// Who holds each granule. A process locks one byte of a shared file for each, so that the system takes back
/// what a dead process held, as the driver does.
class ledger {
 public:
  bool is_free(int slot) {
    struct flock lock = one_byte(slot, F_WRLCK);
    return !mine_[slot] && fcntl(file_, F_GETLK, &lock) == 0 && lock.l_type == F_UNLCK;
  }

  bool take(int slot) {
    struct flock lock = one_byte(slot, F_WRLCK);
    if (mine_[slot] || fcntl(file_, F_SETLK, &lock) != 0) return false;
    mine_.set(slot);
    return true;
  }

  void give_back(int slot) {
    struct flock lock = one_byte(slot, F_UNLCK);
    fcntl(file_, F_SETLK, &lock);
    mine_.reset(slot);
  }

 private:
  static struct flock one_byte(int slot, short type) {
    return {.l_type = type, .l_whence = SEEK_SET, .l_start = slot, .l_len = 1, .l_pid = 0};
  }

  const char* path_ = std::getenv("CUDA_DOUBLE_LEDGER");
  int file_ = path_ != nullptr ? open(path_, O_RDWR | O_CREAT | O_CLOEXEC, 0600) : memfd_create("ledger", 0);
  std::bitset<most_devices * granules> mine_;
} holdings;

/// Physical memory, which lasts while it has a handle or a mapping.
struct backing {
  CUmemAllocationProp properties{};
  std::vector<int> slots;
  int file = memfd_create("device memory", MFD_CLOEXEC);

  ~backing() {
    for (const int slot : slots) holdings.give_back(slot);
    close(file);
  }
};

struct range {
  std::size_t size;
  std::shared_ptr<backing> memory = nullptr;
  bool accessible = true;
};

using ranges = std::map<CUdeviceptr, range>;

// Never destroyed, since streams may still run while the process exits.
auto& handles = *new std::map<CUmemGenericAllocationHandle, std::shared_ptr<backing>>;
auto& reserved = *new ranges;
auto& mapped = *new ranges;
auto& locked = *new ranges;

ranges::iterator holding(ranges& all, CUdeviceptr address) {
  auto found = all.upper_bound(address);
  if (found == all.begin()) return all.end();
  --found;
  return address - found->first < found->second.size ? found : all.end();
}

bool covers(ranges& all, CUdeviceptr address, std::size_t size) {
  if (address + size < address) return false;
  for (const CUdeviceptr end = address + size; address < end;) {
    const auto found = holding(all, address);
    if (found == all.end() || !found->second.accessible) return false;
    address = found->first + found->second.size;
  }
  return true;
}

bool overlaps(ranges& all, CUdeviceptr address, std::size_t size) {
  return holding(all, address) != all.end() || all.lower_bound(address) != all.lower_bound(address + size);
}

char* map_nothing(CUdeviceptr address, std::size_t size, int flags) {
  flags |= MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
  void* start = mmap(as_pointer(address), size, PROT_NONE, flags, -1, 0);
  return start == MAP_FAILED ? nullptr : static_cast<char*>(start);
}

}  // namespace

std::size_t free_memory(int device) {
  const std::scoped_lock lock(guard);
  std::size_t free = 0;
  for (int i = 0; i < granules; ++i) free += holdings.is_free(card_of(device) * granules + i) ? granule : 0;
  return free;
}

bool reachable(CUdeviceptr address, std::size_t size) {
  const std::scoped_lock lock(guard);
  return covers(mapped, address, size) || covers(locked, address, size);
}

void touch(CUdeviceptr address, std::size_t size, const std::function<void()>& work) {
  const std::scoped_lock lock(guard);
  if (reachable(address, size)) return work();
  sticky_error = CUDA_ERROR_ILLEGAL_ADDRESS;
}

bool pinned(const void* address) {
  const std::scoped_lock lock(guard);
  return covers(locked, as_address(address), 1);
}

void expose(void* address, std::size_t size) {
  const std::scoped_lock lock(guard);
  mapped[as_address(address)] = {size};
}

extern "C" {

CUresult cuMemGetInfo(std::size_t* free, std::size_t* total) {
  TRY(ready());
  TRY(answer(free, free_memory(current_device())));
  return answer(total, device_memory);
}

CUresult cuMemGetAllocationGranularity(std::size_t* size, const CUmemAllocationProp*,
                                       CUmemAllocationGranularity_flags) {
  return answer(size, granule);
}

CUresult cuMemAddressReserve(CUdeviceptr* address, std::size_t size, std::size_t alignment, CUdeviceptr hint,
                             unsigned long long) {
  if (size == 0 || size % granule != 0 || hint % granule != 0) return CUDA_ERROR_INVALID_VALUE;
  const std::scoped_lock lock(guard);
  char* start = hint != 0 ? map_nothing(hint, size, MAP_FIXED_NOREPLACE) : nullptr;
  if (start == nullptr) {
    alignment = std::max(alignment, granule);
    char* wider = map_nothing(0, size + alignment, 0);
    if (wider == nullptr) return CUDA_ERROR_OUT_OF_MEMORY;
    const std::size_t before = alignment - as_address(wider) % alignment;
    start = wider + before;
    munmap(wider, before);
    munmap(start + size, alignment - before);
  }
  reserved[as_address(start)] = {size};
  return answer(address, as_address(start));
}

CUresult cuMemAddressFree(CUdeviceptr address, std::size_t size) {
  const std::scoped_lock lock(guard);
  const auto found = reserved.find(address);
  if (found == reserved.end() || found->second.size != size || overlaps(mapped, address, size)) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  reserved.erase(found);
  munmap(as_pointer(address), size);
  return CUDA_SUCCESS;
}

CUresult cuMemCreate(CUmemGenericAllocationHandle* handle, std::size_t size, const CUmemAllocationProp* where,
                     unsigned long long) {
  TRY(sticky_error.load());
  const int device = where->location.id;
  if (size == 0 || size % granule != 0) return CUDA_ERROR_INVALID_VALUE;
  if (device < 0 || device >= device_count()) return CUDA_ERROR_INVALID_DEVICE;
  const std::scoped_lock lock(guard);
  const auto memory = std::make_shared<backing>();
  memory->properties = *where;
  for (int slot = card_of(device) * granules; memory->slots.size() < size / granule; ++slot) {
    if (slot == (card_of(device) + 1) * granules) return CUDA_ERROR_OUT_OF_MEMORY;
    if (holdings.take(slot)) memory->slots.push_back(slot);
  }
  if (ftruncate(memory->file, static_cast<off_t>(size)) != 0) return CUDA_ERROR_OUT_OF_MEMORY;
  static CUmemGenericAllocationHandle last = 0;
  handles[++last] = memory;
  return answer(handle, last);
}

CUresult cuMemGetAllocationPropertiesFromHandle(CUmemAllocationProp* properties,
                                                CUmemGenericAllocationHandle handle) {
  const std::scoped_lock lock(guard);
  const auto found = handles.find(handle);
  return found != handles.end() ? answer(properties, found->second->properties) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
  const std::scoped_lock lock(guard);
  return handles.erase(handle) != 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemMap(CUdeviceptr address, std::size_t size, std::size_t offset,
                  CUmemGenericAllocationHandle handle, unsigned long long) {
  const std::scoped_lock lock(guard);
  const auto found = handles.find(handle);
  if (found == handles.end() || offset != 0 || size != found->second->slots.size() * granule ||
      address % granule != 0 || !covers(reserved, address, size) || overlaps(mapped, address, size)) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  if (mmap(as_pointer(address), size, PROT_NONE, MAP_SHARED | MAP_FIXED, found->second->file, 0) ==
      MAP_FAILED) {
    return CUDA_ERROR_OUT_OF_MEMORY;
  }
  mapped[address] = {size, found->second, false};
  return CUDA_SUCCESS;
}

CUresult cuMemSetAccess(CUdeviceptr address, std::size_t size, const CUmemAccessDesc*, std::size_t) {
  const std::scoped_lock lock(guard);
  for (auto part = mapped.find(address); part != mapped.end() && part->first < address + size; ++part) {
    part->second.accessible = true;
  }
  if (!covers(mapped, address, size)) return CUDA_ERROR_INVALID_VALUE;
  mprotect(as_pointer(address), size, PROT_READ | PROT_WRITE);
  return CUDA_SUCCESS;
}

// It does not wait for work that uses the range: if the caller forgets to, that work faults.
CUresult cuMemUnmap(CUdeviceptr address, std::size_t size) {
  const std::scoped_lock lock(guard);
  const auto last = holding(mapped, address + size - 1);
  if (!mapped.contains(address) || last == mapped.end() ||
      last->first + last->second.size != address + size) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  map_nothing(address, size, MAP_FIXED);
  mapped.erase(mapped.find(address), std::next(last));
  return CUDA_SUCCESS;
}

CUresult cuPointerGetAttribute(void* value, CUpointer_attribute which, CUdeviceptr address) {
  const std::scoped_lock lock(guard);
  const bool on_host = pinned(as_pointer(address));
  ranges& all = on_host ? locked : mapped;
  const auto found = holding(all, address);
  if (found == all.end()) return CUDA_ERROR_INVALID_VALUE;
  switch (which) {
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
      return answer(static_cast<CUdeviceptr*>(value), found->first);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
      return answer(static_cast<std::size_t*>(value), found->second.size);
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
      return answer(static_cast<CUmemorytype*>(value), on_host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE);
    default:
      return CUDA_ERROR_NOT_SUPPORTED;
  }
}

CUresult cuMemHostRegister(void* start, std::size_t size, unsigned) {
  TRY(ready());
  if (start == nullptr || size == 0) return CUDA_ERROR_INVALID_VALUE;
  const std::scoped_lock lock(guard);
  if (overlaps(locked, as_address(start), size)) return CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED;
  locked[as_address(start)] = {size};
  return CUDA_SUCCESS;
}

CUresult cuMemHostUnregister(void* start) {
  TRY(cuCtxSynchronize());
  const std::scoped_lock lock(guard);
  return locked.erase(as_address(start)) != 0 ? CUDA_SUCCESS : CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED;
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr* address, void* start, unsigned) {
  return pinned(start) ? answer(address, as_address(start)) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemHostAlloc(void** start, std::size_t size, unsigned) {
  TRY(ready());
  if (posix_memalign(start, getpagesize(), size) != 0) return CUDA_ERROR_OUT_OF_MEMORY;
  return cuMemHostRegister(*start, size, 0);
}

CUresult cuMemFreeHost(void* start) {
  TRY(cuMemHostUnregister(start));
  std::free(start);
  return CUDA_SUCCESS;
}

}  // extern "C"
}  // namespace test_double
