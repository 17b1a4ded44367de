// A scene's file, but for its media.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "scene/parts.hpp"

namespace scatter {
namespace {

constexpr double degree = std::numbers::pi / 180;
constexpr double metres_in_a_nanosecond = light_speed * 1e-9;

/// A number, a list, or a range.
std::vector<double> read_series(const toml_value& value, const number_range& range) {
  constexpr std::int64_t most_points = 10'000;
  std::vector<double> series;
  if (!value.is_table()) {
    for (const toml_value& item : value.items()) series.push_back(item.number(range));
    if (series.empty() || series.size() > most_points) value.fail("must have from 1 to 10,000 values");
    return series;
  }
  value.allow_only({"from", "to", "points", "log"});
  const double from = value["from"].number(range), to = value["to"].number(range);
  const std::int64_t points = value["points"].integer_or(21, 2, most_points);
  const bool in_logarithm = value["log"].boolean_or(false);
  for (std::int64_t i = 0; i < points; ++i) {
    const double share = static_cast<double>(i) / static_cast<double>(points - 1);
    series.push_back(in_logarithm ? from * std::pow(to / from, share) : std::lerp(from, to, share));
  }
  return series;
}

void read_wavelengths(const toml_value& source, scene& into) {
  const std::string_view key = one_of(source, {"wavelength_um", "frequency_ghz"});
  if (key.empty()) return;
  into.by_frequency = key == "frequency_ghz";
  for (const double each : read_series(source[key], {1e-4, 1e9}))
    into.wavelengths.push_back(into.by_frequency ? metres_in_a_nanosecond / each : each * 1e-6);
}

vec3 heading_of(double zenith, double azimuth) {
  // Exact on the axes, so that a beam along a face of a voxel stays on one side of it.
  const auto tidy = [](double x) { return std::abs(x) < 1e-15 ? 0.0F : static_cast<float>(x); };
  const double flat = std::sin(zenith * degree);
  return {tidy(flat * std::cos(azimuth * degree)), tidy(flat * std::sin(azimuth * degree)),
          tidy(std::cos(zenith * degree))};
}

/// Half of a full angle, as the chord that it spans on the unit sphere.
double chord_of(double full_degrees) { return 2 * std::sin(full_degrees * degree / 4); }

/// A place along x or y. On a face between voxels, it is in the later one.
void place_across(const toml_value& value, float half, std::int32_t cells, std::int32_t& cell,
                  float& offset) {
  if (half == endless) {
    offset = static_cast<float>(value.number_or(0, {-1e9, 1e9}));
    return;
  }
  constexpr double rounding = 2e-7;
  const double at = value ? value.number() / (2.0 * half) : cells / 2.0;
  if (at < 0 || at > cells * (1 + rounding))
    value.fail(fmt::format("must be on the grid, from 0 to {:.6g}", 2.0 * half * cells));
  cell = std::min(static_cast<std::int32_t>(at * (1 + rounding)), cells - 1);
  offset = static_cast<float>(std::clamp(2 * (at - cell) - 1, -1.0, 1.0) * half);
}

void place_down(const toml_value& value, const scene& described, place& at) {
  double depth = value.number({0, std::min(described.depth() * (1 + 1e-12), 1e9)});
  const std::vector<double>& heights = described.heights;
  for (; at.cell.z + 1 < described.kernel.cells.z && depth >= heights[at.cell.z] * (1 - 1e-9); ++at.cell.z)
    depth -= heights[at.cell.z];
  at.offset.z = static_cast<float>(std::clamp(depth, 0.0, heights[at.cell.z]));
}

void read_source(const toml_value& table, scene& into) {
  enum : std::size_t { sun, pencil, beam };
  world& kernel = into.kernel;
  emitter& source = kernel.source;
  const std::size_t type = table["type"] ? table["type"].choice({"sun", "pencil", "beam"}) : sun;
  if (type == sun)
    none_of(table, {"position_m"}, R"(the sun shines everywhere; set type = "pencil" or "beam")");
  if (type != beam) none_of(table, {"radius_m", "divergence_deg", "profile"}, "the type is not \"beam\"");
  into.sunlit = type == sun;
  source.floods = type == sun && into.is_grid;

  std::vector<toml_value> position = table["position_m"].items();
  if (table["position_m"] && position.size() != 2 && position.size() != 3)
    table["position_m"].fail("must be [x, y] on the top, or [x, y, z] inside");
  position.resize(std::max<std::size_t>(position.size(), 2), table["position_m"]);
  place_across(position[0], kernel.half_x, kernel.cells.x, source.start.cell.x, source.start.offset.x);
  place_across(position[1], kernel.half_y, kernel.cells.y, source.start.cell.y, source.start.offset.y);
  source.inside = position.size() == 3;
  if (source.inside) place_down(position[2], into, source.start);

  const number_range zeniths{.min = 0, .max = source.inside ? 180.0 : 90.0, .below_max = !source.inside};
  source.heading =
      heading_of(table["zenith_deg"].number_or(0, zeniths), table["azimuth_deg"].number_or(0, {-360, 360}));
  if (type != beam) return;
  const double widest = into.is_grid ? 1e6 * std::min(kernel.half_x, kernel.half_y) : lengths.max;
  source.radius = static_cast<float>(table["radius_m"].number_or(0, {0, widest}));
  source.gaussian = table["profile"] && table["profile"].choice({"flat", "gaussian"}) == 1;
  const double chord = chord_of(table["divergence_deg"].number_or(0, {0, source.gaussian ? 60.0 : 360.0}));
  source.spread = static_cast<float>(chord * chord / 2);
}

void read_receiver(const toml_value& table, scene& into) {
  table.allow_only({"face", "position_m", "radius_m", "field_of_view_deg", "zenith_deg", "azimuth_deg"});
  if (!table) return;
  const emitter& source = into.kernel.source;
  detector& receiver = into.kernel.receiver;
  receiver.present = true;
  receiver.face = table["face"] && table["face"].choice({"bottom", "top"}) == 1 ? fate::top : fate::bottom;
  const bool below = receiver.face == fate::bottom;
  if (below && std::isinf(into.depth())) table.fail("is under an infinite layer; set face = \"top\"");
  if (below && into.kernel.has_ground)
    table.fail("would be under the ground; set face = \"top\", or leave out [ground]");
  if (into.sunlit && !into.is_grid)
    none_of(table, {"position_m", "radius_m"}, "the sun lights layers alike everywhere");

  // Unless it is told otherwise, it faces the source, or looks along the beam from behind it.
  const bool ahead = below == (source.heading.z >= 0);
  receiver.heading = scaled(source.heading, ahead ? 1 : -1);
  if (table["zenith_deg"] || table["azimuth_deg"]) {
    receiver.heading =
        heading_of(table["zenith_deg"].number({0, 90}), table["azimuth_deg"].number_or(0, {-360, 360}));
    if (!below) receiver.heading.z = -receiver.heading.z;
  }
  receiver.chord =
      static_cast<float>(chord_of(table["field_of_view_deg"].number_or(360, {1e-4, 360}))) * 1.000001F;
  if (table["radius_m"]) receiver.radius = static_cast<float>(table["radius_m"].number(lengths));

  const vec3 from = into.kernel.on_face(source.start);
  const double start = std::accumulate(into.heights.begin(), into.heights.begin() + source.start.cell.z,
                                       double{source.start.offset.z});
  const double reach = source.heading.z == 0 ? 0 : ((below ? into.depth() : 0) - start) / source.heading.z;
  double spot[] = {from.x + reach * source.heading.x, from.y + reach * source.heading.y};
  const double widths[] = {2.0 * into.kernel.half_x * into.kernel.cells.x,
                           2.0 * into.kernel.half_y * into.kernel.cells.y};
  for (std::size_t axis = 0; axis < 2; ++axis) {
    if (into.kernel.periodic) spot[axis] -= widths[axis] * std::floor(spot[axis] / widths[axis]);
    const number_range range =
        into.is_grid ? number_range{0, widths[axis] * (1 + 1e-6)} : number_range{-1e9, 1e9};
    if (table["position_m"]) spot[axis] = table["position_m"].items(2)[axis].number(range);
  }
  receiver.x = static_cast<float>(spot[0]);
  receiver.y = static_cast<float>(spot[1]);
}

ruler ruler_over(double from, double to, std::int64_t bins) {
  return {static_cast<std::uint32_t>(bins), static_cast<float>(from),
          static_cast<float>(static_cast<double>(bins) / (to - from))};
}

/// Each returns why it cannot record its distribution, or nothing.
const char* record_maps(const toml_value& table, scene& into) {
  recording& record = into.kernel.record;
  if (into.is_grid) {
    none_of(table, {"map_width_m", "map_bins"}, "a grid's maps have a pixel for each column");
    const triple<std::int32_t>& cells = into.kernel.cells;
    record.map_by_cell = true;
    record.map_x = ruler_over(0, 2.0 * into.kernel.half_x * cells.x, cells.x);
    record.map_y = ruler_over(0, 2.0 * into.kernel.half_y * cells.y, cells.y);
    return nullptr;
  }
  if (into.sunlit) return "the sun lights layers alike everywhere";
  if (!table["map_width_m"] && std::isinf(into.depth())) return "an infinite layer needs map_width_m";
  const double half = table["map_width_m"].number_or(4 * into.depth(), lengths) / 2;
  const std::int64_t bins = table["map_bins"].integer_or(101, 1, 4096);
  const vec3& middle = into.kernel.source.start.offset;
  record.map_x = ruler_over(middle.x - half, middle.x + half, bins);
  record.map_y = ruler_over(middle.y - half, middle.y + half, bins);
  return nullptr;
}

const char* record_angles(const toml_value& table, scene& into) {
  into.kernel.record.zeniths = static_cast<std::uint32_t>(table["zenith_bins"].integer_or(45, 1, 1800));
  into.kernel.record.azimuths = static_cast<std::uint32_t>(table["azimuth_bins"].integer_or(36, 1, 1800));
  return nullptr;
}

const char* record_times(const toml_value& table, scene& into) {
  if (!into.has_scale) return "times need every layer's thickness_m";
  double from = 0, to = into.kernel.timed() ? into.kernel.longest_path : 10 * into.depth();
  if (table["time_ns"]) {
    const std::vector<toml_value> range = table["time_ns"].items(2);
    const double first = range[0].number({0, 1e12});
    from = first * metres_in_a_nanosecond;
    to = range[1].number({.min = first + 1e-9, .max = 1e12}) * metres_in_a_nanosecond;
  }
  if (std::isinf(to)) return "an infinite layer needs time_ns = [from, to]";
  into.kernel.record.path = ruler_over(from, to, table["time_bins"].integer_or(200, 1, 100'000));
  return nullptr;
}

const char* record_absorbed(const toml_value& /*table*/, scene& into) {
  into.kernel.record.absorbed = true;
  return nullptr;
}

void read_output(const toml_value& table, const overrides& given, scene& into) {
  table.allow_only({"folder", "format", "record", "map_width_m", "map_bins", "zenith_bins", "azimuth_bins",
                    "time_ns", "time_bins"});
  if (table["folder"]) into.folder = table["folder"].path();
  into.folder = given.folder.value_or(into.folder);
  into.as_csv = table["format"] && table["format"].choice({"npy", "csv"}) == 1;
  if (table && into.folder.empty()) table.fail("needs a folder, here or with --output");
  if (into.wavelengths.size() > 1) none_of(table, {"record"}, "a sweep records only its totals");
  if (into.folder.empty() || into.wavelengths.size() > 1) return;

  constexpr std::size_t most_rows = std::size_t{1} << 22;
  if (into.as_csv && into.kernel.cell_count() > most_rows)
    table["format"].fail("must be \"npy\" for over 2^22 voxels");
  constexpr decltype(&record_maps) recorders[] = {record_maps, record_angles, record_times, record_absorbed};
  for (const toml_value& name : table["record"].items()) {
    const char* const obstacle = recorders[name.choice({"maps", "angles", "times", "absorbed"})](table, into);
    if (obstacle != nullptr) name.fail(fmt::format("cannot be met: {}", obstacle));
  }
  if (table["record"]) return;
  for (const auto recorder : recorders) recorder(table, into);
}

void read_run(const toml_value& file, const overrides& given, scene& into) {
  goal& until = into.until;
  until.error = given.error.value_or(file["error"].number_or(0, {1e-9, 1}));
  until.relative_error = file["relative_error"].number_or(0, {1e-6, 1});
  const bool by_error = until.error != 0 || until.relative_error != 0;
  until.photons = given.photons.value_or(
      file["photons"].integer_or(by_error ? 1'000'000'000 : 1'000'000, 2, most_photons));
  if (!into.kernel.receiver.present && std::isinf(into.depth()))
    none_of(file, {"relative_error"}, "nothing gets through an infinite layer");
  into.kernel.seed = given.seed.value_or(file["seed"].integer_or(1, 0));
  into.kernel.most_events =
      static_cast<std::uint32_t>(file["max_events"].integer_or(1'000'000, 1, 100'000'000));
  if (!into.has_scale) none_of(file, {"time_limit_ns"}, "a layer has no thickness_m");
  if (file["time_limit_ns"])
    into.kernel.longest_path =
        static_cast<float>(file["time_limit_ns"].number({1e-9, 1e12}) * metres_in_a_nanosecond);
}

}  // namespace

std::string_view one_of(const toml_value& table, const toml_value::names& keys) {
  std::string_view found;
  for (const std::string_view key : keys) {
    if (!table[key]) continue;
    if (!found.empty()) table[key].fail(fmt::format("cannot stand beside {}; give one of them", found));
    found = key;
  }
  return found;
}

void none_of(const toml_value& table, const toml_value::names& keys, std::string_view reason) {
  for (const std::string_view key : keys) {
    if (table[key]) table[key].fail(fmt::format("has no place here: {}", reason));
  }
}

double scene::depth() const { return std::accumulate(heights.begin(), heights.end(), 0.0); }

scene read_scene(const toml_value& file, const overrides& given) {
  file.check_version(1);
  file.allow_only({"version", "photons", "error", "relative_error", "seed", "max_events", "time_limit_ns",
                   "source", "layer", "grid", "ground", "receiver", "output"});
  const toml_value source = file["source"];
  source.allow_only({"type", "zenith_deg", "azimuth_deg", "position_m", "radius_m", "divergence_deg",
                     "profile", "wavelength_um", "frequency_ghz"});
  scene described;
  read_wavelengths(source, described);
  read_media(file, described);
  read_source(source, described);
  if (const toml_value ground = file["ground"]) {
    ground.allow_only({"albedo"});
    if (std::isinf(described.depth()))
      ground.fail("lies under an infinite layer, where nothing can reach it");
    described.kernel.has_ground = true;
    described.kernel.ground_albedo = static_cast<float>(ground["albedo"].number(shares));
  }
  read_receiver(file["receiver"], described);
  read_run(file, given, described);
  read_output(file["output"], given, described);
  return described;
}

}  // namespace scatter
