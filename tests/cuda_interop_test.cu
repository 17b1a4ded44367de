// Working beside the user's own CUDA code: device memory, Thrust, streams and the current device.
#include <thrust/device_vector.h>
#include <cstddef>
#include <vector>

#include "support/support.hpp"

namespace yoke_test {
namespace {

class gpu_interop : public gpu_test {
 protected:
  static constexpr std::size_t n = 100'003;
  static constexpr std::size_t bytes = n * sizeof(int);
  const std::vector<int> values = random_between(n, -1000, 1000);
  const std::vector<int> mixed = serial::map(values, scramble{});
  cudaStream_t stream = nullptr;

  void SetUp() override {
    need_gpu();
    if (has_gpu()) {
      ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
    }
  }

  void TearDown() override {
    if (stream != nullptr) {
      EXPECT_EQ(cudaStreamDestroy(stream), cudaSuccess);
    }
  }
};

/// Dawdles first, so that work which is not ordered after it overtakes it.
__global__ void slow_copy(const int* from, int* to, std::size_t n) {
  constexpr long long cycles = 40'000'000;
  const long long start = clock64();
  while (clock64() - start < cycles) {
  }
  for (std::size_t i = threadIdx.x; i < n; i += blockDim.x) to[i] = from[i];
}

TEST_F(gpu_interop, device_spans_work_under_every_policy) {
  for (const target& on : all_targets()) {
    SCOPED_TRACE(on.name);
    thrust::device_vector<int> memory(values.begin(), values.end());
    ASSERT_EQ(cudaDeviceSynchronize(), cudaSuccess);
    int* pointer = thrust::raw_pointer_cast(memory.data());
    const yoke::device_span<const int> constant(pointer, n);
    EXPECT_EQ(yoke::reduce(on.policy, constant), serial::sum(values));
    yoke::transform(on.policy, constant, yoke::device_span<int>(pointer, n), yoke::portable(scramble{}));
    yoke::sort(on.policy, memory);
    auto back = blank(n);
    ASSERT_EQ(cudaMemcpy(back.data(), pointer, bytes, cudaMemcpyDeviceToHost), cudaSuccess);
    EXPECT_TRUE(same(back, serial::sorted(mixed)));
  }
}

TEST_F(gpu_interop, one_call_mixes_all_homes_under_every_policy) {
  for (const target& on : all_targets()) {
    SCOPED_TRACE(on.name);
    const yoke::vector<int> indices(random_permutation(n));
    auto out = home<in_device_memory>(1).hold(blank(n + 4));
    yoke::gather(on.policy, indices, values, out.range());
    EXPECT_TRUE(same(out.values(), then_blank(serial::gather(random_permutation(n), values), n + 4)));
  }
}

TEST_F(gpu_interop, a_call_on_a_stream_keeps_its_order_and_does_not_wait) {
  in_device_memory<int> source(values);
  in_device_memory<int> work(blank(n));
  const auto step = [&] {
    yoke::transform(yoke::gpu(0).on(stream), work.part(0, n), work.part(0, n), yoke::portable(scramble{}));
  };
  step();  // Loading a kernel may wait.
  slow_copy<<<1, 256, 0, stream>>>(source.data(), work.data(), n);
  const auto waits = yoke::gpu_usage().waits;
  step();
  EXPECT_EQ(yoke::gpu_usage().waits, waits);
  if (!quick()) {
    EXPECT_EQ(cudaStreamQuery(stream), cudaErrorNotReady);
  }
  EXPECT_EQ(yoke::reduce(yoke::gpu(0).on(stream), work.part(0, n)), serial::sum(mixed));
}

TEST_F(gpu_interop, a_vector_orders_work_across_streams) {
  in_device_memory<int> other(values);
  yoke::vector<int> v(values);
  slow_copy<<<1, 256, 0, stream>>>(other.data(), other.data(), n);
  yoke::transform(yoke::gpu(0).on(stream), v, v, yoke::portable(scramble{}));
  yoke::sort(yoke::gpu, v);
  EXPECT_TRUE(same(to_host(v), serial::sorted(mixed)));
}

TEST_F(gpu_interop, device_guards_order_the_users_kernels) {
  yoke::vector<int> in(values);
  yoke::vector<int> out(n);
  yoke::transform(yoke::gpu, in, in, yoke::portable(scramble{}));
  {
    const auto from = in.read(yoke::gpu(0), stream);
    auto to = out.write(yoke::gpu(0), stream);
    slow_copy<<<1, 256, 0, stream>>>(from.data(), to.data(), n);
    EXPECT_TRUE(throws({"guard"}, [&] { static_cast<void>(out.read()); }));
    EXPECT_TRUE(throws({"fill", "guard"}, [&] { yoke::fill(yoke::gpu, in, 0); }));
  }
  yoke::fill(yoke::gpu, in, 0);
  EXPECT_EQ(yoke::reduce(yoke::gpu, out), serial::sum(mixed));
  EXPECT_TRUE(same(to_host(out), mixed));
}

struct look_up {
  const int* table;

  YOKE_HOST_DEVICE int operator()(int i) const { return table[i]; }
};

TEST_F(gpu_interop, portable_vouches_for_a_device_pointer) {
  in_device_memory<int> table(values);
  const auto indices = random_indices(5000, n);
  auto out = blank(indices.size());
  yoke::transform(yoke::gpu, indices, out, yoke::portable(look_up{table.data()}));
  EXPECT_TRUE(same(out, serial::gather(indices, values)));
}

TEST_F(gpu_interop, the_current_device_is_left_as_it_was) {
  int count = 0;
  int current = -1;
  ASSERT_EQ(cudaGetDeviceCount(&count), cudaSuccess);
  ASSERT_EQ(cudaSetDevice(count - 1), cudaSuccess);
  EXPECT_EQ(yoke::reduce(yoke::gpu(0), values), serial::sum(values));
  EXPECT_TRUE(throws({"reduce"}, [&] { static_cast<void>(yoke::reduce(yoke::gpu(count), values)); }));
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  EXPECT_EQ(cudaGetDevice(&current), cudaSuccess);
  EXPECT_EQ(current, count - 1);
  EXPECT_EQ(cudaSetDevice(0), cudaSuccess);
}

TEST_F(gpu_interop, the_users_memory_is_not_left_pinned) {
  const auto large = random_numbers<int>(quick() ? n : 30 * n);
  EXPECT_EQ(yoke::reduce(yoke::gpu, large), serial::sum(large));
  cudaPointerAttributes attributes{};
  ASSERT_EQ(cudaPointerGetAttributes(&attributes, &large[large.size() / 2]), cudaSuccess);
  EXPECT_EQ(attributes.type, cudaMemoryTypeUnregistered);
}

}  // namespace
}  // namespace yoke_test
