// The matrix product behind the doubles of cuBLAS, cuBLASLt and cuDNN.
#pragma once

#include "../libraries/elements.hpp"
#include "gpu.hpp"

namespace test_double {

/// The GPU faults if it cannot reach the array.
inline values read_device(cudaDataType type, const void* from, std::size_t n) {
  values result(n);
  touch(as_address(from), n * width(type), [&] { result = load(type, from, n); });
  return result;
}

inline void write_device(cudaDataType type, const values& contents, void* to) {
  touch(as_address(to), contents.size() * width(type), [&] { store(type, contents, to); });
}

/// One on the host is read by the call, and one on the device when its turn comes in the stream.
class scalar {
 public:
  scalar(cudaDataType type, const void* address, bool on_device)
      : type_(type),
        device_(on_device ? address : nullptr),
        host_(on_device ? 0 : load(type, address, 1)[0]) {}
  value operator()() const { return device_ != nullptr ? read_device(type_, device_, 1)[0] : host_; }

 private:
  cudaDataType type_;
  const void* device_;
  value host_;
};

/// C = alpha A B + beta C, for packed matrices by columns. Each row's bias is added, and then ReLU applied.
struct matrix_product {
  int m, n, k;
  cudaDataType in, out;
  scalar alpha, beta;
  const void *a, *b;
  void* c;
  const void* bias = nullptr;
  bool relu = false;

  void operator()() const {
    const values ab = product(m, n, k, read_device(in, a, m * k), read_device(in, b, k * n));
    values result = combined(alpha(), ab, beta(), read_device(out, c, m * n));
    const values shifts = bias != nullptr ? read_device(out, bias, m) : values(m);
    for (int i = 0; i < m * n; ++i) {
      result[i] += shifts[i % m];
      if (relu && result[i].real() < 0) result[i] = 0;
    }
    write_device(out, result, c);
  }
};

}  // namespace test_double
