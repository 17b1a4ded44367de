// CUDA_VISIBLE_DEVICES.
#pragma once

#include <algorithm>
#include <charconv>
#include <span>
#include <string>
#include <vector>

namespace yoke::remote {

/// The places in `uuids` that `list` names, by number or by the start of one "GPU-..." name. As in CUDA, the
/// list ends at the first entry that names none, and naming one twice leaves none.
inline std::vector<std::size_t> visible_devices(std::string_view list, std::span<const std::string> uuids) {
  std::vector<std::size_t> chosen;
  while (!list.empty()) {
    std::string_view entry = list.substr(0, list.find(','));
    list.remove_prefix(std::min(list.size(), entry.size() + 1));
    entry.remove_prefix(std::min(entry.size(), entry.find_first_not_of(' ')));

    std::size_t place = uuids.size();
    std::from_chars(entry.data(), entry.data() + entry.size(), place);
    const auto named = [&](const std::string& uuid) {
      return entry.starts_with("GPU-") && uuid.starts_with(entry);
    };
    if (std::ranges::count_if(uuids, named) == 1) place = std::ranges::find_if(uuids, named) - uuids.begin();
    if (place >= uuids.size()) break;
    if (std::ranges::count(chosen, place) != 0) return {};
    chosen.push_back(place);
  }
  return chosen;
}

}  // namespace yoke::remote
