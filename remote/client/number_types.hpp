// The sizes of the numbers that the maths libraries' type codes name. The codes are in library_types.h,
// cublas_api.h and cudnn_graph.h, any of which but the first a build may lack.
#pragma once

#include <library_types.h>

#include <cstddef>
#include <cstdint>

namespace yoke::remote {

struct number_type {
  std::uint8_t part = 0;  ///< Bytes in a real number, or in each part of a complex one.
  bool complex = false;

  [[nodiscard]] std::size_t bytes() const { return complex ? 2 * part : part; }
};

/// Of a `cudaDataType`.
constexpr number_type data_type(int code) {
  switch (code) {
    case CUDA_R_64F:
    case CUDA_R_64I:
    case CUDA_R_64U:
    case CUDA_C_64F:
    case CUDA_C_64I:
    case CUDA_C_64U:
      return {8, code == CUDA_C_64F || code == CUDA_C_64I || code == CUDA_C_64U};
    case CUDA_R_32F:
    case CUDA_R_32I:
    case CUDA_R_32U:
      return {4, false};
    case CUDA_C_32F:
    case CUDA_C_32I:
    case CUDA_C_32U:
      return {4, true};
    case CUDA_R_16F:
    case CUDA_R_16BF:
    case CUDA_R_16I:
    case CUDA_R_16U:
      return {2, false};
    case CUDA_C_16F:
    case CUDA_C_16BF:
    case CUDA_C_16I:
    case CUDA_C_16U:
      return {2, true};
    default:
      return {1, code == CUDA_C_8I || code == CUDA_C_8U};
  }
}

/// Of the real numbers of a `cublasComputeType_t`. Older programs give a `cudaDataType` in its place.
constexpr number_type compute_type(int code) {
  constexpr int half = 64, pedantic_half = 65, twice = 70, pedantic_twice = 71, emulated_twice = 79;
  if (code < half) return data_type(code);
  if (code <= pedantic_half) return {2};
  return code == twice || code == pedantic_twice || code == emulated_twice ? number_type{8} : number_type{4};
}

/// Of a `cudnnDataType_t`.
constexpr number_type tensor_type(int code) {
  constexpr std::uint8_t parts[] = {4, 8, 2, 1, 4, 1, 1, 1, 1, 2, 8, 1, 1, 1, 4, 1, 1, 1, 1, 4, 4, 8};
  constexpr unsigned first_complex = 20;
  const auto place = static_cast<unsigned>(code);
  return place < sizeof parts ? number_type{parts[place], place >= first_complex} : number_type{1};
}

}  // namespace yoke::remote
