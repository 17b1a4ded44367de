// What Yoke's own library does with CUDA that needs none of its kernels, and so can run on the double.
#include <cuda_runtime_api.h>

#include <string>

#include "check.hpp"
#include "yoke/vector.hpp"

CASE(vector_outlives_a_use_during_capture, anywhere) {
  yoke::vector<int> numbers(1000);
  OK(cudaMemset(numbers.write(yoke::gpu, cudaStreamLegacy).data(), 1, 1000 * sizeof(int)));
  cudaStream_t stream = nullptr;
  OK(cudaStreamCreate(&stream));
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
  std::string cause;
  try {
    (void)numbers.read();
  } catch (const yoke::error& failure) {
    cause = failure.what();
  }
  EXPECT(cause.find("captures a CUDA graph") != std::string::npos);
  cudaGraph_t graph = nullptr;
  cudaStreamEndCapture(stream, &graph);  // A real GPU has given the capture up.
  cudaGetLastError();
  EXPECT_EQ(numbers.read()[999], 0x01010101);
}

int main(int argc, char** argv) { return check::run(argc, argv); }
