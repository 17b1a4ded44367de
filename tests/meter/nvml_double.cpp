// NVML for three GPUs that draw 100, 200 and 300 W. Words in NVML_DOUBLE change them.
#include <unistd.h>

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "meter/nvml.hpp"

namespace yoke::detail::nvml {
namespace {

constexpr status not_supported = 3, no_permission = 4, not_found = 6, no_driver = 9, lost = 15;
constexpr unsigned mig_instance = 9;

bool is(const char* word) {
  const char* words = std::getenv("NVML_DOUBLE");
  return words != nullptr && std::strstr(words, word) != nullptr;
}

device handle(unsigned index) { return reinterpret_cast<device>(std::uintptr_t{index} + 1); }
unsigned index_of(device gpu) { return static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(gpu)) - 1; }
unsigned milliwatts(device gpu) { return 100'000 * (index_of(gpu) + 1); }

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): NVML's own names
extern "C" {

const char* nvmlErrorString(status code) {
  return code == no_driver ? "Driver Not Loaded" : code == lost ? "GPU is lost" : "Not Supported";
}

status nvmlInit_v2() { return is("no_driver") ? no_driver : success; }

status nvmlDeviceGetCount_v2(unsigned* count) {
  *count = 3;
  return success;
}

status nvmlDeviceGetHandleByIndex_v2(unsigned index, device* gpu) {
  *gpu = handle(index);
  return index == 0 && is("first_forbidden") ? no_permission : success;
}

status nvmlDeviceGetHandleByUUID(const char* uuid, device* gpu) {
  *gpu = handle(mig_instance);
  return std::strcmp(uuid, "MIG-1") == 0 ? success : not_found;
}

status nvmlDeviceGetDeviceHandleFromMigDeviceHandle(device instance, device* gpu) {
  *gpu = handle(1);
  return index_of(instance) == mig_instance ? success : not_found;
}

status nvmlDeviceGetName(device gpu, char* name, unsigned size) {
  std::snprintf(name, size, "Double %u", is("mixed") ? index_of(gpu) : 0);
  return success;
}

status nvmlDeviceGetUUID(device gpu, char* uuid, unsigned size) {
  std::snprintf(uuid, size, "GPU-a%u-0000", index_of(gpu));
  return success;
}

status nvmlDeviceGetTotalEnergyConsumption(device gpu, unsigned long long* millijoules) {
  const auto steps = std::chrono::steady_clock::now().time_since_epoch() / std::chrono::milliseconds(100);
  *millijoules = steps * (milliwatts(gpu) / 10ULL);
  return is("lost") ? lost : is("no_counter") ? not_supported : success;
}

status nvmlDeviceGetPowerUsage(device gpu, unsigned* power) {
  *power = milliwatts(gpu);
  return is("lost") ? lost : is("no_power") ? not_supported : success;
}

status nvmlDeviceGetFieldValues(device gpu, int /*count*/, field* values) {
  values->type = field::of_unsigned;
  values->value = milliwatts(gpu);
  values->result = is("instant") && values->id == field::power_instant ? success : not_supported;
  return success;
}

status nvmlDeviceGetComputeRunningProcesses_v3(device /*gpu*/, unsigned* count, process* listed) {
  *count = 0;
  if (is("own")) listed[(*count)++].pid = getpid();
  if (is("shared")) listed[(*count)++].pid = getpid() + 1;
  return success;
}
}
// NOLINTEND(readability-identifier-naming)

}  // namespace yoke::detail::nvml
