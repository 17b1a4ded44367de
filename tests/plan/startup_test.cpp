// Starting CUDA and moving vectors, with a GPU of this file's own, which takes the place of the library's.
// Its start ends only when the test says so, and its kernels take no time. The clock is this file's too: it
// moves by what the CPU's kernel is meant to take, so a busy machine changes no decision.
#include <gtest/gtest.h>

#include <array>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <thread>

#include "gpu.hpp"
#include "memory/buffer.hpp"
#include "sites.hpp"
#include "yoke/cpu/primitives.hpp"
#include "yoke/cpu/team.hpp"

namespace {
thread_local std::chrono::nanoseconds made_up_time{0};
}  // namespace

/// Each look takes a moment, so that a thread which spins for a while comes to an end.
std::chrono::steady_clock::time_point std::chrono::steady_clock::now() noexcept {
  return time_point(made_up_time += 100ns);
}

namespace yoke::detail {
namespace {

std::atomic<bool> starting{false};
std::atomic<bool> may_start{false};
std::atomic<bool> started{false};
const std::thread::id main_thread = std::this_thread::get_id();

struct instant_gpu final : gpu_device {
  void* allocate(std::size_t bytes) override { return allocate_host(bytes); }
  void release(void* memory, std::size_t /*bytes*/) noexcept override { std::free(memory); }
  std::size_t room() override { return ~std::size_t{0}; }
  void* allocate_managed(std::size_t /*bytes*/) override { return nullptr; }
  void release_managed(void* /*memory*/) noexcept override {}
  std::shared_ptr<void> allocate_mapped(std::size_t /*bytes*/) override { return nullptr; }
  void prefetch(const void* /*memory*/, std::size_t /*bytes*/, bool /*to_host*/) override {}
  void fill(void* /*to*/, std::size_t /*bytes*/, std::span<const std::byte> /*element*/) override {}
  void copy(void* /*to*/, const void* /*from*/, std::size_t /*bytes*/) override {}
  void upload(void* /*to*/, const void* /*from*/, std::size_t /*bytes*/) override { ++uploads; }
  void download(void* /*to*/, const void* /*from*/, std::size_t /*bytes*/) override {}
  void lend(stream_handle /*stream*/) override {}
  void reclaim(stream_handle /*stream*/) noexcept override {}
  std::size_t run(const gpu_call& call) override {
    ++calls;
    indices += call.work.size.n;
    if (call.timed) timings.push_back({call.work.timings, call.work.size.n, 5e-6});
    return 0;
  }
  std::vector<gpu_timing> take_timings() override { return std::exchange(timings, {}); }
  void wait() override {}
  void trim() override {}
  // So slow that no one call pays for the upload.
  [[nodiscard]] double upload_rate() const override { return 4e6; }
  [[nodiscard]] double download_rate() const override { return 4e6; }
  [[nodiscard]] double round_trip() const override { return 1e-3; }

  int calls = 0;
  int uploads = 0;
  std::size_t indices = 0;
  std::vector<gpu_timing> timings;
};

instant_gpu& the_gpu() {
  static auto* const only = new instant_gpu;
  return *only;
}

constexpr std::size_t size = 1'000'000;

std::shared_ptr<buffer> new_vector() {
  auto made = std::make_shared<buffer>();
  made->resize(size * sizeof(int), nullptr, sizeof(int));
  return made;
}

void call_on(buffer& vector, access mode, site& timings, const policy& where = fastest) {
  std::array operands{operand{{&vector}, &element_type_of<int>, {.mode = mode, .extent = size}}};
  job work{};
  work.from = {"for_each", __FILE__, __LINE__};
  work.where = where;
  work.size = {size, 0};
  work.timings = &timings;
  work.operands = operands;
  work.on_cpu = [](const void*, void* const*, team&) {
    made_up_time += std::chrono::milliseconds(5);
    return std::size_t{0};
  };
  work.on_gpu = [](const void*, void* const*, piece&) {};
  execute(work);
}

class loop {
 public:
  loop() {
    data_->reserve(host_place);
    data_->wrote(host_place, {0, size * sizeof(int)});
  }

  /// Makes calls until `done`, and says whether that came about.
  template <class Done>
  bool until(const Done& done, int most_calls) {
    for (int call = 0; call < most_calls && !done(); ++call) call_on(*data_, access::update, timings_);
    return done();
  }

 private:
  std::shared_ptr<buffer> data_ = new_vector();
  site& timings_ = new_site();
};

TEST(a_loop, starts_the_gpu_in_the_background_and_moves_its_vector_once) {
  loop calls;
  const auto on_gpu = [] { return the_gpu().calls != 0; };
  ASSERT_FALSE(calls.until([] { return starting.load(); }, 20));
  // These lose more time than a start takes.
  EXPECT_FALSE(calls.until(on_gpu, 200));
  starting.wait(false);
  EXPECT_FALSE(calls.until(on_gpu, 10));
  may_start = true;
  may_start.notify_all();
  started.wait(false);
  ASSERT_TRUE(calls.until(on_gpu, 2000));
  EXPECT_TRUE(calls.until([] { return the_gpu().calls == 101; }, 100));
  EXPECT_EQ(the_gpu().uploads, 1);
}

TEST(a_new_vector, is_made_where_the_next_call_wants_it) {
  started = starting = true;
  for (const policy& reader : {policy(yoke::cpu), policy(fastest)}) {
    site& makes = new_site();
    site& reads = new_site();
    int made_on_gpu = 0;
    for (int round = 0; round < 10; ++round) {
      const std::shared_ptr<buffer> vector = new_vector();
      call_on(*vector, access::overwrite, makes);
      made_on_gpu += vector->has_copy_in(0) ? 1 : 0;
      call_on(*vector, access::read, reads, reader);
      // A read at the end is no fault of the maker's, if the data was of use on the GPU until then.
      call_on(*vector, access::read, reads, yoke::cpu);
    }
    if (reader.where == policy::kind::cpu) {
      EXPECT_LE(made_on_gpu, 3);
    } else {
      EXPECT_EQ(made_on_gpu, 10);
    }
  }
}

TEST(a_first_call, that_proves_heavy_leaves_the_rest_to_the_gpu_and_runs_no_index_twice) {
  static std::size_t on_cpu = 0;
  started = starting = true;
  site& timings = new_site();
  job work{};
  work.from = {"for_each_index", __FILE__, __LINE__};
  work.size = {1'000'000};
  work.timings = &timings;
  work.on_cpu = [](const void*, void* const*, team& workers) {
    on_cpu += workers.part->count;
    made_up_time += std::chrono::microseconds(10 * workers.part->count);
    return std::size_t{0};
  };
  work.on_gpu = [](const void*, void* const*, piece&) {};
  // Its table is on the host, so the CPU seems better until the function's cost is known.
  std::vector<int> out(1000);
  std::array operands{operand{{nullptr, reinterpret_cast<std::uintptr_t>(out.data())},
                              &element_type_of<int>,
                              {.extent = out.size()}}};
  work.operands = operands;
  the_gpu().indices = 0;
  execute(work);
  EXPECT_GT(on_cpu, 0U);
  EXPECT_LE(on_cpu, work.size.n / 20);
  EXPECT_EQ(on_cpu + the_gpu().indices, work.size.n);
}

}  // namespace

gpu_device& open_gpu(int /*index*/) {
  if (!started) {
    EXPECT_NE(std::this_thread::get_id(), main_thread);
    starting = true;
    starting.notify_all();
    if (std::this_thread::get_id() != main_thread) may_start.wait(false);
    started = true;
    started.notify_all();
  }
  return the_gpu();
}

gpu_device* opened_gpu(int /*index*/) { return started ? &the_gpu() : nullptr; }
bool gpus_counted() { return starting; }
int gpu_count() { return 1; }
bool gpu_usable(int index) { return index == 0; }
device_info describe_gpu(int /*index*/) { return {}; }

}  // namespace yoke::detail
