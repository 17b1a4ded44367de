// NVML, over all servers. As natively, it lists every GPU, whatever CUDA_VISIBLE_DEVICES says.
#include <cctype>
#include <map>

#include "api/lasting.hpp"
#include "client/convert.hpp"
#include "client/entry.hpp"
#include "client/forward.hpp"
#include "client/servers.hpp"

namespace yoke::remote {
namespace {

unsigned count_on(gpu_server& host) {
  const aimed at(host);
  unsigned count = 0;
  server::nvmlDeviceGetCount_v2(&count);
  return count;
}

template <class F>
void on_first_that_has(F find) {
  int status = NVML_ERROR_NOT_FOUND;
  for (gpu_server& host : servers()) {
    const aimed at(host);
    if (status != 0) status = status_of(find);
  }
  check(status);
}

}  // namespace

void api::nvmlInitWithFlags(unsigned flags) {
  for (gpu_server& host : servers()) {
    const aimed at(host);
    server::nvmlInitWithFlags(flags);
  }
}

void api::nvmlShutdown() {
  for (gpu_server& host : servers()) {
    const aimed at(host);
    server::nvmlShutdown();
  }
}

/// NVML_ERROR_NOT_SUPPORTED becomes "Not Supported".
const char* api::nvmlErrorString(nvmlReturn_t status) {
  const char* const name = status_name(library::nvml, status);
  std::string_view words = name == nullptr ? "UNKNOWN_ERROR" : name;
  for (const std::string_view prefix : {"NVML_", "ERROR_"}) {
    if (words.starts_with(prefix)) words.remove_prefix(prefix.size());
  }
  std::string text;
  for (const char letter : words) {
    const bool starts_word = text.empty() || text.back() == ' ';
    text += letter == '_' ? ' ' : starts_word ? letter : static_cast<char>(std::tolower(letter));
  }
  return locked<std::map<nvmlReturn_t, std::string>>()->try_emplace(status, text).first->second.c_str();
}

void api::nvmlDeviceGetCount_v2(unsigned* count) {
  require(count != nullptr, NVML_ERROR_INVALID_ARGUMENT);
  *count = 0;
  for (gpu_server& host : servers()) *count += count_on(host);
}

void api::nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t* gpu) {
  for (gpu_server& host : servers()) {
    const aimed at(host);
    if (index < count_on(host)) return server::nvmlDeviceGetHandleByIndex_v2(index, gpu);
    index -= count_on(host);
  }
  throw status_error(NVML_ERROR_INVALID_ARGUMENT);
}

void api::nvmlDeviceGetIndex(nvmlDevice_t gpu, unsigned* index) {
  server::nvmlDeviceGetIndex(gpu, index);
  for (std::size_t earlier = 0; earlier < server_of_handle(number_of(gpu)); ++earlier)
    *index += count_on(servers()[earlier]);
}

void api::nvmlDeviceGetHandleByUUID(const char* uuid, nvmlDevice_t* gpu) {
  on_first_that_has([&] { server::nvmlDeviceGetHandleByUUID(uuid, gpu); });
}

void api::nvmlDeviceGetHandleByPciBusId_v2(const char* id, nvmlDevice_t* gpu) {
  on_first_that_has([&] { server::nvmlDeviceGetHandleByPciBusId_v2(id, gpu); });
}

}  // namespace yoke::remote
