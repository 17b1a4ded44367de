// The runtime's copies and memsets.
#include <algorithm>

#include "client/copy_forms.hpp"

namespace yoke::remote {
namespace {

struct array_shape {
  explicit array_shape(cudaArray_const_t array) {
    cudaChannelFormatDesc format{};
    unsigned flags = 0;
    api::cudaArrayGetInfo(&format, &extent, &flags, const_cast<cudaArray_t>(array));
    element = (format.x + format.y + format.z + format.w) / 8;
  }

  cudaExtent extent{};
  std::size_t element = 0;
};

box_end end_of(cudaArray_t array, const cudaPos& at, const cudaPitchedPtr& memory) {
  require((array == nullptr) != (memory.ptr == nullptr));
  if (array != nullptr) return {number_of(array), 0, at.x * array_shape(array).element, at.y, at.z};
  return {.address = number_of(memory.ptr) + (at.z * memory.ysize + at.y) * memory.pitch + at.x,
          .pitch = memory.pitch,
          .rows = memory.ysize};
}

/// For a copy within a server or between two.
template <class Parameters>
box_copy box_of(const Parameters* given) {
  require(given != nullptr);
  cudaArray_t array = given->srcArray != nullptr ? given->srcArray : given->dstArray;
  const std::size_t element = array == nullptr ? 1 : array_shape(array).element;
  return {end_of(given->dstArray, given->dstPos, given->dstPtr),
          end_of(given->srcArray, given->srcPos, given->srcPtr),
          {given->extent.width * element, given->extent.height, given->extent.depth}};
}

box_end in_symbol(const void* symbol, std::size_t offset, std::size_t size) {
  void* start = nullptr;
  std::size_t whole = 0;
  api::cudaGetSymbolAddress(&start, symbol);
  api::cudaGetSymbolSize(&whole, symbol);
  require(offset <= whole && size <= whole - offset);
  return linear(number_of(start) + offset);
}

/// `size` bytes that run on from row to row of an array: the rest of a row, whole rows, and the start of one.
template <class F>
void for_each_run(cudaArray_const_t array, std::size_t x, std::size_t y, std::size_t size, F copy_rows) {
  const array_shape shape(array);
  const std::size_t row = shape.extent.width * shape.element;
  require(x < row);
  for (std::size_t done = 0; done < size; x = 0) {
    const std::size_t width = std::min(row - x, size - done);
    const std::size_t rows = width == row ? (size - done) / row : 1;
    copy_rows(in_array(array, x, y), done, box_size{width, rows});
    done += width * rows;
    y += rows;
  }
}

void set_layers(const cudaPitchedPtr& to, int value, const cudaExtent& extent, queueing when) {
  const bool adjoining = extent.height == to.ysize;
  for (std::size_t z = 0; z < (adjoining ? 1 : extent.depth); ++z) {
    set(linear(number_of(to.ptr) + z * to.ysize * to.pitch, to.pitch),
        {extent.width, extent.height * (adjoining ? extent.depth : 1)}, value & 0xff, 1, when);
  }
}

}  // namespace

copy_order order_of(const box_copy& box, cudaMemcpyKind kind) {
  require(static_cast<unsigned>(kind) <= cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection);
  if (kind == cudaMemcpyDefault) return {box};
  return {box, (kind & 1) != 0 ? side::device : side::host, (kind & 2) != 0 ? side::device : side::host};
}

copy_order order_of(const cudaMemcpy3DParms* given) {
  const box_copy box = box_of(given);
  return order_of(box, given->kind);
}

copy_order to_symbol(const void* symbol, const void* from, std::size_t size, std::size_t offset,
                     cudaMemcpyKind kind) {
  copy_order order = order_of({in_symbol(symbol, offset, size), linear(from), {size}}, kind);
  require(order.to_side != side::host, cudaErrorInvalidMemcpyDirection);
  order.to_side = side::device;
  return order;
}

copy_order from_symbol(void* to, const void* symbol, std::size_t size, std::size_t offset,
                       cudaMemcpyKind kind) {
  copy_order order = order_of({linear(to), in_symbol(symbol, offset, size), {size}}, kind);
  require(order.from_side != side::host, cudaErrorInvalidMemcpyDirection);
  order.from_side = side::device;
  return order;
}

void api::cudaMemcpy(void* to, const void* from, size_t size, cudaMemcpyKind kind) {
  copy(order_of({linear(to), linear(from), {size}}, kind), {});
}

void api::cudaMemcpyAsync(void* to, const void* from, size_t size, cudaMemcpyKind kind, cudaStream_t in) {
  copy(order_of({linear(to), linear(from), {size}}, kind), queued_in(in));
}

void api::cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                       size_t height, cudaMemcpyKind kind) {
  copy(order_of({linear(to, to_pitch), linear(from, from_pitch), {width, height}}, kind), {});
}

void api::cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                            size_t height, cudaMemcpyKind kind, cudaStream_t in) {
  copy(order_of({linear(to, to_pitch), linear(from, from_pitch), {width, height}}, kind), queued_in(in));
}

void api::cudaMemcpy2DToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch,
                              size_t width, size_t height, cudaMemcpyKind kind) {
  copy(order_of({in_array(to, x, y), linear(from, pitch), {width, height}}, kind), {});
}

void api::cudaMemcpy2DToArrayAsync(cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch,
                                   size_t width, size_t height, cudaMemcpyKind kind, cudaStream_t in) {
  copy(order_of({in_array(to, x, y), linear(from, pitch), {width, height}}, kind), queued_in(in));
}

void api::cudaMemcpy2DFromArray(void* to, size_t pitch, cudaArray_const_t from, size_t x, size_t y,
                                size_t width, size_t height, cudaMemcpyKind kind) {
  copy(order_of({linear(to, pitch), in_array(from, x, y), {width, height}}, kind), {});
}

void api::cudaMemcpy2DFromArrayAsync(void* to, size_t pitch, cudaArray_const_t from, size_t x, size_t y,
                                     size_t width, size_t height, cudaMemcpyKind kind, cudaStream_t in) {
  copy(order_of({linear(to, pitch), in_array(from, x, y), {width, height}}, kind), queued_in(in));
}

void api::cudaMemcpy2DArrayToArray(cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from,
                                   size_t from_x, size_t from_y, size_t width, size_t height,
                                   cudaMemcpyKind kind) {
  copy(order_of({in_array(to, to_x, to_y), in_array(from, from_x, from_y), {width, height}}, kind), {});
}

void api::cudaMemcpyToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t size,
                            cudaMemcpyKind kind) {
  for_each_run(to, x, y, size, [&](const box_end& at, std::size_t done, const box_size& rows) {
    copy(order_of({at, linear(number_of(from) + done, rows.width), rows}, kind), {});
  });
}

void api::cudaMemcpyFromArray(void* to, cudaArray_const_t from, size_t x, size_t y, size_t size,
                              cudaMemcpyKind kind) {
  for_each_run(from, x, y, size, [&](const box_end& at, std::size_t done, const box_size& rows) {
    copy(order_of({linear(number_of(to) + done, rows.width), at, rows}, kind), {});
  });
}

void api::cudaMemcpy3D(const cudaMemcpy3DParms* given) { copy(order_of(given), {}); }

void api::cudaMemcpy3DAsync(const cudaMemcpy3DParms* given, cudaStream_t in) {
  copy(order_of(given), queued_in(in));
}

void api::cudaMemcpy3DPeer(const cudaMemcpy3DPeerParms* given) {
  copy(order_of(box_of(given), cudaMemcpyDeviceToDevice), {});
}

void api::cudaMemcpy3DPeerAsync(const cudaMemcpy3DPeerParms* given, cudaStream_t in) {
  copy(order_of(box_of(given), cudaMemcpyDeviceToDevice), queued_in(in));
}

void api::cudaMemcpyToSymbol(const void* symbol, const void* from, size_t size, size_t offset,
                             cudaMemcpyKind kind) {
  copy(to_symbol(symbol, from, size, offset, kind), {});
}

void api::cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t size, size_t offset,
                                  cudaMemcpyKind kind, cudaStream_t in) {
  copy(to_symbol(symbol, from, size, offset, kind), queued_in(in));
}

void api::cudaMemcpyFromSymbol(void* to, const void* symbol, size_t size, size_t offset,
                               cudaMemcpyKind kind) {
  copy(from_symbol(to, symbol, size, offset, kind), {});
}

void api::cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t size, size_t offset,
                                    cudaMemcpyKind kind, cudaStream_t in) {
  copy(from_symbol(to, symbol, size, offset, kind), queued_in(in));
}

void api::cudaMemset3D(cudaPitchedPtr to, int value, cudaExtent extent) { set_layers(to, value, extent, {}); }

void api::cudaMemset3DAsync(cudaPitchedPtr to, int value, cudaExtent extent, cudaStream_t in) {
  set_layers(to, value, extent, queued_in(in));
}

cudaChannelFormatDesc api::cudaCreateChannelDesc(int x, int y, int z, int w, cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

}  // namespace yoke::remote
