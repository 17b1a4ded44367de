// Starting, forking, resetting and ending.
#pragma once

#include <cudaTypedefs.h>
#include <dlfcn.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "support.cuh"

inline void expect_working(unsigned first) {
  unsigned* data = on_device(1000);
  fill<<<1, 32>>>(data, 1000, first);
  EXPECT(device_counts_from(data, 1000, first));
  OK(cudaFree(data));
}

inline int sockets_open() {
  int count = 0;
  for (int file = 3; file < 1024; ++file) {
    struct stat facts{};
    if (fstat(file, &facts) == 0 && S_ISSOCK(facts.st_mode)) ++count;
  }
  return count;
}

/// Runs `work` in a forked child, which leaves through exit() and so runs every library's clean-up.
inline bool child_succeeds(const auto& work) {
  const pid_t child = fork();
  if (child == 0) {
    work();
    std::exit(check::failed ? 1 : 0);
  }
  int status = -1;
  return waitpid(child, &status, 0) == child && status == 0;
}

CASE(fork_before_the_first_call, anywhere) {
  EXPECT(child_succeeds([] { expect_working(1); }));
  expect_working(2);
}

CASE(fork_with_work_pending, anywhere) {
  unsigned* state = on_device(1);
  for (unsigned link = 0; link < 300; ++link) {
    chain<<<1, 1>>>(state, link);
    if (link % 100 == 50) EXPECT(child_succeeds([] {}));
  }
  EXPECT_EQ(value_at(state), chain_of(300));
}

CASE(forked_child_cannot_use_the_parents_gpu, anywhere) {
  unsigned* data = on_device(1);
  EXPECT(child_succeeds([&] { EXPECT(cudaMemset(data, 1, 4) != cudaSuccess); }));
  EXPECT_EQ(value_at(data), 0);
}

CASE(started_program_gets_the_gpu_too, anywhere) {
  const char* const self = program_invocation_name;
  unsigned* data = on_device(1);
  EXPECT(child_succeeds([&] { OK(execlp(self, self, "launch_forms", nullptr)); }));
  EXPECT_EQ(value_at(data), 0);
}

CASE(sockets_open_at_the_first_call_and_close_in_a_child, remote) {
  const int at_start = sockets_open();
  expect_working(1);
  EXPECT(sockets_open() > at_start);
  EXPECT(child_succeeds([&] { EXPECT(sockets_open() <= at_start); }));
  expect_working(2);
}

CASE(sharing_between_processes_is_refused, remote) {
  cudaIpcMemHandle_t memory{};
  cudaIpcEventHandle_t event{};
  void* opened = nullptr;
  EXPECT_EQ(cudaIpcGetMemHandle(&memory, on_device(1)), cudaErrorNotSupported);
  EXPECT_EQ(cudaIpcOpenMemHandle(&opened, memory, cudaIpcMemLazyEnablePeerAccess), cudaErrorNotSupported);
  EXPECT_EQ(cudaIpcGetEventHandle(&event, recorded(nullptr)), cudaErrorNotSupported);
  expect_working(1);
}

// The toolkit's own runtime is also on this program's RPATH.
CASE(calls_stay_with_yoke_when_nvidias_runtime_is_loaded, remote) {
  void* nvidias = dlopen(TOOLKIT_RUNTIME, RTLD_NOW | RTLD_GLOBAL);
  EXPECT(nvidias != nullptr && dlsym(nvidias, "cudaMalloc") != dlsym(RTLD_DEFAULT, "cudaMalloc"));
  expect_working(1);
}

CASE(runtime_and_driver_share_the_gpu, anywhere) {
  void* entry = nullptr;
  OK(cudaGetDriverEntryPointByVersion("cuMemsetD32", &entry, 12'000, cudaEnableDefault));
  unsigned* data = on_device(2);
  OK(reinterpret_cast<PFN_cuMemsetD32_v3020>(entry)(reinterpret_cast<CUdeviceptr>(data), 7, 2));
  add<<<1, 1>>>(data, 1, 1);
  EXPECT(download(data, 2) == words{8, 7});
}

CASE(reset_frees_and_starts_afresh, anywhere) {
  unsigned* before = on_device(1000);
  fill<<<1, 32>>>(before, 1000, 1);
  OK(cudaDeviceReset());
  EXPECT_EQ(cudaFree(before), cudaErrorInvalidValue);
  expect_working(2);
}

// A destructor that was registered before CUDA started runs after CUDA's own clean-up.
CASE(calls_from_a_static_destructor, anywhere) {
  static struct holder {
    void* data = nullptr;
    ~holder() {
      const cudaError_t status = cudaFree(data);
      check::require(status == cudaSuccess || status == cudaErrorCudartUnloading);
    }
  } held;
  held.data = on_device(1000);
}

CASE(exit_while_a_thread_waits, anywhere) {
  cudaStream_t stream = new_stream();
  delay<<<1, 1, 0, stream>>>(10 * head_start);
  OK(cudaGetLastError());
  std::thread([stream] { cudaStreamSynchronize(stream); }).detach();
  usleep(head_start * 1000);
}

CASE(exit_with_calls_unsent, scripted) {
  unsigned* state = on_device(1);
  for (int link = 0; link < number; ++link) chain<<<1, 1>>>(state, link);
}
