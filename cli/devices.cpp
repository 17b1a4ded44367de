#include "devices.hpp"

#include <fmt/core.h>

#include "support/format.hpp"
#include "support/json.hpp"
#include "support/table.hpp"

namespace yoke::cli {
namespace {

using support::align;
using support::column;
using support::json;
using support::or_null;

// In a device_info, zero and the empty text stand for what is unknown or does not apply.
template <class T>
std::string or_dash(const T& value) {
  return value == T{} ? "-" : fmt::format("{}", value);
}

std::string memory(std::size_t bytes) { return bytes == 0 ? "-" : support::format_bytes(bytes); }

std::string rate(double bytes_a_second) {
  return bytes_a_second == 0 ? "-" : support::format_quantity(bytes_a_second, "B/s");
}

}  // namespace

std::string devices_table(const std::vector<device_info>& all) {
  std::vector<std::vector<std::string>> rows;
  std::string problems;
  for (const device_info& device : all) {
    const bool usable = device.problem.empty();
    rows.push_back({device.id, or_dash(device.name), or_dash(device.cores), or_dash(device.instructions),
                    memory(device.memory), rate(device.upload_rate), rate(device.download_rate),
                    usable ? "yes" : "no"});
    if (!usable) problems += fmt::format("{}: {}\n", device.id, device.problem);
  }
  const std::vector<column> columns{{"Device"},
                                    {"Name"},
                                    {"Cores", align::right},
                                    {"Instructions"},
                                    {"Memory", align::right},
                                    {"Upload", align::right},
                                    {"Download", align::right},
                                    {"Usable"}};
  return format_table(columns, rows) + (problems.empty() ? "" : '\n' + problems);
}

std::string devices_json(const std::vector<device_info>& all) {
  json list = json::array();
  for (const device_info& device : all) {
    list.push(json::object({{"id", device.id},
                            {"kind", device.kind == device_kind::cpu ? "cpu" : "gpu"},
                            {"name", or_null(device.name)},
                            {"cores", or_null(device.cores)},
                            {"instructions", or_null(device.instructions)},
                            {"memory", or_null(device.memory)},
                            {"upload_rate", or_null(device.upload_rate)},
                            {"download_rate", or_null(device.download_rate)},
                            {"usable", device.problem.empty()},
                            {"problem", or_null(device.problem)}}));
  }
  return json::object({{"devices", list}}).text();
}

}  // namespace yoke::cli
