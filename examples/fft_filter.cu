// A low-pass filter: Yoke makes a noisy signal and masks its spectrum, cuFFT transforms it in between, and
// the data never leaves the GPU.
//
//   fft_filter [SAMPLES]
#include <cufft.h>

#include <cmath>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <yoke/yoke.hpp>

#include "arguments.hpp"

namespace {

constexpr std::size_t kept_frequencies = 16;

void check(cufftResult status) {
  if (status != CUFFT_SUCCESS) throw std::runtime_error("cuFFT failed with code " + std::to_string(status));
}

class fft_plan {
 public:
  fft_plan(std::size_t n, cufftType type, cudaStream_t stream) {
    check(cufftPlan1d(&handle_, static_cast<int>(n), type, 1));
    check(cufftSetStream(handle_, stream));
  }
  fft_plan(const fft_plan&) = delete;
  fft_plan& operator=(const fft_plan&) = delete;
  ~fft_plan() { cufftDestroy(handle_); }

  [[nodiscard]] cufftHandle handle() const { return handle_; }

 private:
  cufftHandle handle_ = 0;
};

YOKE_HOST_DEVICE float clean_signal(std::size_t i, std::size_t n) {
  const float turn = 6.2831853F * static_cast<float>(i) / static_cast<float>(n);
  return std::sin(3 * turn) + 0.5F * std::cos(11 * turn);
}

/// The root of the mean square of the difference from the clean signal.
float noise_in(const yoke::vector<float>& signal) {
  const std::size_t n = signal.size();
  const auto squares = yoke::views::zip(signal, yoke::views::iota(0, n)) | yoke::views::transform(YOKE_FN((float value, std::size_t i) {
                         const float noise = value - clean_signal(i, n);
                         return noise * noise;
                       }));
  return std::sqrt(yoke::reduce(yoke::gpu(0), squares) / static_cast<float>(n));
}

bool filter(std::size_t n) {
  const yoke::gpu_policy gpu = yoke::gpu(0);
  yoke::vector<float> signal(n, yoke::uninitialized);
  yoke::transform(gpu, yoke::views::iota(0, n), signal, YOKE_FN((std::size_t i) {
                    const float noise = 2 * yoke::random(5, i).uniform() - 1;
                    return clean_signal(i, n) + noise;
                  }));
  const float before = noise_in(signal);

  // A guard orders the stream after Yoke's calls, and Yoke's next calls after the stream.
  cudaStream_t stream = cudaStreamPerThread;
  const fft_plan forward(n, CUFFT_R2C, stream);
  const fft_plan backward(n, CUFFT_C2R, stream);
  yoke::vector<cufftComplex> spectrum(n / 2 + 1, yoke::uninitialized);
  check(cufftExecR2C(forward.handle(), signal.write(gpu, stream).data(), spectrum.write(gpu, stream).data()));
  yoke::for_each_index(gpu, spectrum.size(), YOKE_FN((std::size_t k, auto bins) {
                         const float gain = k < kept_frequencies ? 1 / static_cast<float>(n) : 0;
                         bins[k] = {gain * bins[k].x, gain * bins[k].y};
                       }),
                       yoke::update(spectrum).per_index(1));
  check(
      cufftExecC2R(backward.handle(), spectrum.write(gpu, stream).data(), signal.write(gpu, stream).data()));

  const float after = noise_in(signal);
  const yoke::gpu_counters usage = yoke::gpu_usage();
  const auto copied = static_cast<std::size_t>(usage.bytes_uploaded + usage.bytes_downloaded);
  std::printf("%zu samples: noise %.4f before, %.4f after; %zu bytes copied\n", n, before, after, copied);
  return after < 0.2F * before && copied == 0;
}

}  // namespace

int main(int argc, char** argv) {
  return run_example(argc, argv, {"samples", 4'096, 1 << 24, 1 << 30}, filter);
}
