// Kernels' times, taken with events so that nothing waits for them. The GPU's context must be current.
#pragma once

#include <array>
#include <vector>

#include "cuda/driver.hpp"
#include "gpu.hpp"

namespace yoke::detail {

class kernel_timers {
 public:
  /// Runs `queue()`, and times what that puts on `stream` if a timer is free.
  template <class Queue>
  void time(const gpu_timing& what, cudaStream_t stream, const Queue& queue) {
    for (timer& each : timers_) {
      if (each.running) continue;
      for (cudaEvent_t* event : {&each.start, &each.stop}) {
        if (*event == nullptr) check_cuda(cudaEventCreate(event));
      }
      check_cuda(cudaEventRecord(each.start, stream));
      queue();
      check_cuda(cudaEventRecord(each.stop, stream));
      each.what = what;
      each.running = true;
      return;
    }
    queue();
  }

  std::vector<gpu_timing> take_finished() {
    std::vector<gpu_timing> finished;
    for (timer& each : timers_) {
      float milliseconds = 0;
      if (!each.running || cudaEventQuery(each.stop) != cudaSuccess) continue;
      each.running = false;
      if (cudaEventElapsedTime(&milliseconds, each.start, each.stop) != cudaSuccess) continue;
      finished.push_back({each.what.where, each.what.size, 1e-3 * milliseconds});
    }
    return finished;
  }

 private:
  struct timer {
    cudaEvent_t start = nullptr;
    cudaEvent_t stop = nullptr;
    gpu_timing what{};
    bool running = false;
  };

  std::array<timer, 8> timers_;
};

}  // namespace yoke::detail
