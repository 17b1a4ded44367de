// Yoke's own variables. Case and surrounding blanks do not matter, and an empty value counts as unset.
#include "system/settings.hpp"

#include <algorithm>
#include <filesystem>
#include <numeric>
#include <string>
#include <yoke/error.hpp>

#include "system/environment.hpp"
#include "system/text.hpp"

namespace yoke::detail {
namespace {

/// Sets fields of the settings from a value that is lowercase, trimmed and not empty. False if it is wrong.
using parser = bool(std::string_view value, settings& wanted);

bool parse_devices(std::string_view value, settings& wanted) {
  wanted.use_cpu = false;
  wanted.every_gpu = false;
  const auto names = fields(value, ", \t");
  for (const std::string_view name : names) {
    if (name == "cpu") {
      wanted.use_cpu = true;
    } else if (name == "gpu") {
      wanted.every_gpu = true;
    } else if (const auto index =
                   name.starts_with("gpu") ? parse_number<int>(name.substr(3)) : std::nullopt) {
      wanted.gpus.push_back(*index);
    } else {
      return false;
    }
  }
  std::ranges::sort(wanted.gpus);
  wanted.gpus.erase(std::unique(wanted.gpus.begin(), wanted.gpus.end()), wanted.gpus.end());
  return !names.empty();
}

bool parse_gpu_memory(std::string_view value, settings& wanted) {
  const std::optional<std::size_t> bytes = parse_bytes(value);
  if (bytes) wanted.gpu_memory = *bytes;
  return bytes.has_value();
}

bool parse_vector(std::string_view value, settings& wanted) {
  if (value == "baseline") {
    wanted.widest_vector = 0;
  } else if (value == "avx2") {
    wanted.widest_vector = 1;
  } else if (value == "avx512" || value == "avx-512") {
    wanted.widest_vector = 2;
  } else {
    return false;
  }
  return true;
}

bool is_on(std::string_view value) {
  return value == "1" || value == "on" || value == "true" || value == "yes";
}
bool is_off(std::string_view value) {
  return value == "0" || value == "off" || value == "false" || value == "no";
}

template <bool settings::* Flag>
bool parse_flag(std::string_view value, settings& wanted) {
  wanted.*Flag = is_on(value);
  return is_on(value) || is_off(value);
}

bool parse_watts(std::string_view value, settings& wanted) {
  constexpr double most_watts = 1e6;
  std::vector<std::string_view> words = fields(value, ",=:; \t");
  std::erase(words, "w");
  for (std::size_t k = 0; k + 1 < words.size(); k += 2) {
    const auto* const named = std::ranges::find(power_names, words[k], &power_name::name);
    const std::string_view amount = words[k + 1];
    const auto watts =
        parse_number<double>(amount.substr(0, amount.size() - (amount.ends_with('w') ? 1 : 0)));
    if (named == power_names.end() || wanted.watts.*named->member || !watts || !(*watts < most_watts))
      return false;
    wanted.watts.*named->member = watts;
  }
  const power_draw& all = wanted.watts;
  const auto in_order = [](std::optional<double> idle, std::optional<double> busy) {
    return !busy || (*busy > 0 && idle.value_or(0) <= *busy);
  };
  return !words.empty() && words.size() % 2 == 0 && in_order(all.cpu_idle, all.cpu) &&
         in_order(all.gpu_idle, all.gpu);
}

/// A file's name, as it is from the present folder, which the program may leave. Empty if it is switched off.
std::string read_path(const environment& variable, const char* name) {
  const std::string value(trimmed(variable(name)));
  const std::string word = lowercase(value);
  if (value.empty() || is_off(word) || word == "none") return {};
  if (is_on(word))
    throw error(std::string(name) + "=\"" + value + "\" is not valid; use a file's name, or none");
  std::error_code failure;
  const std::filesystem::path whole = std::filesystem::absolute(value, failure);
  return failure ? value : whole.string();
}

std::vector<int> indices(int first, int last) {
  std::vector<int> result(static_cast<std::size_t>(last - first));
  std::iota(result.begin(), result.end(), first);
  return result;
}

}  // namespace

settings read_settings(const environment& variable) {
  settings wanted;
  const auto read = [&](const char* name, parser& parse, const char* right_values) {
    const std::string_view value = trimmed(variable(name));
    if (value.empty() || parse(lowercase(value), wanted)) return;
    throw error(std::string(name) + "=\"" + std::string(value) + "\" is not valid; use " + right_values);
  };
  read("YOKE_DEVICES", parse_devices, "cpu, gpu, gpu0, gpu1, ..., or a list such as cpu,gpu0");
  read("YOKE_GPU_MEMORY", parse_gpu_memory, "a number of bytes, or a size such as 512M, 1.5G or 2GiB");
  read("YOKE_VECTOR", parse_vector, "baseline, avx2 or avx512");
  read("YOKE_CHECK", parse_flag<&settings::check>, "1 or 0");
  read("YOKE_EXPLAIN", parse_flag<&settings::explain>, "1 or 0");
  read("YOKE_WATTS", parse_watts,
       "a list such as cpu=150,cpu_idle=40, of cpu, cpu_one, cpu_idle, gpu, gpu_copying and gpu_idle, each "
       "once and with no idle figure above the busy one");
  wanted.trace = read_path(variable, "YOKE_TRACE");
  wanted.profile = read_path(variable, "YOKE_PROFILE");
  wanted.use_profile = !wanted.profile.empty() || trimmed(variable("YOKE_PROFILE")).empty();
  const node_place place = read_node_place(variable);
  wanted.local_rank = place.rank;
  wanted.local_ranks = place.ranks;
  return wanted;
}

const settings& current_settings() {
  static const settings* const wanted = new settings(read_settings(process_environment));
  return *wanted;
}

std::vector<int> allowed_gpus(const settings& wanted, int count) {
  if (count <= 0) return {};
  for (const int index : wanted.gpus) {
    if (index < count) continue;
    std::string present = "cpu, gpu";
    for (const int i : indices(0, count)) present += ", gpu" + std::to_string(i);
    throw error("YOKE_DEVICES names gpu" + std::to_string(index) + ", which CUDA does not see; use " +
                present + ", or a list of those");
  }
  if (!wanted.every_gpu) return wanted.gpus;
  if (wanted.local_ranks >= count) return {wanted.local_rank % count};
  // Neighbouring GPUs tend to share a socket, as neighbouring ranks do.
  return indices(wanted.local_rank * count / wanted.local_ranks,
                 (wanted.local_rank + 1) * count / wanted.local_ranks);
}

}  // namespace yoke::detail
