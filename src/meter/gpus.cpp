// NVIDIA's GPUs, through NVML.
#include <unistd.h>

#include <algorithm>
#include <array>
#include <memory>
#include <optional>

#include "meter/nvml.hpp"
#include "meter/sensor.hpp"
#include "system/environment.hpp"
#include "system/text.hpp"

namespace yoke::detail {
namespace {

using shared_api = std::shared_ptr<const nvml::api>;

struct card {
  nvml::device handle = nullptr;
  std::string name;
  std::string uuid;
  std::string note;
};

card describe(const nvml::api& api, nvml::device handle) {
  const auto text = [&](auto* function) {
    std::array<char, nvml::text_size + 1> buffer{};
    if (function != nullptr) function(handle, buffer.data(), nvml::text_size);
    return std::string(buffer.data());
  };
  return {handle, text(api.name), text(api.uuid), ""};
}

/// In the order of the bus. Those that this process may not open are left out, as CUDA leaves them out.
std::vector<card> all_cards(const nvml::api& api) {
  unsigned count = 0;
  api.checked(api.init);
  api.checked(api.count, &count);
  std::vector<card> cards;
  std::string problem = "NVML finds no GPU; see whether nvidia-smi does";
  for (unsigned index = 0; index < count; ++index) {
    try {
      nvml::device handle = nullptr;
      api.checked(api.by_index, index, &handle);
      cards.push_back(describe(api, handle));
    } catch (const error& failure) {
      problem = failure.what();
    }
  }
  if (cards.empty()) throw error(problem);
  return cards;
}

/// The card that an entry of CUDA_VISIBLE_DEVICES names: by number, a UUID's start, or a MIG instance.
std::optional<card> named_card(const nvml::api& api, const std::vector<card>& cards, std::string_view entry) {
  if (const auto index = parse_number<std::size_t>(entry)) {
    return *index < cards.size() ? std::optional(cards[*index]) : std::nullopt;
  }
  if (entry.starts_with("MIG-")) {
    nvml::device instance = nullptr;
    nvml::device whole = nullptr;
    if (api.by_uuid == nullptr || api.by_uuid(std::string(entry).c_str(), &instance) != nvml::success ||
        api.parent == nullptr || api.parent(instance, &whole) != nvml::success) {
      return std::nullopt;
    }
    card found = describe(api, whole);
    found.note = "this is the whole GPU, with its other MIG instances";
    return found;
  }
  const auto fits = [&](const card& each) { return each.uuid.starts_with(entry); };
  if (!entry.starts_with("GPU-") || std::ranges::count_if(cards, fits) != 1) return std::nullopt;
  return *std::ranges::find_if(cards, fits);
}

/// Like CUDA, stops at the first entry that names no GPU.
std::vector<card> visible_cards(const nvml::api& api, const std::vector<card>& cards, std::string_view list) {
  std::vector<card> visible;
  for (const std::string_view entry : fields(list, ",")) {
    const std::optional<card> named = named_card(api, cards, trimmed(entry));
    if (!named) break;
    if (std::ranges::count(visible, named->handle, &card::handle) == 0) visible.push_back(*named);
  }
  return visible;
}

/// The cards behind CUDA's devices, in its order; none if it does not start. Starts a driver that is loaded
/// already.
std::vector<card> cards_of_cuda(const nvml::api& api, const std::vector<card>& cards) {
  void* driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  if (driver == nullptr) return {};
  auto* init = reinterpret_cast<int (*)(unsigned)>(dlsym(driver, "cuInit"));
  auto* get_uuid = reinterpret_cast<int (*)(void*, int)>(dlsym(driver, "cuDeviceGetUuid_v2"));
  const bool started = init != nullptr && get_uuid != nullptr && init(0) == 0;
  std::vector<card> found;
  std::array<unsigned char, 16> bytes{};
  for (int ordinal = 0; started && get_uuid(bytes.data(), ordinal) == 0; ++ordinal) {
    constexpr std::string_view digits = "0123456789abcdef";
    std::string uuid;
    for (const unsigned char byte : bytes) uuid += {digits[byte >> 4], digits[byte & 15]};
    for (const std::size_t dash : {20, 16, 12, 8}) uuid.insert(dash, 1, '-');
    const auto whole = std::ranges::find(cards, "GPU-" + uuid, &card::uuid);
    const std::optional<card> named = whole != cards.end() ? *whole : named_card(api, cards, "MIG-" + uuid);
    if (named && std::ranges::count(found, named->uuid, &card::uuid) == 0) found.push_back(*named);
  }
  dlclose(driver);
  return found;
}

/// Whether this process has a context on CUDA's device `ordinal`. Asks only a driver that is loaded already,
/// which refuses rather than starts.
bool has_context(int ordinal) {
  void* driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  if (driver == nullptr) return false;
  auto* get_state =
      reinterpret_cast<int (*)(int, unsigned*, int*)>(dlsym(driver, "cuDevicePrimaryCtxGetState"));
  unsigned flags = 0;
  int active = 0;
  const bool has = get_state != nullptr && get_state(ordinal, &flags, &active) == 0 && active != 0;
  dlclose(driver);
  return has;
}

std::string other_users(const nvml::api& api, nvml::device handle, int ordinal) {
  std::array<nvml::process, 64> listed{};
  auto count = static_cast<unsigned>(listed.size());
  const nvml::status result = api.processes == nullptr ? -1 : api.processes(handle, &count, listed.data());
  if ((result != nvml::success && result != nvml::insufficient_size) || count == 0) return "";
  // In a container or across the network, NVML knows this process by another number.
  if (std::ranges::count(listed, getpid(), &nvml::process::pid) > 0 || has_context(ordinal)) --count;
  if (count == 0) return "";
  return "includes " + std::to_string(count) + (count == 1 ? " other process" : " other processes") +
         " on this GPU";
}

std::optional<double> instant_watts(const nvml::api& api, nvml::device handle) {
  nvml::field field{};
  field.id = nvml::field::power_instant;
  if (api.fields == nullptr || api.fields(handle, 1, &field) != nvml::success ||
      field.result != nvml::success || field.type != nvml::field::of_unsigned) {
    return std::nullopt;
  }
  return field.value * 1e-3;
}

sensor gpu_sensor(const shared_api& api, const card& gpu, const std::string& stem, int ordinal) {
  sensor made;
  made.about.id = stem + std::to_string(ordinal);
  made.about.name = gpu.name;
  made.about.source = "nvml energy";
  made.about.domain = energy_domain::gpu;
  made.about.in_total = true;
  made.about.note = gpu.note;
  made.step = 0.1;
  nvml::device handle = gpu.handle;
  made.company = [api, handle, ordinal] { return other_users(*api, handle, ordinal); };
  made.power = [api, handle] {
    if (const auto watts = instant_watts(*api, handle)) return *watts;
    unsigned milliwatts = 0;
    api->checked(api->milliwatts, handle, &milliwatts);
    return milliwatts * 1e-3;
  };
  made.counter = [api, handle] {
    unsigned long long millijoules = 0;
    api->checked(api->millijoules, handle, &millijoules);
    return static_cast<double>(millijoules) * 1e-3;
  };
  made.try_out();
  if (made.works()) return made;

  made.about.problem.clear();
  made.about.source = "nvml power";
  made.counter = nullptr;
  // The plain power may be a mean over the last second.
  if (!instant_watts(*api, handle)) made.step = 1;
  made.try_out();
  return made;
}

std::vector<sensor> visible_gpus(const shared_api& api, const char* listed, std::string_view order) {
  if (api->library == nullptr) {
    throw error("cannot load libnvidia-ml.so.1; if there is an NVIDIA GPU, install its driver");
  }
  std::vector<card> cards = all_cards(*api);
  const bool limited = listed != nullptr;
  const std::string_view list = limited ? listed : "";
  // Under `yoke run` NVML lists all of the servers' GPUs, and only CUDA knows which the program was given.
  const bool remote = !process_environment("YOKE_REMOTE_SERVERS").empty();
  const std::vector<card> given = remote ? cards_of_cuda(*api, cards) : std::vector<card>();
  std::vector<card> visible = !given.empty() ? given : limited ? visible_cards(*api, cards, list) : cards;
  if (visible.empty()) throw error("CUDA_VISIBLE_DEVICES hides every GPU; name one in it, or unset it");

  const auto is_number = [](std::string_view entry) { return parse_number<int>(entry).has_value(); };
  // CUDA puts the fastest kind first, by a rule that only a started CUDA can apply.
  const bool numbered = std::ranges::count(cards, cards.front().name, &card::name) == std::ssize(cards) ||
                        order == "PCI_BUS_ID" || !given.empty() ||
                        (limited && std::ranges::none_of(fields(list, ","), is_number));
  if (!numbered) {
    visible = std::move(cards);
    for (card& each : visible) {
      each.note =
          "the GPUs differ, so all are metered, by nvidia-smi's numbers; for CUDA's, set "
          "CUDA_DEVICE_ORDER=PCI_BUS_ID";
    }
  }
  std::vector<sensor> found;
  found.reserve(visible.size());
  for (const card& each : visible) {
    found.push_back(gpu_sensor(api, each, numbered ? "gpu" : "nvml", static_cast<int>(found.size())));
  }
  return found;
}

}  // namespace

std::vector<sensor> gpu_sensors(const char* library, const char* visible, std::string_view order) {
  try {
    return visible_gpus(std::make_shared<const nvml::api>(library), visible, order);
  } catch (const error& failure) {
    return {absent_sensor("gpu", energy_domain::gpu, failure.what())};
  }
}

}  // namespace yoke::detail
