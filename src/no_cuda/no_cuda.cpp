// A build without CUDA has no GPUs.
#include <string>

#include "gpu.hpp"
#include "yoke/cuda/piece.hpp"

namespace yoke {
namespace detail {

bool gpus_counted() { return true; }
bool already_running(int /*index*/) { return false; }
gpu_device* opened_gpu(int /*index*/) { return nullptr; }
std::string gpu_problem(int /*index*/) {
  return "no GPU can be used: Yoke was built without CUDA; build it where nvcc is";
}
bool gpu_usable(int /*index*/) { return false; }
bool is_pinned(const void* /*memory*/, std::size_t /*bytes*/) { return false; }
bool exiting() { return false; }
int gpu_count() { return 0; }
gpu_device& open_gpu(int index) { throw gpu_refusal(gpu_problem(index)); }
int gpu_holding(const void* /*pointer*/) { throw failure(gpu_problem(0)); }
int current_gpu() { return 0; }
device_info describe_gpu(int /*index*/) { return {}; }

// A program that nvcc compiles refers to these, but has no piece to call them with.
bool is_loaded(const piece& /*part*/, const void* /*kernel*/) { return false; }
void note_loaded(const piece& /*part*/, const void* /*kernel*/) {}
void send_partials(const piece& /*part*/, const void* /*results*/, std::size_t /*bytes*/) {}
void check_cuda(int /*status*/) { throw failure(gpu_problem(0)); }

}  // namespace detail

gpu_counters gpu_usage() { return {}; }

}  // namespace yoke
