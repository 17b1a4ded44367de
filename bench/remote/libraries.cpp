// Usage: yoke-bench-remote-libraries ROW. Queues 1,000 calls of cuBLAS or cuFFT and waits once. It checks the
// result, and prints "name value" lines as work.cu does.
#include <cublas_v2.h>
#include <cuda_bf16.h>
#include <cufft.h>

#include <chrono>
#include <complex>
#include <cstdio>
#include <cstdlib>
#include <numbers>
#include <random>
#include <string_view>
#include <vector>

namespace {

void require(bool holds, const char* problem) {
  if (holds) return;
  std::fprintf(stderr, "%s\n", problem);
  std::exit(1);
}

void check(int status) { require(status == 0, "a call failed"); }

/// A GPU draws less power on zeros, and so runs faster.
template <typename T>
std::vector<T> random_values(std::size_t n, unsigned seed) {
  std::minstd_rand random(seed);
  std::vector<T> result(n);
  for (T& each : result) each = static_cast<T>(static_cast<float>(random()) * 0x1p-30F - 1);
  return result;
}

template <typename T>
T* on_device(const std::vector<T>& from) {
  void* data = nullptr;
  check(cudaMalloc(&data, from.size() * sizeof(T)));
  check(cudaMemcpy(data, from.data(), from.size() * sizeof(T), cudaMemcpyHostToDevice));
  return static_cast<T*>(data);
}

/// Times `call`, which fills the n elements that it is given, and returns what the timed calls left there.
template <typename T>
std::vector<T> time_calls(std::size_t n, const auto& call) {
  constexpr int repeats = 1000;
  std::vector<T> result(n);
  T* data = on_device(result);
  for (int i = 0; i < 50; ++i) check(call(data));
  check(cudaMemset(data, 0, n * sizeof(T)));
  check(cudaDeviceSynchronize());
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < repeats; ++i) check(call(data));
  check(cudaDeviceSynchronize());
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  check(cudaMemcpy(result.data(), data, n * sizeof(T), cudaMemcpyDeviceToHost));
  std::printf("seconds %g\nrepeats %d\n", taken.count() / repeats, repeats);
  return result;
}

template <typename T>
void matrix_products(cudaDataType type, double tolerance) {
  constexpr int n = 4096;
  const auto a = random_values<T>(n * n, 1), b = random_values<T>(n * n, 2);
  const T *left = on_device(a), *right = on_device(b);
  const float one = 1, zero = 0;
  cublasHandle_t handle = nullptr;
  check(cublasCreate(&handle));
  const auto c = time_calls<T>(n * n, [&](T* out) {
    return cublasGemmEx(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, left, type, n, right, type, n, &zero,
                        out, type, n, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
  });
  for (int i = 0; i < n * n; i += 65'537) {
    double sum = 0;
    for (int k = 0; k < n; ++k)
      sum += static_cast<double>(a[k * n + i % n]) * static_cast<double>(b[i / n * n + k]);
    require(std::abs(static_cast<double>(c[i]) - sum) <= tolerance, "wrong result");
  }
}

void transforms() {
  constexpr int n = 1 << 24;
  const auto pairs = random_values<float>(2 * n, 1);
  auto* in = reinterpret_cast<cufftComplex*>(on_device(pairs));
  cufftHandle plan = 0;
  check(cufftPlan1d(&plan, n, CUFFT_C2C, 1));
  const auto spectrum = time_calls<cufftComplex>(
      n, [&](cufftComplex* out) { return cufftExecC2C(plan, in, out, CUFFT_FORWARD); });
  for (const int frequency : {1, 12'345'678}) {
    const auto turn = std::polar(1.0, -2 * std::numbers::pi * frequency / n);
    std::complex<double> sum = 0;
    for (int i = n - 1; i >= 0; --i) sum = sum * turn + std::complex<double>(pairs[2 * i], pairs[2 * i + 1]);
    const std::complex<double> found(spectrum[frequency].x, spectrum[frequency].y);
    require(std::abs(found - sum) <= 0.1, "wrong result");
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view row = argc == 2 ? argv[1] : "";
  // The products' elements are about 20, and the spectrum's about 3,000.
  if (row == "product_bf16") {
    matrix_products<__nv_bfloat16>(CUDA_R_16BF, 0.3);
  } else if (row == "product_float") {
    matrix_products<float>(CUDA_R_32F, 0.002);
  } else {
    require(row == "fft", "Usage: yoke-bench-remote-libraries product_bf16|product_float|fft");
    transforms();
  }
}
