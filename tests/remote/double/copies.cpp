// Copies and fills. Each is a box of rows, so one function does each.
#include <cuda.h>

#include <algorithm>
#include <cstring>

#include "gpu.hpp"

namespace test_double {
namespace {

struct box {
  std::size_t width, height = 1, depth = 1;
};

struct rows {
  char* start;
  bool on_device;
  std::size_t pitch = 0, per_slice = 1;

  [[nodiscard]] char* at(std::size_t y, std::size_t z) const { return start + (z * per_slice + y) * pitch; }
  [[nodiscard]] bool pageable() const { return !on_device && !pinned(start); }
  [[nodiscard]] std::size_t span(box size) const {
    return at(size.height - 1, size.depth - 1) + size.width - start;
  }
  [[nodiscard]] bool holds(box size) const {
    if (size.height * size.depth > 1 && pitch < size.width) return false;
    return pageable() ? start != nullptr : reachable(as_address(start), span(size));
  }
  void use(box size, const std::function<void()>& work) const {
    on_device ? touch(as_address(start), span(size), work) : work();
  }
};

rows device(CUdeviceptr address) { return {as_pointer(address), true}; }
rows host(const void* start) { return {as_pointer(as_address(start)), false}; }
rows either(CUdeviceptr address) { return {as_pointer(address), reachable(address, 1)}; }

rows part(CUmemorytype type, const void* start, CUdeviceptr address, box corner, std::size_t pitch,
          std::size_t per_slice) {
  rows all = type == CU_MEMORYTYPE_HOST     ? host(start)
             : type == CU_MEMORYTYPE_DEVICE ? device(address)
                                            : either(address);
  all.pitch = pitch;
  all.per_slice = per_slice;
  all.start = all.at(corner.height, corner.depth) + corner.width;
  return all;
}

// As on a GPU, pageable memory is read before the call returns, and a copy to it is waited for.
CUresult copy(rows to, rows from, box size, CUstream stream) {
  TRY(ready());
  if (size.width * size.height * size.depth == 0) return CUDA_SUCCESS;
  if (!to.holds(size) || !from.holds(size)) return CUDA_ERROR_INVALID_VALUE;
  if (CUstreamCaptureStatus state{}; to.pageable() && cuStreamIsCapturing(stream, &state) == CUDA_SUCCESS &&
                                     state != CU_STREAM_CAPTURE_STATUS_NONE) {
    return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  }
  std::vector<char> staged;
  if (from.pageable()) staged.assign(from.start, from.start + from.span(size));
  to.on_device = !to.pageable();
  from.on_device = !from.pageable();
  TRY(enqueue(stream, [=, staged = std::move(staged)]() mutable {
    if (!staged.empty()) from.start = staged.data();
    const auto move_rows = [&] {
      for (std::size_t z = 0; z < size.depth; ++z) {
        for (std::size_t y = 0; y < size.height; ++y) std::memmove(to.at(y, z), from.at(y, z), size.width);
      }
    };
    to.use(size, [&] { from.use(size, move_rows); });
  }));
  return to.pageable() ? cuStreamSynchronize(stream) : CUDA_SUCCESS;
}

template <typename T>
CUresult set(CUdeviceptr address, std::size_t pitch, T value, std::size_t n, std::size_t height,
             CUstream stream) {
  TRY(ready());
  if (n * height == 0) return CUDA_SUCCESS;
  const rows to{as_pointer(address), true, pitch};
  if (address % sizeof(T) != 0 || !to.holds({n * sizeof(T), height})) return CUDA_ERROR_INVALID_VALUE;
  return enqueue(stream, [=] {
    to.use({n * sizeof(T), height}, [&] {
      for (std::size_t y = 0; y < height; ++y) std::fill_n(reinterpret_cast<T*>(to.at(y, 0)), n, value);
    });
  });
}

}  // namespace

extern "C" {

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, std::size_t size, CUstream stream) {
  return copy(device(to), host(from), {size}, stream);
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, std::size_t size, CUstream stream) {
  return copy(host(to), device(from), {size}, stream);
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, std::size_t size, CUstream stream) {
  return copy(device(to), device(from), {size}, stream);
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, std::size_t size, CUstream stream) {
  return copy(either(to), either(from), {size}, stream);
}

CUresult cuMemcpy3DAsync(const CUDA_MEMCPY3D* p, CUstream stream) {
  if (p->srcMemoryType == CU_MEMORYTYPE_ARRAY || p->dstMemoryType == CU_MEMORYTYPE_ARRAY) {
    return CUDA_ERROR_NOT_SUPPORTED;
  }
  const box to{p->dstXInBytes, p->dstY, p->dstZ};
  const box from{p->srcXInBytes, p->srcY, p->srcZ};
  return copy(part(p->dstMemoryType, p->dstHost, p->dstDevice, to, p->dstPitch, p->dstHeight),
              part(p->srcMemoryType, p->srcHost, p->srcDevice, from, p->srcPitch, p->srcHeight),
              {p->WidthInBytes, p->Height, p->Depth}, stream);
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, std::size_t n, CUstream stream) {
  return set(to, 0, value, n, 1, stream);
}

CUresult cuMemsetD16Async(CUdeviceptr to, unsigned short value, std::size_t n, CUstream stream) {
  return set(to, 0, value, n, 1, stream);
}

CUresult cuMemsetD32Async(CUdeviceptr to, unsigned value, std::size_t n, CUstream stream) {
  return set(to, 0, value, n, 1, stream);
}

CUresult cuMemsetD2D8Async(CUdeviceptr to, std::size_t pitch, unsigned char value, std::size_t width,
                           std::size_t height, CUstream stream) {
  return set(to, pitch, value, width, height, stream);
}

CUresult cuMemsetD2D16Async(CUdeviceptr to, std::size_t pitch, unsigned short value, std::size_t width,
                            std::size_t height, CUstream stream) {
  return set(to, pitch, value, width, height, stream);
}

CUresult cuMemsetD2D32Async(CUdeviceptr to, std::size_t pitch, unsigned value, std::size_t width,
                            std::size_t height, CUstream stream) {
  return set(to, pitch, value, width, height, stream);
}

CUresult cuStreamWriteValue32(CUstream stream, CUdeviceptr to, unsigned value, unsigned) {
  if (to % sizeof value != 0 || !reachable(to, sizeof value)) return CUDA_ERROR_INVALID_VALUE;
  return enqueue(stream, [=] {
    touch(to, sizeof value, [&] { std::atomic_ref(*reinterpret_cast<unsigned*>(to)) = value; });
  });
}

}  // extern "C"
}  // namespace test_double
