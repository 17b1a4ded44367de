// The files of a run: arrays, tables, pictures and plots.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <span>

#include "common/npy.hpp"
#include "common/picture.hpp"
#include "results/report.hpp"
#include "support/chart.hpp"
#include "support/files.hpp"
#include "support/format.hpp"
#include "support/table.hpp"

namespace scatter {
namespace {

namespace support = yoke::support;

constexpr double degree = std::numbers::pi / 180;
constexpr const char* faces[] = {"top", "bottom", "receiver"};

/// Equal bins along one axis of an array.
struct scale {
  std::string name;
  std::size_t bins;
  double from, step;

  [[nodiscard]] double middle(std::size_t bin) const {
    return from + (static_cast<double>(bin) + 0.5) * step;
  }
  [[nodiscard]] double length() const { return static_cast<double>(bins) * step; }
};

scale scale_of(const char* name, const ruler& bins, double unit = 1) {
  return {name, bins.bins, bins.from * unit, unit / bins.scale};
}

struct column {
  std::string key;
  std::vector<double> values;
};

class writer {
 public:
  explicit writer(const scene& described) : scene_(described), record_(described.kernel.record) {}

  std::vector<std::string> names;

  void write_text(const std::string& name, const std::string& text) {
    support::write_file(path_of(name), text);
  }

  void write_maps(std::span<const double> bins) {
    const scale x = scale_of("x_m", record_.map_x), y = scale_of("y_m", record_.map_y);
    for (std::size_t face = 0; face < 2; ++face) {
      const std::span part = bins.subspan(face * record_.map_size(), record_.map_size());
      std::vector<double> map(part.begin(), part.end());
      // Sunlight is told as a flux over the incident one, so that a map's mean is the total.
      for (double& each : map) each *= scene_.sunlit ? record_.map_size() : 1;
      const std::string name = fmt::format("map_{}", faces[face]);
      write_array(name, {x, y}, map);
      draw(name, x, y, !scene_.sunlit, [&](std::size_t i, std::size_t j) { return map[i * y.bins + j]; });
    }
  }

  void write_angles(std::span<const double> bins) {
    const scale zenith{"zenith_deg", record_.zeniths, 0, 90.0 / record_.zeniths};
    const scale azimuth{"azimuth_deg", record_.azimuths, 0, 360.0 / record_.azimuths};
    std::vector<column> means{middles(zenith)};
    for (std::size_t face = 0; face < 2; ++face) {
      const std::span part =
          bins.subspan(record_.angles_at() + face * zenith.bins * azimuth.bins, zenith.bins * azimuth.bins);
      std::vector<double> intensity(part.begin(), part.end());
      column mean{fmt::format("{}_per_sr", faces[face]), std::vector<double>(zenith.bins)};
      for (std::size_t i = 0; i < intensity.size(); ++i) {
        const std::size_t ring = i / azimuth.bins;
        intensity[i] /= 2 * std::sin(zenith.middle(ring) * degree) * std::sin(zenith.step * degree / 2) *
                        azimuth.step * degree;
        mean.values[ring] += intensity[i] / static_cast<double>(azimuth.bins);
      }
      const std::string name = fmt::format("angles_{}", faces[face]);
      write_array(name, {zenith, azimuth}, intensity);
      draw(name, azimuth, zenith, true,
           [&](std::size_t i, std::size_t j) { return intensity[j * azimuth.bins + i]; });
      means.push_back(std::move(mean));
    }
    write_curves(
        "angles", means,
        {"Energy that leaves, by angle", {"Degrees from the vertical"}, {"Share in a steradian", "", true}});
  }

  void write_times(std::span<const double> bins) {
    const scale time = scale_of("time_ns", record_.path, 1e9 / light_speed);
    std::vector<column> columns{middles(time)};
    for (std::size_t face = 0; face < (scene_.kernel.receiver.present ? 3U : 2U); ++face) {
      const std::span part = bins.subspan(record_.times_at() + face * time.bins, time.bins);
      columns.push_back({faces[face], {part.begin(), part.end()}});
    }
    write_curves("times", columns,
                 {"Energy that leaves, by time of flight", {"Nanoseconds"}, {"Share in a bin", "", true}});
  }

  void write_absorbed(const std::vector<double>& absorbed) {
    const world& kernel = scene_.kernel;
    if (!scene_.is_grid) {
      const column layers = middles({"layer", absorbed.size(), 0.5, 1});
      return write_curves("absorbed", {layers, {"absorbed", absorbed}},
                          {"Absorbed energy", {"Layer, from the top"}, {"Share"}});
    }
    const scale x{"x_m", static_cast<std::size_t>(kernel.cells.x), 0, 2.0 * kernel.half_x};
    const scale y{"y_m", static_cast<std::size_t>(kernel.cells.y), 0, 2.0 * kernel.half_y};
    const scale z{"z_m", static_cast<std::size_t>(kernel.cells.z), 0, scene_.heights[0]};
    write_array("absorbed", {x, y, z}, absorbed);
    draw("absorbed", x, z, !scene_.sunlit, [&](std::size_t i, std::size_t k) {
      double sum = 0;
      for (std::size_t j = 0; j < y.bins; ++j) sum += absorbed[(i * y.bins + j) * z.bins + k];
      return sum;
    });
  }

  void write_sweep(const std::vector<outcome>& runs) {
    std::vector<column> columns{{wavelength_key(scene_), {}}, {"attenuation_db_per_km", {}}};
    support::line_chart shares{
        "Where the energy goes", {scene_.by_frequency ? "Frequency, GHz" : "Wavelength, µm"}, {"Share"}};
    for (const named_estimate& each : named_totals(scene_, {})) {
      columns.insert(columns.end(), {{each.key, {}}, {fmt::format("{}_stderr", each.key), {}}});
      shares.lines.push_back({each.label, {}, std::string_view(each.key) == "direct_transmittance"});
    }
    support::line attenuation;
    for (const outcome& result : runs) {
      const double at = as_given(scene_, result.wavelength.value_or(0));
      attenuation.points.push_back({at, decibels_per_km(scene_, result).value_or(NAN)});
      columns[0].values.push_back(at);
      columns[1].values.push_back(attenuation.points.back().y);
      const std::vector<named_estimate> found = named_totals(scene_, result.sums);
      for (std::size_t j = 0; j < found.size(); ++j) {
        columns[2 + 2 * j].values.push_back(found[j].share.value);
        columns[3 + 2 * j].values.push_back(found[j].share.error);
        shares.lines[j].points.push_back({at, found[j].share.value, found[j].share.error});
      }
    }
    write_table("sweep.csv", columns);
    const auto [least, most] = std::minmax_element(scene_.wavelengths.begin(), scene_.wavelengths.end());
    shares.x.log = *most >= 10 * *least;
    std::erase_if(shares.lines, is_flat_zero);
    write_text("sweep.svg", to_svg(shares));
    if (!scene_.has_scale) return;
    write_text("attenuation.svg", to_svg(support::line_chart{
                                      "Attenuation", shares.x, {"dB/km", "", shares.x.log}, {attenuation}}));
  }

 private:
  std::string path_of(const std::string& name) { return scene_.folder + "/" + names.emplace_back(name); }

  static bool is_flat_zero(const support::line& line) {
    return std::all_of(line.points.begin(), line.points.end(),
                       [](const support::point& p) { return p.y == 0; });
  }

  static column middles(const scale& along) {
    column made{along.name, {}};
    for (std::size_t bin = 0; bin < along.bins; ++bin) made.values.push_back(along.middle(bin));
    return made;
  }

  /// The first `positions` columns are rounded to what the kernel's floats know of them.
  void write_table(const std::string& name, const std::vector<column>& columns, std::size_t positions = 1) {
    std::vector<std::string> headings;
    support::table_rows rows(columns[0].values.size());
    for (const column& each : columns) {
      headings.push_back(each.key);
      for (std::size_t i = 0; i < rows.size(); ++i) {
        rows[i].push_back(headings.size() <= positions ? fmt::format("{:.7g}", each.values[i])
                                                       : support::format_exact(each.values[i]));
      }
    }
    write_text(name, support::format_csv(headings, rows));
  }

  /// A table, and a plot of its other columns against the first.
  void write_curves(const std::string& name, const std::vector<column>& columns, support::line_chart chart) {
    write_table(name + ".csv", columns);
    if (columns[0].values.size() < 2) return;
    for (const column& each : std::span(columns).subspan(1)) {
      support::line& drawn = chart.lines.emplace_back();
      drawn.name = each.key.substr(0, each.key.find('_'));
      for (std::size_t i = 0; i < each.values.size(); ++i)
        drawn.points.push_back({columns[0].values[i], each.values[i]});
    }
    write_text(name + ".svg", to_svg(chart));
  }

  void write_array(const std::string& name, const std::vector<scale>& axes,
                   const std::vector<double>& values) {
    std::vector<std::size_t> shape;
    shape.reserve(axes.size());
    for (const scale& axis : axes) shape.push_back(axis.bins);
    if (!scene_.as_csv) return yoke::apps::write_npy(path_of(name + ".npy"), shape, values);
    std::vector<column> columns;
    std::size_t run = values.size();
    for (const scale& axis : axes) {
      run /= axis.bins;
      column& positions = columns.emplace_back(column{axis.name, {}});
      for (std::size_t i = 0; i < values.size(); ++i)
        positions.values.push_back(axis.middle(i / run % axis.bins));
    }
    columns.push_back({"value", values});
    write_table(name + ".csv", columns, axes.size());
  }

  template <class Value>
  void draw(const std::string& name, const scale& across, const scale& down, bool logarithmic,
            const Value& value) {
    std::vector<double> rows(across.bins * down.bins);
    for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = value(i % across.bins, i / across.bins);
    yoke::apps::write_picture(path_of(name + ".png"), rows, across.bins,
                              {down.bins == 1 ? 0 : down.length() / across.length(), logarithmic});
  }

  const scene& scene_;
  const recording& record_;
};

}  // namespace

void prepare_folder(const scene& described) {
  support::make_folder(described.folder);
  support::check_writable(described.folder + "/summary.json");
}

std::vector<std::string> write_files(const scene& described, const std::vector<outcome>& runs) {
  writer out(described);
  const recording& record = described.kernel.record;
  const distributions& spread = runs.front().spread;
  out.write_text("summary.json", report_json(described, runs).text());
  if (described.wavelengths.size() > 1) out.write_sweep(runs);
  if (record.map_x.bins != 0) out.write_maps(spread.bins);
  if (record.zeniths != 0) out.write_angles(spread.bins);
  if (record.path.bins != 0) out.write_times(spread.bins);
  if (record.absorbed) out.write_absorbed(spread.absorbed);
  return out.names;
}

}  // namespace scatter
