// Devices and contexts.
#include "worker/contexts.hpp"

#include <cstdlib>
#include <cstring>
#include <string>

#include "worker/cuda.hpp"
#include "worker/handles.hpp"
#include "worker/memory.hpp"
#include "worker/mirror.hpp"

namespace yoke::remote {
namespace {

thread_local std::uint64_t current_id = 0;

}  // namespace

void make_current(std::uint64_t id) {
  if (id == current_id) return;
  YOKE_CALL(cuCtxSetCurrent, std::bit_cast<CUcontext>(real_handle(handle_kind::context, id)));
  current_id = id;
}

conveyor& conveyor::ready() {
  if (stream == nullptr) YOKE_CALL(cuStreamCreateWithPriority, &stream, CU_STREAM_NON_BLOCKING, INT32_MIN);
  if (buffer == nullptr) YOKE_CALL(cuMemHostAlloc, reinterpret_cast<void**>(&buffer), stripe::most_bytes, 0);
  return *this;
}

std::shared_ptr<context_tools> current_tools() {
  require(current_id != 0, CUDA_ERROR_INVALID_CONTEXT);
  return attached<context_tools>(handle_kind::context, real_handle(handle_kind::context, current_id));
}

context_scope::context_scope(const context_tools& tools) {
  YOKE_CALL(cuCtxGetCurrent, &before_);
  YOKE_CALL(cuCtxSetCurrent, tools.context);
}

context_scope::~context_scope() { YOKE_REAL(cuCtxSetCurrent)(before_); }

void operation::start(server_facts* facts, std::uint32_t queues) {
  constexpr std::uint32_t most_queues = 32;
  if (queues != 0 && queues <= most_queues)
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", std::to_string(queues).c_str(), 0);
  YOKE_CALL(cuInit, 0);
  YOKE_CALL(cuDriverGetVersion, &facts->driver_version);
  require(facts->driver_version / 1000 >= CUDA_VERSION / 1000, cudaErrorInsufficientDriver);
  YOKE_CALL(cuDeviceGetCount, &facts->count);
}

void operation::describe_devices(device_facts* facts, std::uint32_t count) {
  require(facts != nullptr);
  for (CUdevice device = 0; device < static_cast<int>(count); ++device) {
    device_facts& each = facts[device];
    YOKE_CALL(cuDeviceGetName, each.name, sizeof each.name - 1, device);
    YOKE_CALL(cuDeviceGetUuid_v2, &each.uuid, device);
    YOKE_CALL(cuDeviceTotalMem, &each.memory, device);
    each.granularity = granularity_of(device);
    for (int name = 0; name < device_facts::most_attributes; ++name) {
      int& value = each.attributes[name];
      if (name == 0 || name >= CU_DEVICE_ATTRIBUTE_MAX ||
          YOKE_REAL(cuDeviceGetAttribute)(&value, static_cast<CUdevice_attribute>(name), device) != 0)
        value = device_facts::unknown;
    }
  }
}

void operation::error_text(int from_runtime, int status, char* text, std::uint32_t size) {
  require(text != nullptr && size != 0);
  const char* found = nullptr;
  if (from_runtime != 0) {
    found = YOKE_REAL(cudaGetErrorString)(static_cast<cudaError_t>(status));
  } else {
    YOKE_CALL(cuGetErrorString, static_cast<CUresult>(status), &found);
  }
  std::strncpy(text, found, size - 1);
}

void operation::open_context(CUdevice device, int primary, unsigned flags, CUcontext* context) {
  if (primary != 0) {
    YOKE_CALL(cuDevicePrimaryCtxRetain, context, device);
  } else {
    YOKE_CALL(cuCtxCreate, context, nullptr, flags, device);
    YOKE_CALL(cuCtxPopCurrent, context);
  }
  auto tools = std::make_shared<context_tools>();
  tools->context = *context;
  tools->device = device;
  tools->primary = primary != 0;
  attach(id_of(handle_kind::context, *context), tools);
}

void operation::close_context(CUcontext context) {
  const auto tools = attached<context_tools>(handle_kind::context, context);
  forget_downloads(*tools);
  make_current(0);
  if (!tools->primary) return YOKE_CALL(cuCtxDestroy, context);
  // The server's runtime may hold the context too, so releasing it is not enough.
  YOKE_CALL(cuDevicePrimaryCtxReset, tools->device);
  YOKE_REAL(cuDevicePrimaryCtxRelease)(tools->device);
}

}  // namespace yoke::remote
