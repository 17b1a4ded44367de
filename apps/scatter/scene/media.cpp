// Layers, grids and their particles, from a scene's file.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <stdexcept>

#include "common/npy.hpp"
#include "scene/parts.hpp"

namespace scatter {
namespace {

using yoke::support::infinity;

/// Deeper than this, a float cannot tell one free path from the next.
constexpr double deepest = 1e6;

/// Runs `step`, and puts the value's place before any failure.
template <class Step>
auto blaming(const toml_value& value, const Step& step) {
  try {
    return step();
  } catch (const std::runtime_error& failure) {
    value.fail(fmt::format("cannot be used: {}", failure.what()));
  }
}

class media_reader {
 public:
  explicit media_reader(scene& into) : scene_(into) {}

  void read_layers(const toml_value& list) {
    constexpr std::size_t most_layers = 10'000;
    const std::vector<toml_value> layers = list.tables();
    if (layers.empty() || layers.size() > most_layers) list.fail("must be given from 1 to 10,000 times");
    for (const toml_value& layer : layers) {
      layer.allow_only(
          {"thickness_m", "optical_depth", "extinction_per_m", "albedo", "asymmetry", "index", "particles"});
      if (!scene_.heights.empty() && std::isinf(scene_.heights.back()))
        layer.fail("lies under an infinite layer, where nothing can reach it");
      const toml_value thickness = layer["thickness_m"];
      const bool infinite =
          layer["optical_depth"] && std::isinf(layer["optical_depth"].number({0, infinity}));
      if (infinite) none_of(layer, {"thickness_m"}, "the optical depth is infinite");
      if (!layer["optical_depth"] && !thickness) layer.fail("needs optical_depth, thickness_m or both");
      const bool bottomless = thickness && std::isinf(thickness.number({0, infinity}));
      if (bottomless) none_of(layer, {"optical_depth"}, "the thickness is infinite; give extinction_per_m");
      scene_.has_scale &= static_cast<bool>(thickness);
      scene_.heights.push_back(infinite || bottomless ? infinity : thickness.number_or(1, lengths));
      scene_.fillings.push_back(read_filling(layer, scene_.heights.back()));
    }
    scene_.kernel.cells.z = static_cast<std::int32_t>(layers.size());
  }

  void read_grid(const toml_value& grid) {
    grid.allow_only({"cells", "size_m", "sides", "optical_depth", "extinction_per_m", "albedo", "asymmetry",
                     "index", "particles"});
    scene_.is_grid = true;
    if (grid["cells"]) {
      for (const toml_value& count : grid["cells"].items(3)) shape_.push_back(count.integer(1, most_cells));
      const double cells = static_cast<double>(shape_[0] * shape_[1]) * static_cast<double>(shape_[2]);
      if (cells > most_cells)
        grid["cells"].fail(fmt::format("makes {:.3g} voxels; the limit is 2^27", cells));
    }
    const std::vector<toml_value> sides = grid["size_m"].items(3);
    const double size[] = {sides[0].number(lengths), sides[1].number(lengths), sides[2].number(lengths)};
    if (!grid["sides"]) grid["sides"].fail(R"(is missing; it must be "open" or "periodic")");
    scene_.kernel.periodic = grid["sides"].choice({"open", "periodic"}) == 1;
    filling held = read_filling(grid, 1);
    if (shape_.empty()) grid.fail("needs cells = [x, y, z], or an .npy file to give its shape");

    scene_.heights.assign(shape_[2], size[2] / static_cast<double>(shape_[2]));
    if (grid["optical_depth"] && held.extinction) {
      for (double& each : held.extinction->values) each /= scene_.heights[0];
    } else if (held.extinction) {
      if (const double depth = std::ranges::max(held.extinction->values) * scene_.heights[0]; depth > deepest)
        grid["extinction_per_m"].fail(
            fmt::format("gives a voxel an optical depth of {:.3g}; the limit is {:g}", depth, deepest));
    }
    scene_.fillings.push_back(std::move(held));
    scene_.kernel.cells = {static_cast<std::int32_t>(shape_[0]), static_cast<std::int32_t>(shape_[1]),
                           static_cast<std::int32_t>(shape_[2])};
    scene_.kernel.half_x = static_cast<float>(size[0] / 2 / static_cast<double>(shape_[0]));
    scene_.kernel.half_y = static_cast<float>(size[1] / 2 / static_cast<double>(shape_[1]));
  }

 private:
  /// A number; or, for a grid, an .npy file or a list of every voxel's number.
  field read_field(const toml_value& value, const number_range& range) {
    if (!scene_.is_grid || !(value.is_text() || value.is_array())) return {{value.number(range)}};
    if (value.is_array()) {
      if (shape_.empty()) value.fail("is a list, so the grid needs cells = [x, y, z]");
      field listed;
      for (const toml_value& item : value.items(shape_[0] * shape_[1] * shape_[2]))
        listed.values.push_back(item.number(range));
      return listed;
    }
    if (value.text().find_first_not_of("0123456789.eE+-") == std::string::npos)
      value.fail("must be a number without quotes, or the name of an .npy file");
    const std::string path = value.path();
    yoke::apps::npy_array array = blaming(value, [&] { return yoke::apps::read_npy(path, most_cells); });
    const std::string shape = yoke::apps::format_shape(array.shape);
    if (array.shape.size() != 3 || array.values.empty())
      value.fail(fmt::format("needs voxels along x, y and z, but {} has the shape {}", path, shape));
    if (shape_.empty()) shape_ = array.shape;
    if (shape_ != array.shape)
      value.fail(
          fmt::format("needs the shape {}, but {} has {}", yoke::apps::format_shape(shape_), path, shape));
    const auto wrong = std::find_if(array.values.begin(), array.values.end(), [&](double x) {
      return std::isnan(x) || x < range.min || x > range.max;
    });
    if (wrong == array.values.end()) return {std::move(array.values)};
    const auto at = static_cast<std::size_t>(wrong - array.values.begin());
    value.fail(fmt::format("must be from {:g} to {:g}, but {} has {:g} at [{}, {}, {}]", range.min, range.max,
                           path, *wrong, at / shape_[2] / shape_[1], at / shape_[2] % shape_[1],
                           at % shape_[2]));
  }

  filling read_filling(const toml_value& table, double height) {
    filling held;
    if (table["index"]) held.index = read_field(table["index"], {1, 10});
    const std::string_view strength = one_of(table, {"optical_depth", "extinction_per_m"});
    if (strength == "extinction_per_m") {
      held.extinction =
          read_field(table[strength], {0, scene_.is_grid || std::isinf(height) ? 1e12 : deepest / height});
    } else if (!strength.empty()) {
      held.extinction = std::isinf(height) ? field{{1}} : read_field(table[strength], {0, deepest});
      if (!scene_.is_grid && !std::isinf(height)) held.extinction->values[0] /= height;
    }
    if (table["particles"]) {
      read_particles(table, held);
    } else if (!held.extinction) {
      table.fail("needs optical_depth, extinction_per_m or particles");
    } else {
      const bool clear = !held.extinction->varies() && (*held.extinction)[0] == 0;
      if (!clear || table["albedo"]) held.albedo = read_field(table["albedo"], shares);
      if (table["asymmetry"]) held.asymmetry = read_field(table["asymmetry"], {-0.9999, 0.9999});
    }
    return held;
  }

  void read_particles(const toml_value& table, filling& held) {
    constexpr std::size_t most_populations = 16;
    none_of(table, {"albedo", "asymmetry"}, "the particles settle it");
    if (held.index.varies()) table["index"].fail("must be one number where there are particles");
    const toml_value list = table["particles"];
    if (scene_.wavelengths.empty()) list.fail("needs wavelength_um or frequency_ghz under [source]");
    if (held.extinction && scene_.wavelengths.size() > 1)
      list.fail("would have one optical depth at every wavelength; give mass_g_m3 or number_per_cm3 instead");
    const std::vector<toml_value> entries = list.tables();
    if (entries.empty() || entries.size() > most_populations) list.fail("must be given from 1 to 16 times");
    for (const toml_value& entry : entries) {
      entry.allow_only({"material", "temperature_c", "density_g_cm3", "distribution", "radius_um",
                        "effective_variance", "geometric_sd", "rain_mm_h", "mass_g_m3", "number_per_cm3"});
      population one{read_material_of(entry), read_sizes(entry), 1};
      const field amount = read_amount(entry, one, held.extinction && entries.size() == 1);
      if (entries.size() == 1) {
        held.amount = amount;
      } else if (amount.varies()) {
        entry.fail("varies by voxel, so it must be the grid's only kind of particle");
      } else {
        one.number *= amount[0];
      }
      for (const double wavelength : scene_.wavelengths)
        blaming(entry, [&] { one.check(wavelength, held.index[0]); });
      held.particles.push_back(std::move(one));
    }
  }

  material read_material_of(const toml_value& entry) {
    const toml_value value = entry["material"];
    const std::string name = value.is_table() ? "" : value.text();
    material found;
    if (name == "water") {
      found = water(entry["temperature_c"].number_or(0, {-40, 50}));
    } else if (name == "ice") {
      found = ice(entry["temperature_c"].number_or(-10, {-250, 0}));
    } else if (value.is_table()) {
      value.allow_only({"index", "absorption"});
      const complex_index index(value["index"].number({1e-3, 500}),
                                value["absorption"].number_or(0, {0, 500}));
      found.index = [index](double /*wavelength*/) { return index; };
    } else {
      const std::string path = value.path();
      if (name.find_first_of("./") == std::string::npos)
        value.fail("must be \"water\", \"ice\", a file from refractiveindex.info, or { index, absorption }");
      // Shared, since a file's tables are long and many layers may name it.
      std::shared_ptr<material>& shared = files_[path];
      if (!shared) shared = std::make_shared<material>(blaming(value, [&] { return read_material(path); }));
      found.index = [shared](double wavelength) { return shared->index(wavelength); };
    }
    if (!found.density) none_of(entry, {"temperature_c"}, "only the built-in water and ice have one");
    if (entry["density_g_cm3"]) found.density = 1000 * entry["density_g_cm3"].number({1e-3, 100});
    return found;
  }

  static sizes read_sizes(const toml_value& entry) {
    enum : std::size_t { single, gamma, log_normal, rain };
    const std::size_t kind =
        entry["distribution"]
            ? entry["distribution"].choice({"single", "gamma", "log-normal", "marshall-palmer"})
        : entry["rain_mm_h"] ? rain
                             : single;
    if (kind != gamma) none_of(entry, {"effective_variance"}, "the distribution is not \"gamma\"");
    if (kind != log_normal) none_of(entry, {"geometric_sd"}, "the distribution is not \"log-normal\"");
    if (kind == rain) {
      none_of(entry, {"radius_um", "mass_g_m3", "number_per_cm3"}, "the rain rate settles it");
      return sizes::rain(entry["rain_mm_h"].number({1e-3, 1000}));
    }
    none_of(entry, {"rain_mm_h"}, "the distribution is not \"marshall-palmer\"");
    const double radius = 1e-6 * entry["radius_um"].number({1e-4, 1e6});
    if (kind == gamma) return sizes::gamma(radius, entry["effective_variance"].number_or(0.1, {1e-4, 0.49}));
    if (kind == log_normal) return sizes::log_normal(radius, entry["geometric_sd"].number({1.001, 4}));
    return sizes::single(radius);
  }

  /// Sets the population's number for one unit of the amount.
  field read_amount(const toml_value& entry, population& one, bool settled) {
    const std::string_view key = one_of(entry, {"mass_g_m3", "number_per_cm3"});
    if (settled)
      none_of(entry, {"mass_g_m3", "number_per_cm3"}, "the optical depth or extinction settles it");
    if (entry["rain_mm_h"]) one.number = sizes::raindrops(entry["rain_mm_h"].number());
    if (settled || entry["rain_mm_h"]) return {{1}};
    if (key.empty()) entry.fail("needs mass_g_m3 or number_per_cm3");
    if (key == "number_per_cm3") {
      one.number = 1e6;
      return read_field(entry[key], {0, 1e15});
    }
    if (!one.made_of.density) entry.fail("needs density_g_cm3, to count the particles in that mass");
    one.number = 1e-3 / (one.made_of.density.value_or(1) * one.radii.mean_volume());
    return read_field(entry[key], {0, 1e6});
  }

  scene& scene_;
  std::vector<std::size_t> shape_;
  std::map<std::string, std::shared_ptr<material>> files_;
};

}  // namespace

void read_media(const toml_value& file, scene& into) {
  const std::string_view kind = one_of(file, {"layer", "grid"});
  if (kind.empty()) file["layer"].fail("is missing: a scene needs [[layer]] tables or a [grid]");
  if (kind == "grid") {
    media_reader(into).read_grid(file[kind]);
  } else {
    media_reader(into).read_layers(file[kind]);
  }
}

}  // namespace scatter
