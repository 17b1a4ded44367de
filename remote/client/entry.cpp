// Entering the client, and the errors that leave it.
#include "client/entry.hpp"

#include <atomic>
#include <cstdio>
#include <map>
#include <set>
#include <string>

#include "api/lasting.hpp"
#include "client/forward.hpp"
#include "client/per_thread.hpp"
#include "client/servers.hpp"
#include "client/statistics.hpp"

namespace yoke::remote {
namespace {

thread_local entered_call current_call;
thread_local int last_error;
std::atomic<unsigned> threads;

struct counted_thread {
  counted_thread() { ++threads; }
  ~counted_thread() { --threads; }
};

struct lines_said : std::set<std::string, std::less<>> {};
struct error_texts : std::map<std::pair<library, int>, std::string> {};

constexpr int nvml_not_supported = 3;
constexpr int nvml_gpu_is_lost = 15;
constexpr int nvml_memory = 20;

int nvml_status(int status) {
  if (status == CUDA_ERROR_NOT_SUPPORTED) return nvml_not_supported;
  return status == CUDA_ERROR_OUT_OF_MEMORY ? nvml_memory : nvml_gpu_is_lost;
}

int maths_status(const maths_library& of, int status) {
  if ((status & from_library) != 0) return status & ~from_library;
  switch (status) {
    case CUDA_ERROR_INVALID_VALUE:
      return of.statuses.invalid_value;
    case CUDA_ERROR_INVALID_HANDLE:
      return of.statuses.invalid_handle;
    case CUDA_ERROR_OUT_OF_MEMORY:
      return of.statuses.no_memory;
    case CUDA_ERROR_NOT_SUPPORTED:
      return of.statuses.not_supported;
    case CUDA_ERROR_NOT_INITIALIZED:
    case CUDA_ERROR_NO_DEVICE:
    case CUDA_ERROR_SHARED_OBJECT_INIT_FAILED:
      return of.statuses.cannot_start;
    default:
      return of.statuses.failed;
  }
}

/// What `function` returns for one of CUDA's statuses.
int reported_by(std::uint16_t function, int status) {
  if (is_maths(function)) return maths_status(*maths_libraries[library_of(function)], status);
  const library from = signatures[function].from;
  if (from == library::runtime && status != cudaErrorNotReady) last_error = status;
  return from == library::nvml ? nvml_status(status) : status;
}

/// In the server's words, or if it cannot be asked, the error's name.
const char* error_text(library from, int status) {
  const char* const name = status_name(from, status);
  if (name == nullptr) return nullptr;
  if (status == 0) return "no error";
  char text[512] = {};
  try {
    const aimed first(servers().front());
    server::error_text(from == library::runtime ? 1 : 0, status, text, sizeof text);
  } catch (const std::exception&) {
    return name;
  }
  return locked<error_texts>()->try_emplace({from, status}, text).first->second.c_str();
}

const char* or_unrecognized(const char* text) { return text == nullptr ? "unrecognized error code" : text; }

}  // namespace

const entered_call& entered() { return current_call; }

bool entered_runtime() {
  return is_maths(current_call.function) || signatures[current_call.function].from == library::runtime;
}

unsigned cuda_threads() { return threads.load(std::memory_order_relaxed); }

void say_once(std::string_view line) {
  if (locked<lines_said>()->emplace(line).second)
    std::fprintf(stderr, "yoke: %.*s\n", static_cast<int>(line.size()), line.data());
}

void refuse(const char* reason) {
  say_once(std::string(find_signature(current_call.function)->name) + ": " + reason);
  throw status_error(CUDA_ERROR_NOT_SUPPORTED);
}

void begin_call(std::uint16_t function, bool per_thread_stream) {
  current_call = {function, per_thread_stream};
  if (find_signature(function)->from != library::nvml) per_thread<counted_thread>();
  count(statistic::calls, 1);
}

int failed_call() {
  const std::uint16_t function = current_call.function;
  try {
    throw;
  } catch (const status_error& failure) {
    // NVML's calls throw its own statuses.
    return find_signature(function)->from == library::nvml ? failure.status
                                                           : reported_by(function, failure.status);
  } catch (const std::bad_alloc&) {
    return reported_by(function, CUDA_ERROR_OUT_OF_MEMORY);
  } catch (const std::exception& failure) {
    say_once(failure.what());
    return reported_by(function, CUDA_ERROR_DEVICE_UNAVAILABLE);
  }
}

int unsupported(std::uint16_t sibling, const char* name) {
  say_once(std::string(name) + " is not supported on a remote GPU");
  return reported_by(sibling, CUDA_ERROR_NOT_SUPPORTED);
}

cudaError_t api::cudaPeekAtLastError() {
  return static_cast<cudaError_t>(last_error != 0 ? last_error : lasting_failure());
}

cudaError_t api::cudaGetLastError() {
  const cudaError_t status = api::cudaPeekAtLastError();
  last_error = 0;
  return status;
}

const char* api::cudaGetErrorName(cudaError_t status) {
  return or_unrecognized(status_name(library::runtime, status));
}

const char* api::cudaGetErrorString(cudaError_t status) {
  return or_unrecognized(error_text(library::runtime, status));
}

void api::cuGetErrorName(CUresult status, const char** name) {
  require((result(name) = status_name(library::driver, status)) != nullptr);
}

void api::cuGetErrorString(CUresult status, const char** text) {
  require((result(text) = error_text(library::driver, status)) != nullptr);
}

}  // namespace yoke::remote
