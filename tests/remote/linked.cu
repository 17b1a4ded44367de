// The cases that need their own compiler options: separate compilation, and per-thread default streams.
#include "cases/support.cuh"

extern __device__ unsigned factor;
__device__ unsigned scaled(unsigned value);

__managed__ unsigned shared_count = 5;

__global__ void scale(unsigned* value) { *value = scaled(*value); }
__global__ void scale_shared_count() { shared_count = scaled(shared_count); }

CASE(separate_compilation, on_gpu) {
  unsigned* data = on_device(1);
  const unsigned larger = 10;
  fill<<<1, 1>>>(data, 1, 2);
  scale<<<1, 1>>>(data);
  OK(cudaMemcpyToSymbol(factor, &larger, sizeof larger));
  scale<<<1, 1>>>(data);
  EXPECT_EQ(value_at(data), 60);
}

CASE(managed_variable, on_gpu) {
  EXPECT_EQ(shared_count, 5);
  for (const unsigned expected : {18, 57}) {
    shared_count += 1;
    scale_shared_count<<<1, 1>>>();
    OK(cudaDeviceSynchronize());
    EXPECT_EQ(shared_count, expected);
  }
}

// With the legacy default stream, the second thread would wait behind the gate for ever.
CASE(default_stream_per_thread, on_gpu) {
  unsigned* data = on_device(2);
  add<<<1, 1>>>(data, 1, 1);
  OK(cudaDeviceSynchronize());
  gate shut(nullptr);
  add<<<1, 1>>>(data, 1, 10);
  std::thread([&] {
    add<<<1, 1>>>(data + 1, 1, 2);
    EXPECT(download(data, 2) == words{1, 2});
  }).join();
  shut.open = true;
  EXPECT(download(data, 2) == words{11, 2});
}

int main(int argc, char** argv) { return check::run(argc, argv); }
