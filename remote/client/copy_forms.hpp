// The ways in which the two APIs describe a copy.
#pragma once

#include "client/convert.hpp"
#include "client/copy.hpp"

namespace yoke::remote {

template <class Pointer>
box_end linear(Pointer start, std::size_t pitch = 0) {
  return {.address = number_of(start), .pitch = pitch};
}

template <class Array>
box_end in_array(Array array, std::size_t x, std::size_t y = 0) {
  require(array != nullptr, CUDA_ERROR_INVALID_HANDLE);
  return {.array = number_of(array), .x = x, .y = y};
}

copy_order order_of(const box_copy& box, cudaMemcpyKind kind);
copy_order order_of(const CUDA_MEMCPY3D* given);
copy_order order_of(const cudaMemcpy3DParms* given);

copy_order to_symbol(const void* symbol, const void* from, std::size_t size, std::size_t offset,
                     cudaMemcpyKind kind);
copy_order from_symbol(void* to, const void* symbol, std::size_t size, std::size_t offset,
                       cudaMemcpyKind kind);

}  // namespace yoke::remote
