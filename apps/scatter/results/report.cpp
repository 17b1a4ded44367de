#include "results/report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "support/format.hpp"
#include "support/table.hpp"

namespace scatter {
namespace {

namespace support = yoke::support;
using support::align;
using support::format_number;
using support::json;

constexpr double decibels_in_a_neper = 4.342944819032518;

double thickness_of(const scene& described, std::size_t filling) {
  return described.is_grid ? described.depth() : described.heights[filling];
}

double optical_depth_of(const scene& described, const outcome& result, std::size_t filling) {
  const double extinction = result.optics[filling].extinction;
  return extinction == 0 ? 0 : extinction * thickness_of(described, filling);
}

double optical_depth_of(const scene& described, const outcome& result) {
  double sum = 0;
  for (std::size_t i = 0; i < result.optics.size(); ++i) sum += optical_depth_of(described, result, i);
  return sum;
}

/// Infinite if nothing arrived.
estimate loss_in_decibels(const estimate& share) {
  return {10 * std::log10(1 / share.value), decibels_in_a_neper * share.error / share.value};
}

/// To the second digit of the error.
std::string format_estimate(const estimate& x) {
  if (!std::isfinite(x.value)) return "-";
  if (x.value == 0 && x.error != 0) return fmt::format("0 ± {:.1g}", x.error);
  if (x.error == 0) return fmt::format("{:.6g}", x.value);
  const int decimals = std::clamp(1 - static_cast<int>(std::floor(std::log10(x.error))), 1, 30);
  if (decimals > 9 && x.value < 1e-4) return fmt::format("{:.3e} ± {:.1e}", x.value, x.error);
  return fmt::format("{0:.{2}f} ± {1:.{2}f}", x.value, x.error, std::min(decimals, 12));
}

json json_of(const estimate& x) { return json::object({{"value", x.value}, {"stderr", x.error}}); }

json json_of(const scene& described, const outcome& result) {
  json all = json::object({{"version", 1}});
  if (result.wavelength) {
    all.set("wavelength_um", *result.wavelength * 1e6)
        .set("frequency_ghz", light_speed / *result.wavelength * 1e-9);
  }
  for (const named_estimate& each : named_totals(described, result.sums))
    all.set(each.key, json_of(each.share));
  if (described.kernel.receiver.present)
    all.set("receiver_loss_db", json_of(loss_in_decibels(share_of(result.sums, fate::received))));
  all.set("optical_depth", optical_depth_of(described, result));
  all.set("attenuation_db_per_km", decibels_per_km(described, result));

  json media = json::array();
  for (std::size_t i = 0; i < result.optics.size(); ++i) {
    const optical_summary& optics = result.optics[i];
    media.push(json::object({{"optical_depth", optical_depth_of(described, result, i)},
                             {"albedo", optics.albedo},
                             {"asymmetry", optics.asymmetry},
                             {"attenuation_db_per_km",
                              described.has_scale ? 1000 * decibels_in_a_neper * optics.extinction : NAN}}));
  }
  constexpr const char* reasons[] = {"photons", "error", "interrupted"};
  all.set("media", std::move(media)).set("photons", result.sums.photons).set("seed", described.kernel.seed);
  all.set("stopped_by", reasons[static_cast<std::size_t>(result.stopped)]);
  return all.set("seconds", result.seconds).set("photons_per_ms", result.photons_per_ms);
}

std::string format_media(const scene& described, const outcome& result) {
  support::table_rows rows;
  for (std::size_t i = 0; i < result.optics.size(); ++i) {
    const optical_summary& optics = result.optics[i];
    const double depth = optical_depth_of(described, result, i);
    rows.push_back(
        {described.is_grid ? "grid, mean" : fmt::format("layer {}", i + 1), fmt::format("{:.5g}", depth),
         fmt::format("{:.6g}", optics.albedo), fmt::format("{:.4f}", optics.asymmetry),
         format_number(described.has_scale ? 1000 * decibels_in_a_neper * optics.extinction : NAN, 5)});
  }
  return support::format_table({{"Medium"},
                                {"Optical depth", align::right},
                                {"Albedo", align::right},
                                {"Asymmetry", align::right},
                                {"dB/km", align::right}},
                               rows);
}

bool worth_showing(const named_estimate& each) {
  const std::string_view key = each.key;
  return each.share.value != 0 || (key != "unfinished" && key != "side_loss");
}

std::string format_single(const scene& described, const outcome& result) {
  support::table_rows rows;
  for (const named_estimate& each : named_totals(described, result.sums)) {
    if (worth_showing(each)) rows.push_back({each.label, format_estimate(each.share)});
  }
  if (described.kernel.receiver.present)
    rows.push_back({"Loss to the receiver, dB",
                    format_estimate(loss_in_decibels(share_of(result.sums, fate::received)))});
  return format_media(described, result) + "\n" +
         support::format_table({{"Result"}, {"Value ± standard error"}}, rows);
}

std::string format_sweep(const scene& described, const std::vector<outcome>& runs) {
  std::vector<support::column> columns{{described.by_frequency ? "GHz" : "µm", align::right},
                                       {"dB/km", align::right}};
  support::table_rows rows;
  std::vector<std::vector<named_estimate>> shares;
  for (const outcome& each : runs) {
    rows.push_back({fmt::format("{:.6g}", as_given(described, each.wavelength.value_or(0))),
                    format_number(decibels_per_km(described, each).value_or(NAN), 4)});
    shares.push_back(named_totals(described, each.sums));
  }
  for (std::size_t j = 0; j < shares[0].size(); ++j) {
    if (std::string_view(shares[0][j].key) == "direct_transmittance") continue;
    if (std::none_of(shares.begin(), shares.end(), [&](const auto& all) { return worth_showing(all[j]); }))
      continue;
    columns.push_back({shares[0][j].label});
    for (std::size_t i = 0; i < runs.size(); ++i) rows[i].push_back(format_estimate(shares[i][j].share));
  }
  return support::format_table(columns, rows);
}

}  // namespace

std::vector<named_estimate> named_totals(const scene& described, const totals& sums) {
  const estimate through = share_of(sums, fate::bottom);
  std::vector<named_estimate> all{{"reflectance", "Reflectance", share_of(sums, fate::top)},
                                  {"transmittance", "Transmittance", through},
                                  {"absorptance", "Absorptance", absorbed_share(sums)},
                                  {"side_loss", "Lost at the sides", share_of(sums, fate::sides)},
                                  {"unfinished", "Still in flight", share_of(sums, fate::unfinished)}};
  // Photons are counted where they end, and a ground takes only some of those that reach it.
  if (const double taken = 1.0 - described.kernel.ground_albedo; taken > 0) {
    const auto arriving = [&](const estimate& x) { return estimate{x.value / taken, x.error / taken}; };
    all.push_back({"direct_transmittance", "Unscattered beam", arriving(share_of(sums, fate::direct))});
    if (described.kernel.has_ground)
      all.push_back({"ground_irradiance", "Reaching the ground", arriving(through)});
  }
  if (described.kernel.receiver.present)
    all.push_back({"received", "Received", share_of(sums, fate::received)});
  return all;
}

std::optional<double> decibels_per_km(const scene& described, const outcome& result) {
  if (!described.has_scale) return std::nullopt;
  const double depth = described.depth();
  return 1000 * decibels_in_a_neper *
         (std::isinf(depth) ? result.optics.back().extinction : optical_depth_of(described, result) / depth);
}

double as_given(const scene& described, double wavelength) {
  return described.by_frequency ? light_speed / wavelength * 1e-9 : wavelength * 1e6;
}

const char* wavelength_key(const scene& described) {
  return described.by_frequency ? "frequency_ghz" : "wavelength_um";
}

json report_json(const scene& described, const std::vector<outcome>& runs) {
  if (described.wavelengths.size() <= 1) return json_of(described, runs.front());
  json sweep = json::array();
  for (const outcome& each : runs) sweep.push(json_of(described, each));
  return json::object({{"version", 1}, {"sweep", std::move(sweep)}});
}

std::string format_report(const scene& described, const std::vector<outcome>& runs) {
  std::uint64_t photons = 0;
  double seconds = 0;
  bool short_of_error = false, cut = false;
  for (const outcome& each : runs) {
    photons += each.sums.photons;
    seconds += each.seconds;
    short_of_error |=
        each.stopped == stop::photons && described.until.error + described.until.relative_error != 0;
    cut |= share_of(each.sums, fate::unfinished).value != 0 && !described.kernel.timed();
  }
  std::string text =
      described.wavelengths.size() > 1 ? format_sweep(described, runs) : format_single(described, runs[0]);
  text +=
      fmt::format("\n{} photons in {}.\n", support::format_count(photons), support::format_seconds(seconds));
  if (runs.back().stopped == stop::interrupted || runs.size() < described.wavelengths.size())
    text += "Interrupted: these are the results so far.\n";
  if (short_of_error) text += "The wanted error was not reached: raise `photons`.\n";
  if (cut)
    text +=
        "Some photons are trapped in a clear medium, or were still in flight after `max_events` events.\n";
  return text;
}

}  // namespace scatter
