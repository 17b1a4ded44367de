// cuBLAS's copies, which are CUDA's own, and its stream.
#include "client/copy_forms.hpp"
#include "client/entry.hpp"
#include "client/library_objects.hpp"
#include "cublas_calls.hpp"

namespace yoke::remote {
namespace {

void copy_matrix(std::int64_t rows, std::int64_t columns, std::int64_t element, const void* from,
                 std::int64_t from_rows, void* to, std::int64_t to_rows, queueing when) {
  require(rows >= 0 && columns >= 0 && element > 0 && from_rows > 0 && to_rows > 0);
  const box_size size{static_cast<std::uint64_t>(rows * element), static_cast<std::uint64_t>(columns)};
  const box_copy box{linear(to, to_rows * element), linear(from, from_rows * element), size};
  const bool packed = from_rows == rows && to_rows == rows;
  copy(order_of(packed ? box_copy{box.to, box.from, {size.bytes()}} : box, cudaMemcpyDefault), when);
}

}  // namespace

void api::cublasGetStream_v2(cublasHandle_t handle, cudaStream_t* stream) {
  result(stream) = stream_of(handle);
}

// Each has forms for both directions, for 32 and 64 bits, and with a stream.
#define YOKE_COPIES(way, bits, number)                                                                   \
  void api::cublas##way##Vector##bits(number n, number size, const void* x, number x_step, void* y,      \
                                      number y_step) {                                                   \
    copy_matrix(1, n, size, x, x_step, y, y_step, {});                                                   \
  }                                                                                                      \
  void api::cublas##way##VectorAsync##bits(number n, number size, const void* x, number x_step, void* y, \
                                           number y_step, cudaStream_t stream) {                         \
    copy_matrix(1, n, size, x, x_step, y, y_step, queued_in(stream));                                    \
  }                                                                                                      \
  void api::cublas##way##Matrix##bits(number rows, number columns, number size, const void* a,           \
                                      number a_rows, void* b, number b_rows) {                           \
    copy_matrix(rows, columns, size, a, a_rows, b, b_rows, {});                                          \
  }                                                                                                      \
  void api::cublas##way##MatrixAsync##bits(number rows, number columns, number size, const void* a,      \
                                           number a_rows, void* b, number b_rows, cudaStream_t stream) { \
    copy_matrix(rows, columns, size, a, a_rows, b, b_rows, queued_in(stream));                           \
  }

YOKE_COPIES(Set, , int)
YOKE_COPIES(Get, , int)
YOKE_COPIES(Set, _64, std::int64_t)
YOKE_COPIES(Get, _64, std::int64_t)

}  // namespace yoke::remote
