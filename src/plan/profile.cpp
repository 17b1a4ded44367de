// The only file of the library that includes nlohmann's header.
#include "plan/profile.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <span>
#include <stdexcept>

namespace yoke::detail {
namespace {

using nlohmann::json;

constexpr std::string_view format = "yoke profile";
/// How every profile starts, less blanks, since members are printed in the order of their names.
constexpr std::string_view opening = R"({"format":"yokeprofile")";

constexpr double nanosecond = 1e-9;
constexpr double largest = 1e18;
constexpr std::array sampled_routes{route::alone, route::together,   route::streaming,
                                    route::gpu,   route::gpu_staged, route::split};

void require(bool holds) {
  if (!holds) throw std::out_of_range("a value is out of range");
}

double number(const json& value, double least = 0, double most = largest) {
  const auto result = value.get<double>();
  require(result >= least && result <= most);
  return result;
}
double positive(const json& value) { return number(value, 1 / largest); }
int integer(const json& value, int least, int most) { return static_cast<int>(number(value, least, most)); }

std::string name(const json& value) {
  constexpr std::size_t longest = 300;
  auto text = value.get<std::string>();
  require(text.size() <= longest);
  return text;
}

template <class T>
std::span<const T> first(const std::vector<T>& all, std::size_t most) {
  return {all.data(), std::min(all.size(), most)};
}
std::span<const json> items(const json& list, std::size_t most) {
  return first(list.get_ref<const json::array_t&>(), most);
}

std::int64_t whole(double value) { return std::llround(value); }

// A sample is a row of integers: size, bytes, up, down, in_turn, the CPU's share in thousandths, and then
// nanoseconds for one core and for each route.
json print(const sample& at) {
  json row = json::array();
  for (const double value : {at.size, at.bytes, at.staged.up, at.staged.down, at.staged.in_turn,
                             1000 * at.cpu_share, std::max(at.core / nanosecond, 1.0)}) {
    row.push_back(whole(value));
  }
  for (const route how : sampled_routes) row.push_back(whole(at.seconds[how] / nanosecond));
  return row;
}

sample parse_sample(const json& row) {
  std::size_t column = 0;
  const auto next = [&](double least, double most = largest) {
    return number(row.at(column++), least, most);
  };
  sample at{.size = next(1), .bytes = next(1), .staged = {next(0), next(0), next(0), true}};
  require(at.staged.in_turn <= at.staged.up + at.staged.down + 1);
  at.cpu_share = next(0, 1000) / 1000;
  at.core = next(1) * nanosecond;
  for (const route how : sampled_routes) at.seconds[how] = std::round(next(0)) * nanosecond;
  return at;
}

json print(const calibration& measured) {
  json made;
  made["gpu"] = measured.gpu;
  made["link"]["up"] = measured.link.up;
  made["link"]["down"] = measured.link.down;
  made["link"]["round_trip"] = measured.link.round_trip;
  for (const constant_name& each : constant_names)
    made["constants"][each.name] = measured.constants.*each.member;
  json& curves = made["kernels"] = json::array();
  std::size_t room = profile::most_samples;
  for (const curve& kernel : measured.curves) {
    json& next = curves.emplace_back();
    next["name"] = kernel.name;
    next["algorithm"] = kernel.algorithm;
    next["work"] = kernel.work;
    next["waits"] = kernel.waits;
    next["trivial"] = kernel.trivial;
    json& rows = next["samples"] = json::array();
    for (const sample& at : first(kernel.samples, room)) rows.push_back(print(at));
    room -= rows.size();
  }
  return made;
}

calibration parse_calibration(const json& from) {
  constexpr std::size_t most_kernels = 100;
  const json& link = from.at("link");
  calibration made{name(from.at("gpu")),
                   {positive(link.at("up")), positive(link.at("down")), positive(link.at("round_trip"))}};
  for (const constant_name& each : constant_names)
    made.constants.*each.member = positive(from.at("constants").at(each.name));
  std::size_t room = profile::most_samples;
  for (const json& kernel : items(from.at("kernels"), most_kernels)) {
    curve next{name(kernel.at("name")), name(kernel.at("algorithm")), positive(kernel.at("work")),
               kernel.at("waits").get<bool>(), kernel.at("trivial").get<bool>()};
    for (const json& row : items(kernel.at("samples"), room)) next.samples.push_back(parse_sample(row));
    room -= next.samples.size();
    made.curves.push_back(std::move(next));
  }
  return made;
}

// A site is a row too: hash, size class, GPU's gain, eagerness, and a row for each timing: route, place,
// traffic, rate, and the seconds and retries of its neglect.
json print(const remembered_site& known) {
  json timings = json::array();
  for (const remembered_site::timing& each : first(known.timings, profile::most_timings)) {
    timings.push_back(
        json::array({route_names[static_cast<std::size_t>(each.of.how)], each.of.place, each.of.traffic,
                     each.rate, each.neglected.seconds, each.neglected.retries}));
  }
  return json::array({known.site, known.size_class, known.gpu_gain, known.eagerness, std::move(timings)});
}

remembered_site parse_site(const json& row) {
  constexpr int most = 200;
  require(row.at(0).is_number_unsigned());
  remembered_site made{row.at(0).get<std::uint64_t>(), integer(row.at(1), 0, most), number(row.at(2)),
                       number(row.at(3), 0.01, 100)};
  for (const json& each : items(row.at(4), profile::most_timings)) {
    const auto* const how = std::ranges::find(route_names, name(each.at(0)));
    require(how != route_names.end());
    made.timings.push_back({{static_cast<route>(how - route_names.begin()),
                             integer(each.at(1), lane::several, most), integer(each.at(2), 0, most)},
                            positive(each.at(3)),
                            {number(each.at(4)), integer(each.at(5), 0, record::most_retries)}});
  }
  return made;
}

json print(const machine_profile& machine) {
  json made;
  made["key"] = machine.key;
  made["cuda_start"] = machine.cuda_start;
  json& watts = made["watts"] = json::object();
  for (const power_name& each : power_names) {
    if (const std::optional<double>& value = machine.watts.*each.member) watts[each.name] = *value;
  }
  json& tuned = made["tuned"] = json::array();
  for (const calibration& each : first(machine.tuned, profile::most_calibrations))
    tuned.push_back(print(each));
  json& sites = made["sites"] = json::array();
  for (const remembered_site& each : first(machine.sites, profile::most_sites)) sites.push_back(print(each));
  return made;
}

machine_profile parse_machine(const json& from) {
  machine_profile made{name(from.at("key")), number(from.at("cuda_start"))};
  const json& watts = from.at("watts");
  for (const power_name& each : power_names) {
    if (watts.contains(each.name)) made.watts.*each.member = number(watts.at(each.name));
  }
  for (const json& each : items(from.at("tuned"), profile::most_calibrations))
    made.tuned.push_back(parse_calibration(each));
  for (const json& each : items(from.at("sites"), profile::most_sites))
    made.sites.push_back(parse_site(each));
  return made;
}

/// Whether `text` could be the start of a profile. A crash can leave zero bytes in place of the rest.
bool starts_as_profile(std::string_view text) {
  constexpr std::string_view ignored{" \t\r\n\0\xEF\xBB\xBF", 8};
  std::size_t matched = 0;
  for (const char next : text) {
    if (matched == opening.size()) break;
    if (ignored.find(next) == std::string_view::npos && next != opening[matched++]) return false;
  }
  return true;
}

std::string dump(const json& value) { return value.dump(-1, ' ', false, json::error_handler_t::replace); }

}  // namespace

const machine_profile* profile::find(std::string_view key) const {
  const auto found = std::ranges::find(machines, key, &machine_profile::key);
  return found == machines.end() ? nullptr : &*found;
}

machine_profile& profile::use(std::string_view key) {
  auto found = std::ranges::find(machines, key, &machine_profile::key);
  if (found == machines.end()) found = machines.insert(found, {std::string(key)});
  std::rotate(machines.begin(), found, found + 1);
  return machines.front();
}

parsed_profile parse_profile(std::string_view text) {
  using state = parsed_profile::state;
  try {
    const json from = json::parse(text);
    if (!from.contains("format") || from["format"] != format)
      return {state::foreign, {}, "it is not a profile"};
    if (positive(from.at("version")) > profile::version)
      return {state::newer, {}, "it is from a later release of Yoke"};
    parsed_profile made{state::whole};
    for (const json& each : items(from.at("machines"), profile::most_machines))
      made.content.machines.push_back(parse_machine(each));
    return made;
  } catch (const json::exception& cause) {
    // Errors of syntax, and numbers that overflow, come before the format is known.
    constexpr int overflow = 406;
    const bool unread = dynamic_cast<const json::parse_error*>(&cause) != nullptr || cause.id == overflow;
    const std::string_view message = cause.what();
    return {unread && !starts_as_profile(text) ? state::foreign : state::damaged,
            {},
            std::string(message.substr(message.find("] ") + 2, 200))};
  } catch (const std::out_of_range& cause) {
    return {state::damaged, {}, cause.what()};
  }
}

std::string print_profile(const profile& content) {
  json made;
  made["format"] = format;
  made["version"] = profile::version;
  json& machines = made["machines"] = json::array();
  for (const machine_profile& each : first(content.machines, profile::most_machines))
    machines.push_back(print(each));
  return dump(made) + "\n";
}

std::string json_quoted(std::string_view text) { return dump(json(text)); }

}  // namespace yoke::detail
