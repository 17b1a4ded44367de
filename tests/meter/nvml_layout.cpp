// Holds the meter's declarations against NVIDIA's, where there is an nvml.h.
#if __has_include(<nvml.h>)
#include <nvml.h>

#include <cstddef>
#include <type_traits>

#include "meter/nvml.hpp"

namespace yoke::detail::nvml {
namespace {

template <class T>
using ours = std::conditional_t<
    std::is_same_v<T, nvmlReturn_t>, status,
    std::conditional_t<
        std::is_same_v<T, nvmlDevice_t>, device,
        std::conditional_t<
            std::is_same_v<T, nvmlDevice_t*>, device*,
            std::conditional_t<std::is_same_v<T, nvmlProcessInfo_t*>, process*,
                               std::conditional_t<std::is_same_v<T, nvmlFieldValue_t*>, field*, T>>>>>;

template <class Result, class... Arguments>
auto translated(Result (*)(Arguments...)) -> ours<Result> (*)(ours<Arguments>...);

#define SAME(member, function) \
  static_assert(std::is_same_v<decltype(api::member), decltype(translated(function))>)
SAME(describe, nvmlErrorString);
SAME(init, nvmlInit_v2);
SAME(count, nvmlDeviceGetCount_v2);
SAME(by_index, nvmlDeviceGetHandleByIndex_v2);
SAME(by_uuid, nvmlDeviceGetHandleByUUID);
SAME(parent, nvmlDeviceGetDeviceHandleFromMigDeviceHandle);
SAME(name, nvmlDeviceGetName);
SAME(uuid, nvmlDeviceGetUUID);
SAME(millijoules, nvmlDeviceGetTotalEnergyConsumption);
SAME(milliwatts, nvmlDeviceGetPowerUsage);
SAME(fields, nvmlDeviceGetFieldValues);
SAME(processes, nvmlDeviceGetComputeRunningProcesses_v3);

static_assert(sizeof(status) == sizeof(nvmlReturn_t) && success == NVML_SUCCESS &&
              insufficient_size == NVML_ERROR_INSUFFICIENT_SIZE);
static_assert(text_size >= NVML_DEVICE_NAME_V2_BUFFER_SIZE);
static_assert(text_size >= NVML_DEVICE_UUID_V2_BUFFER_SIZE);
static_assert(sizeof(process) == sizeof(nvmlProcessInfo_t) &&
              offsetof(process, pid) == offsetof(nvmlProcessInfo_t, pid));
static_assert(field::power_instant == NVML_FI_DEV_POWER_INSTANT &&
              field::of_unsigned == NVML_VALUE_TYPE_UNSIGNED_INT);
static_assert(sizeof(field) == sizeof(nvmlFieldValue_t) &&
              offsetof(field, id) == offsetof(nvmlFieldValue_t, fieldId) &&
              offsetof(field, type) == offsetof(nvmlFieldValue_t, valueType) &&
              offsetof(field, result) == offsetof(nvmlFieldValue_t, nvmlReturn) &&
              offsetof(field, value) == offsetof(nvmlFieldValue_t, value));

}  // namespace
}  // namespace yoke::detail::nvml
#endif
