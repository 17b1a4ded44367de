#include "worker/copies.hpp"

#include <algorithm>
#include <atomic>

#include "api/lasting.hpp"
#include "worker/contexts.hpp"
#include "worker/cuda.hpp"
#include "worker/handles.hpp"
#include "worker/memory.hpp"
#include "worker/session.hpp"

namespace yoke::remote {
namespace {

struct driver_end {
  CUmemorytype type;
  void* host;
  CUdeviceptr address;
  CUarray array;
  std::size_t x, y, z, pitch, rows;
};

driver_end checked(const box_end& end, const box_size& size) {
  if (end.array != 0) {
    auto* const array = std::bit_cast<CUarray>(real_handle(handle_kind::array, end.array));
    return {CU_MEMORYTYPE_ARRAY, nullptr, 0, array, end.x, end.y, end.z, 0, 0};
  }
  require((size.height == 1 || end.pitch >= size.width) && (size.depth == 1 || end.rows >= size.height));
  check_gpu_can_reach(end.address, size.reach(end));
  return {
      CU_MEMORYTYPE_UNIFIED,          nullptr, end.address, nullptr, 0, 0, 0, std::max(end.pitch, size.width),
      std::max(end.rows, size.height)};
}

driver_end packed(std::vector<std::byte>& bytes, const box_size& size) {
  return {CU_MEMORYTYPE_HOST, bytes.data(), 0, nullptr, 0, 0, 0, size.width, size.height};
}

CUDA_MEMCPY3D between(const driver_end& to, const driver_end& from, const box_size& size) {
  return {from.x,     from.y,     from.z,      0,          from.type, from.host, from.address,
          from.array, nullptr,    from.pitch,  from.rows,  to.x,      to.y,      to.z,
          0,          to.type,    to.host,     to.address, to.array,  nullptr,   to.pitch,
          to.rows,    size.width, size.height, size.depth};
}

/// Waits until a copy queued on `stream` could start. That is more than waiting for the stream, if it follows
/// the legacy one.
void reach(CUstream stream) {
  CUevent marker = nullptr;
  YOKE_CALL(cuEventCreate, &marker, CU_EVENT_DISABLE_TIMING);
  const int status = status_of([&] {
    YOKE_CALL(cuEventRecord, marker, stream);
    YOKE_CALL(cuEventSynchronize, marker);
  });
  YOKE_REAL(cuEventDestroy)(marker);
  check(status);
}

/// Moves each stripe between the link and the GPU through its lane's pinned buffer. The link's part is always
/// done, so that it stays in step; the GPU's first failure is kept.
class striped_copy {
 public:
  striped_copy(direction way, std::uint64_t address) : way_(way), address_(address) {}

  void operator()(const stripe& part) {
    const bool up = way_ == direction::receiving;
    conveyor& lane = (up ? tools_->up : tools_->down).at(part.lane);
    std::vector<std::byte> spare;
    if (!on_gpu([&] { lane.ready(); })) spare.resize(part.size);
    const std::span<std::byte> bytes(spare.empty() ? lane.buffer : spare.data(), part.size);
    if (up) part.through.read(bytes);
    on_gpu([&] {
      up ? YOKE_CALL(cuMemcpyHtoDAsync, address_ + part.offset, bytes.data(), part.size, lane.stream)
         : YOKE_CALL(cuMemcpyDtoHAsync, bytes.data(), address_ + part.offset, part.size, lane.stream);
      YOKE_CALL(cuStreamSynchronize, lane.stream);
    });
    if (!up) part.through.write_copy(bytes);
  }

  [[nodiscard]] int status() const { return status_; }

 private:
  template <class F>
  bool on_gpu(F&& step) {
    const int status = status_ != 0 ? status_.load() : status_of([&] {
      const context_scope scope(*tools_);
      step();
    });
    if (status != 0) status_ = status;
    return status == 0;
  }

  direction way_;
  std::uint64_t address_;
  std::shared_ptr<context_tools> tools_ = current_tools();
  std::atomic<int> status_{0};
};

bool is_striped(const box_end& end, const box_size& size) {
  return size.contiguous(end) && size.bytes() >= least_striped_bytes;
}

}  // namespace

CUDA_MEMCPY3D checked_copy(const box_copy& box) {
  return between(checked(box.to, box.size), checked(box.from, box.size), box.size);
}

void operation::upload(box_end to, box_size size, sent_bytes data, CUstream stream, int blocking) {
  require(data.size == size.bytes());
  const driver_end target = checked(to, size);
  if (is_striped(to, size)) {
    reach(stream);
    striped_copy stripes(direction::receiving, to.address);
    receive_stripes(std::ref(stripes));
    return check(stripes.status());
  }
  // The driver is done with pageable memory when it returns.
  std::vector<std::byte> bytes = receive_at_most(most_packed_bytes);
  const CUDA_MEMCPY3D box = between(target, packed(bytes, size), size);
  size.contiguous(to) ? YOKE_CALL(cuMemcpyHtoDAsync, to.address, bytes.data(), bytes.size(), stream)
                      : YOKE_CALL(cuMemcpy3DAsync, &box, stream);
  if (blocking != 0) YOKE_CALL(cuStreamSynchronize, stream);
}

void operation::upload_kept(std::uint64_t address, std::uint32_t place, sent_bytes data, CUstream stream,
                            int blocking) {
  using kept_uploads = std::array<std::shared_ptr<const std::vector<std::byte>>, most_kept_uploads>;
  require(place < most_kept_uploads);
  if (data.size != 0) {
    auto fresh = std::make_shared<std::vector<std::byte>>(receive_at_most(least_striped_bytes));
    locked<kept_uploads>()->at(place) = std::move(fresh);
  }
  const auto bytes = locked<kept_uploads>()->at(place);
  require(bytes != nullptr);
  check_gpu_can_reach(address, bytes->size());
  YOKE_CALL(cuMemcpyHtoDAsync, address, bytes->data(), bytes->size(), stream);
  if (blocking != 0) YOKE_CALL(cuStreamSynchronize, stream);
}

// Earlier results go first, so that none of them lands on this one.
void operation::download(fetched_bytes data, box_end from, box_size size, CUstream stream) {
  require(data.size == size.bytes());
  const driver_end source = checked(from, size);
  if (is_striped(from, size)) {
    reach(stream);
    report_results();
    striped_copy stripes(direction::sending, from.address);
    deliver_stripes(data.size, std::ref(stripes));
    return check(stripes.status());
  }
  require(data.size <= most_packed_bytes);
  std::vector<std::byte> bytes(data.size);
  const CUDA_MEMCPY3D box = between(packed(bytes, size), source, size);
  size.contiguous(from) ? YOKE_CALL(cuMemcpyDtoHAsync, bytes.data(), from.address, bytes.size(), stream)
                        : YOKE_CALL(cuMemcpy3DAsync, &box, stream);
  YOKE_CALL(cuStreamSynchronize, stream);
  report_results();
  deliver(bytes);
}

void operation::copy(box_copy box, CUstream stream) {
  const CUDA_MEMCPY3D whole = checked_copy(box);
  box.size.contiguous(box.to) && box.size.contiguous(box.from)
      ? YOKE_CALL(cuMemcpyAsync, box.to.address, box.from.address, box.size.bytes(), stream)
      : YOKE_CALL(cuMemcpy3DAsync, &whole, stream);
}

void operation::set(box_end to, box_size size, unsigned value, unsigned element, CUstream stream) {
  require(to.array == 0 && size.depth == 1 && (element == 1 || element == 2 || element == 4));
  checked(to, size);
  const std::size_t count = size.width / element;
  const auto byte = static_cast<unsigned char>(value);
  const auto half = static_cast<unsigned short>(value);
  if (size.height == 1) {
    if (element == 1) YOKE_CALL(cuMemsetD8Async, to.address, byte, count, stream);
    if (element == 2) YOKE_CALL(cuMemsetD16Async, to.address, half, count, stream);
    if (element == 4) YOKE_CALL(cuMemsetD32Async, to.address, value, count, stream);
  } else {
    if (element == 1) YOKE_CALL(cuMemsetD2D8Async, to.address, to.pitch, byte, count, size.height, stream);
    if (element == 2) YOKE_CALL(cuMemsetD2D16Async, to.address, to.pitch, half, count, size.height, stream);
    if (element == 4) YOKE_CALL(cuMemsetD2D32Async, to.address, to.pitch, value, count, size.height, stream);
  }
}

}  // namespace yoke::remote
