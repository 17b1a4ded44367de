#include <fmt/core.h>

#include <cmath>
#include <numeric>

#include "devices.hpp"
#include "results/run.hpp"
#include "support/files.hpp"
#include "support/toml.hpp"
#include "transport/engine.hpp"

namespace scatter {
namespace {

const bool full = std::getenv("YOKE_TEST_FULL") != nullptr;

scene scene_of(const std::string& text, std::optional<std::uint64_t> photons, bool record = false) {
  return read_scene(yoke::support::parse_toml(text, "scene"),
                    {photons, {}, {}, record ? std::optional<std::string>("unused") : std::nullopt});
}

std::string sample(const std::string& name) {
  const char* const elsewhere = std::getenv("YOKE_TEST_SCENES");
  return yoke::support::read_file((elsewhere != nullptr ? elsewhere : SCENES) + name, 1 << 20);
}

outcome outcome_of(const scene& described, const yoke::policy& where) {
  return run(described,
             described.wavelengths.empty() ? std::nullopt : std::optional(described.wavelengths[0]), where);
}

double sum_of(const std::vector<double>& values, std::size_t first, std::size_t count) {
  const std::span part = std::span(values).subspan(first, count);
  return std::accumulate(part.begin(), part.end(), 0.0);
}

testing::AssertionResult agrees(const estimate& found, double wanted, double slack = 0) {
  if (std::abs(found.value - wanted) <= 4 * found.error + slack) return testing::AssertionSuccess();
  return testing::AssertionFailure() << found.value << " ± " << found.error << " is not " << wanted;
}

testing::AssertionResult agrees(const estimate& a, const estimate& b) {
  return agrees({a.value, std::hypot(a.error, b.error)}, b.value);
}

class transport_on : public on_each_device {
 protected:
  static outcome follow(const std::string& text, std::uint64_t photons = 200'000, bool record = false) {
    return outcome_of(scene_of(text, photons, record), where());
  }
};
INSTANTIATE_TEST_SUITE_P(each, transport_on, testing::Values("cpu", "gpu"),
                         [](const auto& run) { return run.param; });

TEST_P(transport_on, slabs_match_the_tables) {
  // van de Hulst, Multiple Light Scattering (1980), tables 35 and 12 and pp. 256-257; Giovanelli (1955).
  // Albedo, optical depth, asymmetry, index, zenith, reflectance, transmittance, their last digit.
  constexpr double cases[][8] = {{0.9, 2, 0.75, 1, 0, 0.09739, 0.66096, 1e-5},
                                 {0.9, HUGE_VAL, 0, 1.5, 0, 0.2600, 0, 1e-4},
                                 {0.99, 1, 0, 1, 60, 0.48652, 0.49163, 1e-5},
                                 {1, 1, 0, 1, 0, 0.34133, 0.65867, 1e-5}};
  for (const auto& [albedo, depth, g, index, zenith, back, through, digit] : cases) {
    const outcome slab =
        follow(fmt::format("source.zenith_deg = {}\n[[layer]]\noptical_depth = {}\nalbedo = {}\n"
                           "asymmetry = {}\nindex = {}",
                           zenith, depth, albedo, g, index),
               full ? 30'000'000 : 300'000);
    EXPECT_TRUE(agrees(share_of(slab.sums, fate::top), back, digit));
    EXPECT_TRUE(agrees(share_of(slab.sums, fate::bottom), through, digit));
    EXPECT_TRUE(agrees(absorbed_share(slab.sums), 1 - back - through, 2 * digit));
  }
}

TEST_P(transport_on, step_cloud_matches_the_consensus) {
  // NASA's I3RC, case 1, experiment 1: the reflectance of each column, and then the transmittance.
  constexpr double columns[] = {
      0.27859, 0.26712, 0.25531, 0.24542, 0.23761, 0.23207, 0.22805, 0.22592, 0.22597, 0.22796, 0.23176,
      0.23787, 0.24578, 0.25563, 0.26676, 0.27939, 0.32332, 0.36758, 0.39589, 0.41544, 0.43034, 0.44028,
      0.44675, 0.45022, 0.44978, 0.44676, 0.44118, 0.43032, 0.41623, 0.39624, 0.36826, 0.32325, 0.84654,
      0.94825, 1.00490, 1.03590, 1.05390, 1.06380, 1.06970, 1.07060, 1.07030, 1.06970, 1.06400, 1.05430,
      1.03630, 1.00450, 0.94871, 0.84774, 0.44446, 0.35244, 0.32505, 0.31401, 0.30884, 0.30715, 0.30596,
      0.30572, 0.30614, 0.30642, 0.30683, 0.30907, 0.31385, 0.32537, 0.35255, 0.44375};
  const outcome cloud = follow(sample("step_cloud.toml"), full ? 20'000'000 : 1'000'000, true);
  EXPECT_NEAR(share_of(cloud.sums, fate::top).value, 0.32760, full ? 5e-4 : 2e-3);
  EXPECT_NEAR(share_of(cloud.sums, fate::bottom).value, 0.67240, full ? 5e-4 : 2e-3);
  for (std::size_t j = 0; j < 64; ++j)
    EXPECT_NEAR(32 * cloud.spread.bins[j], columns[j], full ? 0.01 : 0.025) << j;
}

TEST_P(transport_on, cube60b_absorbs_what_mcx_finds) {
  const outcome cube = follow(sample("cube60b.toml"), full ? 3'000'000 : 100'000, true);
  const double absorbed = sum_of(cube.spread.absorbed, 0, 216'000);
  EXPECT_NEAR(absorbed, 0.2725, full ? 0.001 : 0.005);
  EXPECT_NEAR(absorbed, absorbed_share(cube.sums).value, 1e-12);
}

TEST_P(transport_on, fog_attenuates_as_itu_p840_says) {
  const outcome fog = follow(
      "source.frequency_ghz = 29\n[[layer]]\nthickness_m = 1000\n"
      "particles = { material = 'water', radius_um = 3, mass_g_m3 = 1 }",
      10'000);
  EXPECT_NEAR(-10 * std::log10(share_of(fog.sums, fate::bottom).value), 0.72425, 0.0072);
}

TEST_P(transport_on, faint_and_weak_absorption_keep_their_precision) {
  for (const double depth : {1e-9, 1e-4, 16.0, 23.0}) {
    const outcome slab = follow(fmt::format("[[layer]]\noptical_depth = {}\nalbedo = 0", depth));
    EXPECT_TRUE(agrees(share_of(slab.sums, fate::bottom), std::exp(-depth)));
    EXPECT_TRUE(agrees(absorbed_share(slab.sums), -std::expm1(-depth)));
    EXPECT_NEAR(share_of(slab.sums, fate::bottom).value / std::exp(-depth), 1, 0.03);
    EXPECT_NEAR(absorbed_share(slab.sums).value / -std::expm1(-depth), 1, 0.03);
  }
}

TEST_P(transport_on, a_plate_reflects_by_fresnel) {
  // At Brewster's angle only one polarisation is reflected.
  const double n = 1.5, r = std::pow((n * n - 1) / (n * n + 1), 2) / 2;
  const outcome plate = follow("source.zenith_deg = 56.30993\n[[layer]]\noptical_depth = 0\nindex = 1.5");
  EXPECT_TRUE(agrees(share_of(plate.sums, fate::top), 2 * r / (1 + r)));
}

TEST_P(transport_on, the_ground_reflects_by_lambert) {
  const outcome land = follow(
      "ground.albedo = 0.4\nreceiver = { face = 'top', field_of_view_deg = 60 }\n"
      "output = { zenith_bins = 3, azimuth_bins = 4 }\n[[layer]]\noptical_depth = 0",
      200'000, true);
  EXPECT_TRUE(agrees(share_of(land.sums, fate::top), 0.4));
  EXPECT_TRUE(agrees(share_of(land.sums, fate::received), 0.4 * 0.25));
  for (std::size_t j = 0; j < 12; ++j)
    EXPECT_NEAR(land.spread.bins[j], 0.1 * (j / 4 == 1 ? 0.5 : 0.25), 0.002) << j;
}

TEST_P(transport_on, a_receiver_takes_its_share_of_a_beam) {
  const std::string path = "\n[[layer]]\nthickness_m = 1000\noptical_depth = 1\nalbedo = 0";
  const auto received = [&](const std::string& link) {
    return share_of(follow(link + path).sums, fate::received);
  };
  // 2 mrad across is 1 m of radius at the far end.
  const std::string beam = "source = { type = 'beam', divergence_deg = 0.1145916";
  EXPECT_TRUE(agrees(received(beam + " }\nreceiver.radius_m = 0.5"), std::exp(-1) / 4));
  EXPECT_TRUE(agrees(received(beam + " }\nreceiver.field_of_view_deg = 0.0572958"), std::exp(-1) / 4));
  EXPECT_TRUE(agrees(received(beam + ", profile = 'gaussian' }\nreceiver.radius_m = 1"),
                     std::exp(-1) * -std::expm1(-2)));
  EXPECT_TRUE(agrees(received("source = { type = 'beam', radius_m = 2, zenith_deg = 60, azimuth_deg = 100 }\n"
                              "receiver = { radius_m = 1, field_of_view_deg = 0.1 }"),
                     std::exp(-2) / 4));
}

TEST_P(transport_on, times_follow_the_index_and_stop_at_the_limit) {
  const std::string water =
      "\n[[layer]]\nthickness_m = 2.99792458\nextinction_per_m = 0.1\nalbedo = 0\nindex = 1.33";
  const outcome timed =
      follow("output = { record = ['times'], time_ns = [0, 20], time_bins = 20 }" + water, 20'000, true);
  EXPECT_NEAR(timed.spread.bins[20 + 13], std::exp(-0.2998) * 0.96, 0.01);
  const outcome cut = follow("time_limit_ns = 6.65" + water, 20'000);
  EXPECT_TRUE(
      agrees(share_of(cut.sums, fate::unfinished), std::exp(-0.1499) * (1 - std::pow(0.33 / 2.33, 2)), 1e-4));
}

TEST_P(transport_on, a_grid_of_levels_is_as_its_layers) {
  for (const double middle_index : {1.0, 1.4}) {
    const std::string common = "source.zenith_deg = 40\nground.albedo = 0.5\n";
    std::string layers = common, depths, albedos, indices;
    for (int level = 0; level < 24; ++level) {
      const double depth = level % 4 * 0.4, albedo = 0.99 - level % 4 * 0.1,
                   index = level % 4 == 2 ? middle_index : 1;
      if (level < 4)
        layers += fmt::format("[[layer]]\noptical_depth = {}\nalbedo = {}\nasymmetry = 0.6\nindex = {}\n",
                              depth, albedo, index);
      depths += fmt::format("{},", depth);
      albedos += fmt::format("{},", albedo);
      indices += fmt::format("{},", index);
    }
    const outcome flat = follow(layers, 200'000, true);
    const outcome grid =
        follow(common + fmt::format("[grid]\ncells = [3, 2, 4]\nsize_m = [1, 2, 1]\nsides = 'periodic'\n"
                                    "optical_depth = [{}]\nalbedo = [{}]\nindex = [{}]\nasymmetry = 0.6",
                                    depths, albedos, indices),
               200'000, true);
    for (const fate each : {fate::top, fate::bottom, fate::direct})
      EXPECT_TRUE(agrees(share_of(flat.sums, each), share_of(grid.sums, each)));
    for (std::size_t cell = 0; cell < 24; ++cell)
      EXPECT_NEAR(6 * grid.spread.absorbed[cell], flat.spread.absorbed[cell % 4],
                  0.03 * flat.spread.absorbed[cell % 4]);
  }
}

TEST_P(transport_on, a_beam_that_misses_an_open_grid_is_lost) {
  const std::string corner =
      "source = { type = 'beam', radius_m = 0.7, position_m = [0, 0] }\n"
      "[grid]\ncells = [5, 5, 5]\nsize_m = [1, 1, 1]\noptical_depth = 0\nsides = ";
  EXPECT_TRUE(agrees(share_of(follow(corner + "'open'").sums, fate::sides), 0.75));
  EXPECT_EQ(share_of(follow(corner + "'periodic'").sums, fate::bottom).value, 1);
}

TEST_P(transport_on, no_scene_runs_for_ever) {
  const std::string deep = "[[layer]]\nthickness_m = inf\nextinction_per_m = 1\nalbedo = 1\nasymmetry = 0.5";
  EXPECT_EQ(share_of(follow(deep, 20'000).sums, fate::top).value, 1);
  // With times to record, photons are followed as they are, until their events run out.
  const totals cut = follow("max_events = 2000\noutput.time_ns = [0, 100]\n" + deep, 20'000, true).sums;
  EXPECT_NEAR(share_of(cut, fate::unfinished).value, 0.06, 0.03);
  EXPECT_EQ(absorbed_share(cut).value, 0);
  const totals trapped = follow(
                             "source = { type = 'pencil', position_m = [0, 0, 0.5], zenith_deg = 70 }\n"
                             "[[layer]]\noptical_depth = 0\nindex = 1.5",
                             100)
                             .sums;
  EXPECT_EQ(share_of(trapped, fate::unfinished).value, 1);
  const totals level =
      follow(
          "source = { type = 'pencil', position_m = [0, 0, 0.5], zenith_deg = 90 }\n"
          "grid = { cells = [2, 2, 2], size_m = [1, 1, 1], sides = 'periodic', optical_depth = 0 }",
          100)
          .sums;
  EXPECT_EQ(share_of(level, fate::unfinished).value, 1);
}

TEST_P(transport_on, an_infinite_layer_that_barely_absorbs_meets_the_h_function) {
  // Lit from above, it absorbs H(1) sqrt(1 - albedo). Chandrasekhar's H(1) is 2.9078 for an albedo of 1.
  const double root = std::sqrt(1e-5);
  const outcome deep =
      follow("[[layer]]\noptical_depth = inf\nalbedo = 0.99999", full ? 10'000'000 : 200'000, true);
  EXPECT_TRUE(agrees(absorbed_share(deep.sums), 2.9078 * root / (1 + std::sqrt(3) * root)));
  EXPECT_NEAR(deep.spread.absorbed[0] + share_of(deep.sums, fate::top).value, 1, 1e-12);
}

TEST_P(transport_on, stated_errors_are_true) {
  scene slab = scene_of(sample("slab.toml"), full ? 100'000 : 10'000);
  int within[3] = {};
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    slab.kernel.seed = seed;
    const totals sums = outcome_of(slab, where()).sums;
    const estimate found[] = {share_of(sums, fate::top), share_of(sums, fate::bottom), absorbed_share(sums)};
    constexpr double wanted[] = {0.09739, 0.66096, 0.24165};
    for (int j = 0; j < 3; ++j)
      within[j] += std::abs(found[j].value - wanted[j]) < 2 * found[j].error ? 1 : 0;
  }
  for (const int count : within) EXPECT_TRUE(count >= 89 && count <= 99) << count;
  if (full)
    fmt::print("Of 100 seeds, within two standard errors: {}, {}, {}\n", within[0], within[1], within[2]);
}

TEST_P(transport_on, a_run_stops_at_its_error_or_when_told) {
  const std::string slab = "\n[[layer]]\noptical_depth = 2\nalbedo = 0.9";
  const outcome close = outcome_of(scene_of("error = 4e-4" + slab, {}), where());
  EXPECT_EQ(close.stopped, stop::error);
  EXPECT_NEAR(std::max(share_of(close.sums, fate::top).error, share_of(close.sums, fate::bottom).error),
              3.8e-4, 0.2e-4);
  const estimate relative =
      share_of(outcome_of(scene_of("relative_error = 2e-3" + slab, {}), where()).sums, fate::bottom);
  EXPECT_NEAR(relative.error / relative.value, 1.9e-3, 0.1e-3);

  const outcome cut =
      run(scene_of(slab, most_photons), {}, where(), [](double, const totals&) { return false; });
  EXPECT_EQ(cut.stopped, stop::interrupted);
  EXPECT_EQ(cut.sums.weights, follow(slab, cut.sums.photons).sums.weights);
}

/// A seeded scene with a random choice of every feature.
std::string random_scene(std::uint32_t seed) {
  std::uint32_t state = seed * 2654435761U + 1;
  const auto below = [&](std::uint32_t n) { return (state = state * 1664525 + 1013904223, state >> 16) % n; };
  const auto medium = [&]() -> std::string {
    const double depth = below(4) * 0.3, index = 1 + below(2) * 0.3;
    if (below(4) == 0)
      return fmt::format("optical_depth = {}\nparticles = {{ material = 'ice', radius_um = 900 }}\n", depth);
    const double albedo = below(5) * 0.25;
    return fmt::format("optical_depth = {}\nindex = {}\nalbedo = {}\nasymmetry = {}\n", depth, index, albedo,
                       below(7) * 0.3 - 0.9);
  };
  constexpr const char* sources[] = {"", "type = 'pencil'\nposition_m = [0, 0.5, 0.25]\n",
                                     "type = 'beam'\nradius_m = 0.7\ndivergence_deg = 200\n"};
  std::string text = fmt::format("seed = {}\nmax_events = 5000\nreceiver.face = 'top'\n", seed);
  if (below(2) == 0) text += "ground.albedo = 0.7\n";
  if (below(2) == 0) text += "time_limit_ns = 9\n";
  text += fmt::format("[source]\nfrequency_ghz = 90\nzenith_deg = {}\n", below(3) * 44);
  text += sources[below(3)];
  if (below(2) == 0) {
    text += fmt::format("[grid]\ncells = [{}, 3, 17]\nsize_m = [1, 1, 1]\n", 1 + below(9));
    text += below(2) == 0 ? "sides = 'open'\n" : "sides = 'periodic'\n";
    return text + medium();
  }
  for (std::uint32_t layers = 1 + below(3); layers != 0; --layers)
    text += "[[layer]]\nthickness_m = 0.5\n" + medium();
  return text;
}

TEST_P(transport_on, energy_is_conserved_and_the_bits_depend_on_nothing_else) {
  for (std::uint32_t seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(random_scene(seed));
    const scene described = scene_of(random_scene(seed), {}, true);
    const model built = prepare(described, described.wavelengths[0]).built;
    engine alone(built, yoke::seq), together(built, where());
    alone.advance(5000);
    for (const std::uint64_t count : {1, 999, 4000}) together.advance(count);
    const distributions spread = together.collect();
    ASSERT_EQ(together.so_far().weights, alone.so_far().weights);
    ASSERT_EQ(together.so_far().squares, alone.so_far().squares);
    ASSERT_TRUE(spread.bins == alone.collect().bins && spread.absorbed == alone.collect().absorbed);

    const auto share = [&](fate which) { return share_of(together.so_far(), which).value; };
    const double absorbed = sum_of(spread.absorbed, 0, spread.absorbed.size());
    EXPECT_NEAR(
        absorbed + share(fate::top) + share(fate::bottom) + share(fate::sides) + share(fate::unfinished), 1,
        1e-12);
    const recording& record = built.scene.record;
    EXPECT_NEAR(sum_of(spread.bins, record.angles_at(), record.times_at() - record.angles_at()),
                share(fate::top) + share(fate::bottom), 1e-12);
    if (described.is_grid) {
      EXPECT_NEAR(sum_of(spread.bins, 0, record.map_size()), share(fate::top), 1e-12);
    }
  }
}

TEST_P(transport_on, a_run_that_chooses_its_devices_gives_the_same_bits) {
  const scene cube = scene_of(sample("cube60b.toml"), full ? 4'000'000 : 20'000, true);
  const outcome forced = outcome_of(cube, where());
  for (const yoke::policy& open : {yoke::split, yoke::fastest})
    EXPECT_TRUE(outcome_of(cube, open).spread.absorbed == forced.spread.absorbed);
}

TEST_P(transport_on, a_split_batch_gives_the_same_bits) {
  const model built = prepare(scene_of(sample("step_cloud.toml"), {}, true), {}).built;
  const yoke::vector<medium> media(built.media);
  const yoke::vector<float> heights(built.heights);
  const auto tallies = [&](const yoke::policy& chosen) {
    const std::size_t bins = built.scene.record.size();
    yoke::vector<std::uint64_t> all(total_words + bins + 32);
    scatter::follow(chosen, built.scene, 7, 100'000,
                    {media.subspan(0), heights.subspan(0), heights.subspan(0, 0), all.subspan(0, total_words),
                     all.subspan(total_words, bins), all.subspan(total_words + bins)});
    const auto words = all.read();
    return std::vector<std::uint64_t>(words.begin(), words.end());
  };
  EXPECT_TRUE(tallies(yoke::split) == tallies(where()));
}

TEST_P(transport_on, tallies_outlast_64_bits) {
  if (GetParam() == "cpu") GTEST_SKIP() << "takes minutes";
  const outcome many =
      follow("output.record = ['absorbed']\n[[layer]]\noptical_depth = 30\nalbedo = 0", 18'000'000'000, true);
  EXPECT_NEAR(many.spread.absorbed[0], 1, 1e-9);
  EXPECT_TRUE(agrees(share_of(many.sums, fate::bottom), std::exp(-30)));
}

}  // namespace
}  // namespace scatter
