// Usage: yoke-bench-remote-work ROW. One row of the remote benchmark, as an ordinary CUDA program. It times
// through its last wait, checks its results, and prints "name value" lines for remote.py.
#include <cuda_runtime.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <vector>

namespace {

void require(bool holds, const char* problem) {
  if (holds) return;
  std::fprintf(stderr, "%s\n", problem);
  std::exit(1);
}

void check(cudaError_t status) {
  if (status != cudaSuccess) require(false, cudaGetErrorName(status));
}

double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

template <typename T>
T* zeros_on_device(std::size_t n) {
  T* data = nullptr;
  check(cudaMalloc(&data, n * sizeof(T)));
  check(cudaMemset(data, 0, n * sizeof(T)));
  return data;
}

unsigned read(const unsigned* data) {
  unsigned value = 0;
  check(cudaMemcpy(&value, data, sizeof value, cudaMemcpyDeviceToHost));
  return value;
}

/// Tells the script that CUDA has started, and waits for a line or the end of its input.
void wait_for_script() {
  std::puts("ready");
  std::fflush(stdout);
  std::getchar();
}

__global__ void increment(unsigned* count) { ++*count; }
__global__ void accumulate(unsigned* total, const unsigned* amount) { *total += *amount; }
__global__ void increment_all(unsigned* counts) { ++counts[blockIdx.x * blockDim.x + threadIdx.x]; }
__global__ void invert(std::uint64_t* words) { words[blockIdx.x * blockDim.x + threadIdx.x] ^= ~0ULL; }

/// Times `step`, each of which adds one to `count`, at least `least` times and for at least `seconds`.
void time_steps(unsigned* count, unsigned least, double seconds, const auto& step, bool together = false) {
  unsigned done = 0;
  while (done < 20) step(++done);
  require(read(count) == done, "wrong result");
  if (together) wait_for_script();
  const unsigned warm = done;
  const double start = now();
  while (done - warm < least || now() - start < seconds) step(++done);
  require(read(count) == done, "wrong result");
  std::printf("seconds %g\nrepeats %u\n", (now() - start) / (done - warm), done);
}

void queued_launches(unsigned* count) {
  time_steps(count, 150'000, 0, [&](unsigned) {
    increment<<<1, 1>>>(count);
    check(cudaGetLastError());
  });
}

void launch_and_read(unsigned* count) {
  time_steps(count, 100, 0.25, [&](unsigned done) {
    increment<<<1, 1>>>(count);
    require(read(count) == done, "wrong result");
  });
}

/// The same step after the GPU has stood idle for a millisecond, as it does behind a slow link.
void launch_and_read_after_a_pause(unsigned* count) {
  constexpr unsigned steps = 250;
  double busy = 0;
  for (unsigned done = 0; done <= steps; ++done) {
    const double start = now() + 1e-3;
    while (now() < start) {
    }
    increment<<<1, 1>>>(count);
    require(read(count) == done + 1, "wrong result");
    if (done != 0) busy += now() - start;
  }
  std::printf("seconds %g\n", busy / steps);
}

void allocate_upload_launch_free(unsigned* count) {
  time_steps(count, 50, 0.2, [&](unsigned) {
    const unsigned one = 1;
    unsigned* block = nullptr;
    check(cudaMalloc(&block, 4096));
    check(cudaMemcpy(block, &one, sizeof one, cudaMemcpyHostToDevice));
    accumulate<<<1, 1>>>(count, block);
    check(cudaFree(block));
  });
}

/// A solver's pattern: ten passes over 64 MiB, then a number for the host.
void share_the_gpu(unsigned* count) {
  constexpr unsigned n = 16 << 20;
  unsigned* field = zeros_on_device<unsigned>(n);
  const auto step = [&](unsigned done) {
    for (int pass = 0; pass < 10; ++pass) increment_all<<<n / 256, 256>>>(field);
    increment<<<1, 1>>>(count);
    require(read(field + n - 1) == 10 * done, "wrong result");
  };
  time_steps(count, 1, 1, step, true);
}

/// The median of `rounds` copies of 256 MiB each way, after one of a sixteenth of that.
void large_copies(int rounds) {
  constexpr std::size_t n = std::size_t{32} << 20;
  auto* data = zeros_on_device<std::uint64_t>(n);
  std::vector<std::uint64_t> sent(n);
  std::vector<std::uint64_t> back(n);
  std::uint64_t state = 1;
  for (auto& word : sent) word = state = (state ^ state >> 29) * 0xbf58476d1ce4e5b9 + 1;
  const auto time_copy = [](void* to, const void* from, std::size_t words) {
    check(cudaDeviceSynchronize());
    const double start = now();
    check(cudaMemcpy(to, from, words * sizeof(std::uint64_t), cudaMemcpyDefault));
    check(cudaDeviceSynchronize());
    return now() - start;
  };
  time_copy(data, sent.data(), n / 16);
  time_copy(back.data(), data, n / 16);
  std::vector<double> up(rounds);
  std::vector<double> down(rounds);
  for (int round = 0; round < rounds; ++round) {
    up[round] = time_copy(data, sent.data(), n);
    invert<<<n / 256, 256>>>(data);
    down[round] = time_copy(back.data(), data, n);
    for (auto& word : sent) word = ~word;
    require(back == sent, "wrong result");
  }
  std::sort(up.begin(), up.end());
  std::sort(down.begin(), down.end());
  constexpr double size = n * sizeof(std::uint64_t);
  std::printf("up %g\ndown %g\nrepeats %d\n", size / up[rounds / 2], size / down[rounds / 2], rounds);
}

void stay_idle(unsigned* count) {
  increment<<<1, 1>>>(count);
  require(read(count) == 1, "wrong result");
  wait_for_script();
}

}  // namespace

int main(int argc, char** argv) {
  struct row {
    std::string_view name;
    void (*run)(unsigned* count);
  };
  const row rows[] = {{"launch", queued_launches},
                      {"read", launch_and_read},
                      {"paused", launch_and_read_after_a_pause},
                      {"allocate", allocate_upload_launch_free},
                      {"copy", [](unsigned*) { large_copies(3); }},
                      {"capped", [](unsigned*) { large_copies(1); }},
                      {"clients", share_the_gpu},
                      {"idle", stay_idle}};
  for (const row& candidate : rows) {
    if (argc != 2 || candidate.name != argv[1]) continue;
    candidate.run(zeros_on_device<unsigned>(1));
    return 0;
  }
  require(false, "Usage: yoke-bench-remote-work launch|read|paused|allocate|copy|capped|clients|idle");
}
