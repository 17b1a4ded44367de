#include "worker/mirror.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <list>
#include <map>
#include <thread>

#include "api/lasting.hpp"
#include "api/twin.hpp"
#include "worker/contexts.hpp"
#include "worker/cuda.hpp"
#include "worker/memory.hpp"
#include "worker/session.hpp"

extern "C" const char yoke_patch_kernel[];  // patch_kernel.cu, as PTX

namespace yoke::remote {
namespace {

static_assert(most_patches * sizeof(patch) <= stripe::most_bytes);

struct pinned_range {
  std::uint64_t size;
};

struct shared_range {
  std::uint64_t size;
  twin agreed;
  std::shared_ptr<context_tools> managed_in;  ///< Null for pinned memory.
};

struct queued_download {
  std::uint64_t number;
  address_range to;
  std::shared_ptr<context_tools> tools;
  std::uint32_t* done;
};

/// Never locked while sending, since the client may be sending patches rather than reading.
struct mirror {
  std::map<std::uint64_t, pinned_range> pinned;
  std::map<std::uint64_t, shared_range> shared;
  std::list<queued_download> downloads;
  bool any_managed = false;
};

/// Held from finding a change until it is sent, so that no reply overtakes it.
struct reporting {};

std::byte* memory_at(std::uint64_t address) { return reinterpret_cast<std::byte*>(address); }

void remap(std::uint64_t address, std::uint64_t size, int protection) {
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | (protection == PROT_NONE ? MAP_NORESERVE : 0);
  require(mmap(memory_at(address), size, protection, flags, -1, 0) != MAP_FAILED, CUDA_ERROR_OUT_OF_MEMORY);
}

template <class Map>
bool overlaps(const Map& ranges, std::uint64_t address, std::uint64_t size) {
  return range_at(ranges, address) != ranges.end() ||
         ranges.lower_bound(address) != ranges.lower_bound(address + size);
}

void patch_on_gpu(context_tools& tools, std::span<const patch> patches) {
  const context_scope scope(tools);
  conveyor& own = tools.shared;
  std::memcpy(own.buffer, patches.data(), patches.size_bytes());
  const CUlaunchConfig shape =
      config_of({{static_cast<unsigned>(patches.size()), 1, 1}, {patch::bytes, 1, 1}, 0}, own.stream, {});
  void* arguments[] = {static_cast<void*>(&own.buffer)};
  YOKE_CALL(cuLaunchKernelEx, &shape, tools.apply_patches, arguments, nullptr);
  YOKE_CALL(cuStreamSynchronize, own.stream);
}

/// Compares the first piece of shared memory from `at` on, and moves `at` past it. False if there is none.
bool compare_next(std::uint64_t& at, std::vector<patch>& found) {
  const locked<mirror> all;
  auto next = range_at(all->shared, at);
  if (next == all->shared.end()) next = all->shared.lower_bound(at);
  if (next == all->shared.end()) return false;
  auto& [start, range] = *next;
  const std::uint64_t first = std::max(at, start);
  const std::size_t size = std::min(patch_piece, start + range.size - first);
  at = first + size;

  const std::byte* now = memory_at(first);
  if (range.managed_in) {
    const context_scope scope(*range.managed_in);
    const conveyor& own = range.managed_in->shared;
    YOKE_CALL(cuMemcpyDtoHAsync, own.buffer, first, size, own.stream);
    YOKE_CALL(cuStreamSynchronize, own.stream);
    now = own.buffer;
  }
  range.agreed.compare(first - start, {now, size}, found);
  return true;
}

void send_changes() {
  // After a fault managed memory cannot be read, and the wait has already failed.
  status_of([] {
    std::vector<patch> found;
    for (std::uint64_t at = 0; compare_next(at, found); found.clear()) {
      if (!found.empty()) tell(notice::kind::patches, 0, std::as_bytes(std::span(found)));
    }
  });
}

void send_downloads() {
  std::vector<queued_download> done;
  {
    const locked<mirror> all;
    std::erase_if(all->downloads, [&](const queued_download& each) {
      if (std::atomic_ref(*each.done).load(std::memory_order_acquire) == 0) return false;
      each.tools->free_flags.push_back(each.done);
      done.push_back(each);
      return true;
    });
  }
  for (const queued_download& each : done) {
    std::span<const std::byte> bytes(memory_at(each.to.start), each.to.size);
    {
      // The memory may have become shared since; then the twins must get the very bytes that land.
      const locked<mirror> all;
      if (const auto range = range_at(all->shared, each.to.start); range != all->shared.end()) {
        const auto agreed = range->second.agreed.bytes().subspan(each.to.start - range->first);
        if (bytes.size() > agreed.size()) throw protocol_error("a download is partly in shared memory");
        std::ranges::copy(bytes, agreed.begin());
        bytes = agreed.first(bytes.size());
      }
    }
    tell(notice::kind::landing, each.number, bytes);
  }
}

}  // namespace

bool is_pinned(std::uint64_t address, std::uint64_t size) {
  const locked<mirror> all;
  const auto found = range_at(all->pinned, address);
  return found != all->pinned.end() && address_range{found->first, found->second.size}.holds(address, size);
}

bool any_pinned() { return !locked<mirror>()->pinned.empty(); }

void expose(std::uint64_t address, std::uint64_t size) {
  require(size != 0 && is_pinned(address, size));
  twin agreed(address, size);
  const locked<mirror> all;
  require(!overlaps(all->shared, address, size));
  std::memcpy(agreed.bytes().data(), memory_at(address), size);
  all->shared.emplace(address, shared_range{size, std::move(agreed), nullptr});
}

void apply_patches(std::span<const patch> patches) {
  const locked<mirror> all;
  while (!patches.empty()) {
    const auto found = range_at(all->shared, patches.front().address);
    if (found == all->shared.end()) {
      // The first contents of pinned memory that is about to be exposed.
      const patch& first = patches.front();
      const auto pinned = range_at(all->pinned, first.address);
      require(pinned != all->pinned.end() && !overlaps(all->shared, pinned->first, pinned->second.size));
      check_inside(first, {pinned->first, pinned->second.size});
      write_changes(first, memory_at(first.address));
      patches = patches.subspan(1);
      continue;
    }
    auto& [start, range] = *found;
    const address_range whole{start, range.size};
    const auto others =
        std::ranges::find_if(patches, [&](const patch& each) { return !whole.holds(each.address); });
    const std::span<const patch> mine(patches.begin(), others);
    for (const patch& each : mine) range.agreed.apply(each, range.managed_in ? nullptr : memory_at(start));
    if (range.managed_in) patch_on_gpu(*range.managed_in, mine);
    patches = patches.subspan(mine.size());
  }
}

void send_mirror(bool in_host_function) {
  const locked<reporting> in_order;
  // A host function may not call CUDA on its own thread.
  if (in_host_function && locked<mirror>()->any_managed) {
    std::thread(or_end_session, send_changes).join();
  } else {
    send_changes();
  }
  // Second, since shared memory may tell the program that a download is done.
  send_downloads();
}

void forget_downloads(const context_tools& of) {
  std::erase_if(locked<mirror>()->downloads,
                [&](const queued_download& each) { return each.tools.get() == &of; });
}

void operation::pin(std::uint64_t address, std::uint64_t size) {
  require(size != 0 && host_addresses().holds(address, size) &&
          !overlaps(locked<mirror>()->pinned, address, size));
  remap(address, size, PROT_READ | PROT_WRITE);
  madvise(memory_at(address), size, MADV_HUGEPAGE);
  if (const int status = YOKE_REAL(cuMemHostRegister)(
          memory_at(address), size, CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP)) {
    remap(address, size, PROT_NONE);
    throw status_error(status);
  }
  locked<mirror>()->pinned[address] = {size};
  CUdeviceptr for_kernels = 0;
  if (YOKE_REAL(cuMemHostGetDevicePointer)(&for_kernels, memory_at(address), 0) != 0 ||
      for_kernels != address) {
    release_mirror(address);
    throw status_error(CUDA_ERROR_NOT_SUPPORTED);
  }
}

void operation::manage(std::uint64_t address, std::uint64_t size, int clear) {
  require(size != 0 && !host_addresses().holds(address));
  check_gpu_can_reach(address, size);
  const std::shared_ptr<context_tools> tools = current_tools();
  std::call_once(tools->kernel_loaded, [&] {
    CUmodule module = nullptr;
    YOKE_CALL(cuModuleLoadDataEx, &module, yoke_patch_kernel, 0, nullptr, nullptr);
    YOKE_CALL(cuModuleGetFunction, &tools->apply_patches, module, "yoke_apply_patches");
  });
  const locked<mirror> all;
  require(!overlaps(all->shared, address, size));
  const conveyor& own = tools->shared.ready();
  if (clear != 0) YOKE_CALL(cuMemsetD8Async, address, 0, size, own.stream);
  YOKE_CALL(cuStreamSynchronize, own.stream);
  all->shared.emplace(address, shared_range{size, twin(address, size), tools});
  all->any_managed = true;
}

void operation::release_mirror(std::uint64_t address) {
  std::uint64_t size = 0;
  {
    const locked<reporting> not_while_sending;
    const locked<mirror> all;
    if (const auto gone = all->pinned.extract(address)) size = gone.mapped().size;
    all->shared.erase(all->shared.lower_bound(address),
                      all->shared.upper_bound(address + (size == 0 ? 0 : size - 1)));
    std::erase_if(all->downloads,
                  [&](const queued_download& each) { return each.to.start - address < size; });
  }
  if (size == 0) return;
  YOKE_REAL(cuMemHostUnregister)(memory_at(address));
  remap(address, size, PROT_NONE);
}

void operation::write_mirror(std::uint64_t address, sent_bytes data) {
  require(is_pinned(address, data.size));
  receive({memory_at(address), data.size});
}

// A flag, unlike an event, can be read while another thread is inside the driver, waiting for a host
// function.
void operation::land_later(std::uint64_t download, std::uint64_t address, std::uint64_t size,
                           CUstream stream) {
  require(is_pinned(address, size));
  const std::shared_ptr<context_tools> tools = current_tools();
  std::uint32_t* flag = nullptr;
  if (tools->flags == nullptr)
    YOKE_CALL(cuMemHostAlloc, reinterpret_cast<void**>(&tools->flags), most_pending_downloads * sizeof *flag,
              0);
  {
    const locked<mirror> all;
    if (tools->free_flags.empty()) {
      require(tools->flags_used < most_pending_downloads, CUDA_ERROR_OUT_OF_MEMORY);
      tools->free_flags.push_back(tools->flags + tools->flags_used++);
    }
    flag = tools->free_flags.back();
    tools->free_flags.pop_back();
    *flag = 0;
    all->downloads.push_back({download, {address, size}, tools, flag});
  }
  YOKE_CALL(cuStreamWriteValue32, stream, reinterpret_cast<CUdeviceptr>(flag), 1, 0);
}

}  // namespace yoke::remote
