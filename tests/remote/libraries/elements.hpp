// Arithmetic on arrays of CUDA's element types, for the cases and for the double.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <library_types.h>

#include <complex>
#include <cstdint>
#include <vector>

/// Every element type is held as this on the host.
using value = std::complex<double>;
using values = std::vector<value>;

/// Calls `use` with a T of that element type.
template <typename Use>
auto with_element(cudaDataType type, Use use) {
  switch (type) {
    case CUDA_R_16F:
      return use(__half());
    case CUDA_R_16BF:
      return use(__nv_bfloat16());
    case CUDA_R_32F:  // NOLINT(bugprone-branch-clone): the types differ
    case CUDA_C_32F:
      return use(float());
    case CUDA_R_8I:
      return use(std::int8_t());
    case CUDA_R_32I:
      return use(int());
    case CUDA_R_64I:
      return use(std::int64_t());
    default:
      return use(double());
  }
}

inline bool is_complex(cudaDataType type) { return type == CUDA_C_32F || type == CUDA_C_64F; }

inline std::size_t width(cudaDataType type) {
  return with_element(type, [](auto element) { return sizeof element; }) * (is_complex(type) ? 2 : 1);
}

inline void store(cudaDataType type, const values& contents, void* to) {
  with_element(type, [&]<typename T>(T) {
    auto* next = static_cast<T*>(to);
    for (const value& each : contents) {
      *next++ = static_cast<T>(each.real());
      if (is_complex(type)) *next++ = static_cast<T>(each.imag());
    }
  });
}

inline values load(cudaDataType type, const void* from, std::size_t n) {
  values result(n);
  with_element(type, [&]<typename T>(T) {
    const auto* next = static_cast<const T*>(from);
    for (value& each : result) {
      each.real(static_cast<double>(*next++));
      if (is_complex(type)) each.imag(static_cast<double>(*next++));
    }
  });
  return result;
}

inline values combined(value alpha, const values& x, value beta, values y) {
  for (std::size_t i = 0; i < y.size(); ++i) y[i] = alpha * x[i] + beta * y[i];
  return y;
}

/// For each of a batch of matrices by columns, A (m by k) times B (k by n).
inline values product(int m, int n, int k, const values& a, const values& b) {
  const int batch = static_cast<int>(a.size()) / (m * k);
  values c(static_cast<std::size_t>(batch * m * n));
  for (int column = 0; column < batch * n; ++column) {
    for (int i = 0; i < m; ++i) {
      for (int l = 0; l < k; ++l) c[column * m + i] += a[(column / n * k + l) * m + i] * b[column * k + l];
    }
  }
  return c;
}
