#include <cmath>
#include <numbers>
#include <numeric>

#include "optics/particles.hpp"
#include "tests/program_support/helpers.hpp"
#include "transport/maths.hpp"

namespace scatter {
namespace {

using yoke::test::contains;
using yoke::test::failure_of;

constexpr double pi = std::numbers::pi;
constexpr double decibels_per_km = 4342.944819;

TEST(mie, matches_wiscombes_test_cases) {
  // MIEV0's, from NCAR/TN-140+STR: index, absorption, size, qext, qsca, g.
  constexpr double cases[][6] = {
      {0.75, 0, 0.099, 7.417859e-6, 7.417859e-6, 0.001448}, {0.75, 0, 10, 2.232265, 2.232265, 0.896473},
      {1.33, 1e-5, 1, 9.395198e-2, 9.39233e-2, 0.184517},   {1.33, 1e-5, 100, 2.101321, 2.096594, 0.868959},
      {1.5, 1, 0.055, 1.01491e-1, 1.131687e-5, 0.000491},   {1.5, 1, 1, 2.336321, 6.634538e-1, 0.192136},
      {1.5, 1, 10000, 2.004368, 1.236574, 0.846309},        {10, 10, 100, 2.071124, 1.836785, 0.556215}};
  for (const auto& [n, k, size, qext, qsca, g] : cases) {
    const sphere ball({n, k}, size);
    EXPECT_NEAR(ball.qext, qext, 2e-6 * qext) << size;
    EXPECT_NEAR(ball.qsca, qsca, 2e-6 * qsca) << size;
    EXPECT_NEAR(ball.g, g, 2e-6) << size;
  }
}

TEST(mie, meets_its_limits) {
  const complex_index m(1.5, 0.1);
  const complex_index polarisability = (m * m - 1.0) / (m * m + 2.0);
  for (const double x : {1e-3, 1e-6}) {
    const sphere tiny(m, x);
    EXPECT_NEAR(tiny.qsca / (8.0 / 3 * std::pow(x, 4) * std::norm(polarisability)), 1, 1e-5);
    EXPECT_NEAR(tiny.qext / (4 * x * polarisability.imag()), 1, 1e-5);
  }
  EXPECT_NEAR(sphere(1.33, 2e4).qext, 2, 0.005);
  EXPECT_EQ(sphere(1, 5).qext, 0);
  // Where the sine of the size is zero, a recurrence of ratios from the first order would fail.
  EXPECT_NEAR(sphere(m, 2 * pi).qext, sphere(m, 2 * pi + 1e-7).qext, 1e-6);
}

TEST(mie, phase_function_has_a_mean_of_one_and_the_asymmetry) {
  constexpr int count = 4001;
  std::vector<double> cosines(count), phase(count);
  for (int i = 0; i < count; ++i) cosines[i] = std::cos(pi * (i + 0.5) / count);
  const sphere ball({1.33, 0.01}, 30);
  ball.add_phase(cosines, 1 / ball.qsca, phase);
  double mean = 0, g = 0;
  for (int i = 0; i < count; ++i) {
    const double share = phase[i] * std::sin(pi * (i + 0.5) / count) * pi / count / 2;
    mean += share;
    g += share * cosines[i];
  }
  EXPECT_NEAR(mean, 1, 1e-4);
  EXPECT_NEAR(g, ball.g, 1e-4);
}

population one_gram(const material& of, const sizes& radii) {
  return {of, radii, 1e-3 / (of.density.value_or(0) * radii.mean_volume())};
}

TEST(particles, fog_matches_itu_p840) {
  // dB/km for each g/m³ at 0 °C, from ITU-R P.840.
  for (const auto& [gigahertz, wanted] : {std::pair{14.25, 0.18599}, {29.0, 0.72425}}) {
    for (const sizes& radii : {sizes::single(3e-6), sizes::gamma(4e-6, 0.2), sizes::log_normal(2e-6, 1.6)}) {
      const bulk_optics fog = optics_of({one_gram(water(0), radii)}, light_speed / (gigahertz * 1e9), 1, 16);
      EXPECT_NEAR(fog.extinction * decibels_per_km, wanted, 0.01 * wanted);
    }
  }
}

TEST(particles, rain_in_visible_light_blocks_twice_its_area) {
  // The area of Marshall and Palmer's drops is pi N0 / (2 slope^3), with N0 = 8e6 / m^4.
  const double slope = 4100 * std::pow(10, -0.21);
  const population rain{
      {[](double) { return complex_index(1.33); }, 1000}, sizes::rain(10), sizes::raindrops(10)};
  EXPECT_NEAR(optics_of({rain}, 2e-6, 1, 16).extinction / (pi * 8e6 / std::pow(slope, 3)), 1.005, 0.01);
}

TEST(particles, table_has_the_mixtures_asymmetry) {
  const material glass{[](double) { return complex_index(1.5, 1e-3); }, 2500};
  const bulk_optics haze = optics_of(
      {one_gram(glass, sizes::gamma(5e-6, 0.1)), one_gram(glass, sizes::single(1e-7))}, 1e-6, 1, 8192);
  EXPECT_TRUE(std::is_sorted(haze.turns.begin(), haze.turns.end()));
  const double mean =
      (std::accumulate(haze.turns.begin(), haze.turns.end(), 0.0) - haze.turns.back() / 2) / 8191;
  EXPECT_NEAR(1 - mean, haze.asymmetry, 2e-4);
}

TEST(materials, ice_is_nearly_clear_to_radio_waves) {
  // Mätzler's model gives 3.179 + 0.00078i at 10 GHz and -10 °C.
  const complex_index permittivity = std::pow(ice(-10).index(light_speed / 10e9), 2);
  EXPECT_NEAR(permittivity.real(), 3.179, 1e-3);
  EXPECT_NEAR(permittivity.imag(), 7.8e-4, 3e-5);
  EXPECT_TRUE(contains(failure_of([] { ice(-10).index(5e-7); }), "refractiveindex.info"));
}

TEST(materials, files_of_each_form_agree) {
  for (const char* text :
       {"DATA:\n  - type: tabulated nk\n    data: |\n        1 1.2 1e-4\n        2 1.4 1E-2\n",
        ("DATA:\n- type: tabulated k\n  data: |\n    1 1e-4\n    2 1e-2\n"
         "- type: formula 5\n  wavelength_range: 0.5 3\n  coefficients: 1 0.2 1\n"),
        "wl,n\n1,1.2\n2,1.4\n\nwl,k\n1,1e-4\n2,1e-2\n",
        "\xEF\xBB\xBF\"Wavelength, µm\";\"n\";\"k\"\r\n2;1.4;0.01\r\n;;\r\n1;1.2;0.0001\r\n",
        "Measured DATA\nwl;n;k\n1;1,2;0,0001\n2;1,4;1,0E-02\n",
        "k,note,wl,n\r1e-4,\"a, b\",1,1.2\r1e-2,,2,1.4\r", "wl\tn\tk\n1\t1.2\t1e-4\n2\t1.4\t1e-2"}) {
    const material read = parse_material(text, "m");
    EXPECT_NEAR(std::abs(read.index(1.5e-6) - complex_index(1.3, 1e-3)), 0, 1e-12) << text;
    EXPECT_TRUE(contains(failure_of([&] { read.index(2.5e-6); }), "m covers 1 to 2 µm"));
  }
}

TEST(materials, formulas_give_their_values) {
  const auto index = [](int formula, const std::string& coefficients, double micrometres) {
    return parse_material("DATA:\n- type: formula " + std::to_string(formula) +
                              "\n  wavelength_range: 0.2 5\n  coefficients: " + coefficients,
                          "m")
        .index(micrometres * 1e-6)
        .real();
  };
  // Fused silica by Malitson (1965), and Schott's N-BK7, at the helium d line.
  EXPECT_NEAR(index(1, "0 0.6961663 0.0684043 0.4079426 0.1162414 0.8974794 9.896161", 0.5876), 1.45846,
              1e-5);
  EXPECT_NEAR(index(2, "0 1.03961212 0.00600069867 0.231792344 0.0200179144 1.01046945 103.560653", 0.5876),
              1.5168, 1e-5);
  EXPECT_DOUBLE_EQ(index(3, "1 2 2", 2), 3);
  EXPECT_DOUBLE_EQ(index(4, "1 3 0 1 2 0 0 0 0 1 1", 2), 2);
  EXPECT_DOUBLE_EQ(index(6, "0.5 1 2.25", 2), 2);
  EXPECT_DOUBLE_EQ(index(7, "1 3.972 0 0 0 1", 2), 66);
  EXPECT_DOUBLE_EQ(index(8, "0.1 0.1 2 0.05", 2), 2);
  EXPECT_DOUBLE_EQ(index(9, "1 2 2 4 1 1", 2), 2);
}

TEST(materials, mistakes_name_their_line) {
  for (const auto& [text, message] :
       {std::pair{"DATA:\n  - type: tabulated nk\n    data: |\n        1 1.2 0\n        2 x 0\n",
                  "m:5: \"x\" is not"},
        {"wl\tn\n1\t1,2\n", "m:2: \"1,2\" is not"},
        {"wl,n,k (imaginary)\n1,1.2,0.5\n", "m:1: there is no column k; name \"k (imaginary)\""},
        {"wl,n,wl,k\n1,1.2,3,0.5\n", "m:1: a table may have one column each"},
        {"wl,k\n1,0.5\n", "m:1: this gives k alone"},
        {"wl,n\n1,1.2\nwl,k\n2,0.5\n", "no wavelength in common"},
        {"wl,n,k\n1,1.2\n", "m:2: a row needs 3"},
        {"Wavelength (nm),n\n500,1.2\n", "m:1: wavelengths must be in micrometres"},
        {"DATA:\n  - type: tabulated n2\n", "m:2: the type"},
        {"DATA: [\n", "m:2:"},
        {"<html>", "m:1: there is no refractive index"}}) {
    const char* const wrong = text;
    EXPECT_TRUE(contains(failure_of([&] { parse_material(wrong, "m"); }), message));
  }
}

TEST(maths, agrees_with_the_standard_library) {
  for (std::uint64_t wide = 1; wide < 0xFFFFFFFF; wide += 1 + wide / 3001) {
    const auto bits = static_cast<std::uint32_t>(wide);
    const double depth = -std::log((bits >> 1 | 1) * 0x1p-31);
    ASSERT_NEAR(exponential(bits), depth, 3e-7 * (1 + depth));
    ASSERT_GT(exponential(bits), 0);

    const float x = static_cast<float>(bits) * 1e-8F;
    const attenuation change = attenuated(x);
    ASSERT_NEAR(change.share / (change.is_lost ? -std::expm1(-double{x}) : std::exp(-double{x})), 1, 1e-6)
        << x;

    const vec3 spot = on_circle(bits);
    ASSERT_NEAR(dot(spot, spot), 1, 1e-6);
    ASSERT_NEAR(half_turns(spot.x) * pi, std::acos(spot.x), 1e-6);
    const vec3 heading{spot.x * 0.6F, 0.8F, spot.y * 0.6F};
    ASSERT_NEAR(dot(turned(heading, 0.3F, bits * 2654435761U), heading), 0.7, 1e-6);
  }
}

}  // namespace
}  // namespace scatter
