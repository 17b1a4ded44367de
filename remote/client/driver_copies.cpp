// The driver's copies and memsets.
#include "client/copy_forms.hpp"

namespace yoke::remote {
namespace {

constexpr side host = side::host;
constexpr side gpu = side::device;

side side_of(CUmemorytype type) {
  require(type >= CU_MEMORYTYPE_HOST && type <= CU_MEMORYTYPE_UNIFIED);
  return type == CU_MEMORYTYPE_UNIFIED ? side::unknown : type == CU_MEMORYTYPE_HOST ? host : gpu;
}

/// `at` has the offsets, the pitch and the rows.
box_end end_of(CUmemorytype type, const void* on_host, CUdeviceptr on_gpu, CUarray array, box_end at) {
  if (type == CU_MEMORYTYPE_ARRAY) return {in_array(array, 0).array, 0, at.x, at.y, at.z};
  const std::uint64_t start = type == CU_MEMORYTYPE_HOST ? number_of(on_host) : on_gpu;
  return {.address = start + (at.z * at.rows + at.y) * at.pitch + at.x, .pitch = at.pitch, .rows = at.rows};
}

copy_order order_of(const CUDA_MEMCPY2D* given) {
  require(given != nullptr);
  const CUDA_MEMCPY2D& p = *given;
  return {{end_of(p.dstMemoryType, p.dstHost, p.dstDevice, p.dstArray,
                  {0, 0, p.dstXInBytes, p.dstY, 0, p.dstPitch}),
           end_of(p.srcMemoryType, p.srcHost, p.srcDevice, p.srcArray,
                  {0, 0, p.srcXInBytes, p.srcY, 0, p.srcPitch}),
           {p.WidthInBytes, p.Height}},
          side_of(p.dstMemoryType),
          side_of(p.srcMemoryType)};
}

template <class T>
void set_rows(CUdeviceptr to, std::size_t pitch, T value, std::size_t width, std::size_t height,
              queueing when) {
  set(linear(to, pitch), {box_size{width, sizeof(T)}.bytes(), height}, value, sizeof(T), when);
}

}  // namespace

copy_order order_of(const CUDA_MEMCPY3D* given) {
  require(given != nullptr);
  const CUDA_MEMCPY3D& p = *given;
  return {{end_of(p.dstMemoryType, p.dstHost, p.dstDevice, p.dstArray,
                  {0, 0, p.dstXInBytes, p.dstY, p.dstZ, p.dstPitch, p.dstHeight}),
           end_of(p.srcMemoryType, p.srcHost, p.srcDevice, p.srcArray,
                  {0, 0, p.srcXInBytes, p.srcY, p.srcZ, p.srcPitch, p.srcHeight}),
           {p.WidthInBytes, p.Height, p.Depth}},
          side_of(p.dstMemoryType),
          side_of(p.srcMemoryType)};
}

void api::cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t size) {
  copy({{linear(to), linear(from), {size}}}, {});
}

void api::cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream in) {
  copy({{linear(to), linear(from), {size}}}, queued_in(in));
}

void api::cuMemcpyHtoD(CUdeviceptr to, const void* from, size_t size) {
  copy({{linear(to), linear(from), {size}}, gpu, host}, {});
}

void api::cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t size, CUstream in) {
  copy({{linear(to), linear(from), {size}}, gpu, host}, queued_in(in));
}

void api::cuMemcpyDtoH(void* to, CUdeviceptr from, size_t size) {
  copy({{linear(to), linear(from), {size}}, host, gpu}, {});
}

void api::cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t size, CUstream in) {
  copy({{linear(to), linear(from), {size}}, host, gpu}, queued_in(in));
}

void api::cuMemcpyDtoD(CUdeviceptr to, CUdeviceptr from, size_t size) {
  copy({{linear(to), linear(from), {size}}, gpu, gpu}, {});
}

void api::cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream in) {
  copy({{linear(to), linear(from), {size}}, gpu, gpu}, queued_in(in));
}

void api::cuMemcpyHtoA(CUarray to, size_t x, const void* from, size_t size) {
  copy({{in_array(to, x), linear(from), {size}}, gpu, host}, {});
}

void api::cuMemcpyHtoAAsync(CUarray to, size_t x, const void* from, size_t size, CUstream in) {
  copy({{in_array(to, x), linear(from), {size}}, gpu, host}, queued_in(in));
}

void api::cuMemcpyAtoH(void* to, CUarray from, size_t x, size_t size) {
  copy({{linear(to), in_array(from, x), {size}}, host, gpu}, {});
}

void api::cuMemcpyAtoHAsync(void* to, CUarray from, size_t x, size_t size, CUstream in) {
  copy({{linear(to), in_array(from, x), {size}}, host, gpu}, queued_in(in));
}

void api::cuMemcpyDtoA(CUarray to, size_t x, CUdeviceptr from, size_t size) {
  copy({{in_array(to, x), linear(from), {size}}, gpu, gpu}, {});
}

void api::cuMemcpyAtoD(CUdeviceptr to, CUarray from, size_t x, size_t size) {
  copy({{linear(to), in_array(from, x), {size}}, gpu, gpu}, {});
}

void api::cuMemcpyAtoA(CUarray to, size_t to_x, CUarray from, size_t from_x, size_t size) {
  copy({{in_array(to, to_x), in_array(from, from_x), {size}}, gpu, gpu}, {});
}

void api::cuMemcpy2D(const CUDA_MEMCPY2D* given) { copy(order_of(given), {}); }

void api::cuMemcpy2DAsync(const CUDA_MEMCPY2D* given, CUstream in) { copy(order_of(given), queued_in(in)); }

void api::cuMemcpy3D(const CUDA_MEMCPY3D* given) { copy(order_of(given), {}); }

void api::cuMemcpy3DAsync(const CUDA_MEMCPY3D* given, CUstream in) { copy(order_of(given), queued_in(in)); }

// The attributes are hints, and promises about the sources that copies in order do not need.
void api::cuMemcpyBatchAsync(CUdeviceptr* to, CUdeviceptr* from, size_t* sizes, size_t count,
                             CUmemcpyAttributes*, size_t*, size_t, CUstream in) {
  require(to != nullptr && from != nullptr && sizes != nullptr);
  for (std::size_t i = 0; i < count; ++i) api::cuMemcpyAsync(to[i], from[i], sizes[i], in);
}

void api::cuMemsetD2D8(CUdeviceptr to, size_t pitch, unsigned char value, size_t width, size_t height) {
  set_rows(to, pitch, value, width, height, {});
}

void api::cuMemsetD2D16(CUdeviceptr to, size_t pitch, unsigned short value, size_t width, size_t height) {
  set_rows(to, pitch, value, width, height, {});
}

void api::cuMemsetD2D32(CUdeviceptr to, size_t pitch, unsigned value, size_t width, size_t height) {
  set_rows(to, pitch, value, width, height, {});
}

void api::cuMemsetD2D8Async(CUdeviceptr to, size_t pitch, unsigned char value, size_t width, size_t height,
                            CUstream in) {
  set_rows(to, pitch, value, width, height, queued_in(in));
}

void api::cuMemsetD2D16Async(CUdeviceptr to, size_t pitch, unsigned short value, size_t width, size_t height,
                             CUstream in) {
  set_rows(to, pitch, value, width, height, queued_in(in));
}

void api::cuMemsetD2D32Async(CUdeviceptr to, size_t pitch, unsigned value, size_t width, size_t height,
                             CUstream in) {
  set_rows(to, pitch, value, width, height, queued_in(in));
}

}  // namespace yoke::remote
