#include <cmath>
#include <random>
#include <sstream>

#include "common/npy.hpp"
#include "results/run.hpp"
#include "support/toml.hpp"
#include "tests/program_support/helpers.hpp"

namespace scatter {
namespace {

using yoke::test::contains;
using yoke::test::failure_of;

scene scene_of(const std::string& text) { return read_scene(yoke::support::parse_toml(text, "s.toml")); }

std::string npy_file(const std::string& header, const std::string& data) {
  return std::string("\x93NUMPY\x01\x00", 8) + static_cast<char>(header.size()) + '\0' + header + data;
}

yoke::apps::npy_array parse(const std::string& bytes) {
  std::istringstream in(bytes);
  return yoke::apps::parse_npy(in, "a.npy", 1000);
}

TEST(npy, reads_each_type_and_order) {
  const auto values = [](const std::string& type, const std::string& data) {
    return parse(npy_file("{'descr': '" + type + "', 'fortran_order': False, 'shape': (2,), }", data)).values;
  };
  EXPECT_EQ(values(">i2", {"\xFF\xFE\x01\x00", 4}), (std::vector<double>{-2, 256}));
  EXPECT_EQ(values("<f2", {"\x00\x3E\x01\x80", 4}), (std::vector<double>{1.5, -0x1p-24}));
  EXPECT_EQ(values("<f4", {"\x00\x00\x80\x3F\x00\x00\x00\xC0", 8}), (std::vector<double>{1, -2}));
  EXPECT_EQ(values("|b1", {"\x01\x00", 2}), (std::vector<double>{1, 0}));
  const auto by_columns =
      parse(npy_file("{'descr':'|u1','fortran_order':True,'shape':(2,1,3)}", "\1\2\3\4\5\6"));
  EXPECT_EQ(by_columns.values, (std::vector<double>{1, 3, 5, 2, 4, 6}));
}

TEST(npy, refuses_with_the_cause) {
  const auto failure = [](const std::string& type, const std::string& shape) {
    return failure_of([&] {
      parse(npy_file("{'descr': " + type + ", 'fortran_order': False, 'shape': " + shape + "}", "1234"));
    });
  };
  EXPECT_TRUE(contains(failure("'<c16'", "(1,)"), "not real numbers"));
  EXPECT_TRUE(contains(failure("'<f8'", "(1,)"), "a.npy is cut short"));
  EXPECT_TRUE(contains(failure("'<f8'", "(4294967296, 4294967296)"), "over the limit"));
  EXPECT_TRUE(contains(failure_of([] { parse("PK\3\4 and more"); }), ".npz"));
}

TEST(scenes, mistakes_give_their_file_line_and_cause) {
  const std::string slab = "[[layer]]\noptical_depth = 2\nalbedo = 1\n";
  const std::string grid = "[grid]\nsize_m = [1, 1, 1]\nsides = 'open'\nalbedo = 1\n";
  const std::string fog = "source.wavelength_um = 0.5\n[[layer]]\nthickness_m = 1\n[layer.particles]\n";
  const std::pair<std::string, const char*> cases[] = {
      {slab + "asymetry = 0", "s.toml:4: "},
      {"[[layer]]\noptical_depth = 2\nalbedo = 1.1", "s.toml:3: layer.albedo must be from 0 to 1"},
      {"[[layer]]\noptical_depth = 2", "s.toml:1: layer.albedo"},
      {"[[layer]]\noptical_depth = nan\nalbedo = 1", "s.toml:2: "},
      {"photons = 5", "[[layer]] tables or a [grid]"},
      {"version = 2\n" + slab, "s.toml:1: "},
      {"[[layer]]\noptical_depth = inf\nalbedo = 1\n" + slab, "s.toml:4: layer lies under an infinite layer"},
      {slab + "extinction_per_m = 1", "s.toml:4: layer.extinction_per_m cannot stand beside optical_depth"},
      {"time_limit_ns = 5\n" + slab, "s.toml:1: time_limit_ns has no place here"},
      {"source.zenith_deg = 90\n" + slab, "s.toml:1: source.zenith_deg"},
      {"source.position_m = [0, 0]\n" + slab, "the sun shines everywhere"},
      {"output = { folder = 'x', record = ['maps'] }\n" + slab, "the sun lights layers alike"},
      {grid + "cells = [100000, 100000, 100000]", "s.toml:5: grid.cells makes 1e+15 voxels"},
      {grid + "cells = [2, 2, 2]\nextinction_per_m = 1e7", "s.toml:6: grid.extinction_per_m gives a voxel"},
      {"[grid]\nsize_m = [1, 1, 1]", R"(s.toml:1: grid.sides is missing; it must be "open" or)"},
      {grid + "optical_depth = 'none.npy'", "s.toml:5: grid.optical_depth cannot be used: cannot read"},
      {"source = { type = 'pencil', position_m = [2, 0] }\n" + grid + "cells = [1, 1, 1]\noptical_depth = 1",
       "on the grid"},
      {fog + "material = 'water'\nradius_um = 5\nmass_g_m3 = 1",
       "s.toml:4: layer.particles cannot be used: water is built in"},
      {fog + "material = 'sand'", "s.toml:5: layer.particles.material must be"},
      {fog + "material = 'no/such.yml'", "s.toml:5: "},
      {fog + "material.index = 1.5\nradius_um = 5\nmass_g_m3 = 1", "needs density_g_cm3"},
      {fog + "material.index = 1.5\nradius_um = 5e5\nnumber_per_cm3 = 1", "size parameter"}};
  for (const auto& each : cases)
    EXPECT_TRUE(contains(failure_of([&] { scene_of(each.first); }), each.second));
}

TEST(scenes, a_grid_comes_from_files_beside_it) {
  const yoke::test::scratch_folder folder;
  folder.write("drops.csv", "wl,n,k\n1,1.33,0\n2,1.33,0\n");
  const std::string path = folder.write(
      "s.toml",
      "source.wavelength_um = 1.5\n[grid]\nsize_m = [2, 1, 3]\nsides = 'open'\n[grid.particles]\n"
      "material = 'drops.csv'\nradius_um = 2\nnumber_per_cm3 = 'n.npy'");
  const auto read = [&](const std::vector<std::size_t>& shape, const std::vector<double>& numbers) {
    yoke::apps::write_npy(folder / "n.npy", shape, numbers);
    return read_scene(yoke::support::read_toml(path));
  };
  const model built = prepare(read({2, 1, 3}, {0, 1, 2, 3, 4, 500}), 1.5e-6).built;
  EXPECT_EQ(built.scene.cells.z, 3);
  const double each = sphere(1.33, 2 * M_PI * 2 / 1.5).qsca * M_PI * 4e-12 * 1e6;
  EXPECT_FLOAT_EQ(built.media[built.scene.number_of({1, 0, 2})].scattering, 500 * each);
  EXPECT_FLOAT_EQ(built.media[built.scene.number_of({0, 0, 1})].scattering, each);

  EXPECT_TRUE(contains(failure_of([&] { read({2, 1, 3}, {0, 1, 2, 3, NAN, 5}); }), "has nan at [1, 0, 1]"));
  EXPECT_TRUE(contains(failure_of([&] { read({2, 3}, {0, 1, 2, 3, 4, 5}); }), "has the shape (2, 3)"));
}

TEST(scenes, layers_of_the_same_particles_share_a_phase_table) {
  std::string text = "source.wavelength_um = 1\n";
  for (const char* rest :
       {"1.3\nradius_um = 2\nnumber_per_cm3 = 1", "1.3\nradius_um = 3\nnumber_per_cm3 = 1",
        "1.4\nradius_um = 2\nnumber_per_cm3 = 1", "1.3\nradius_um = 2\nnumber_per_cm3 = 4"})
    text += std::string("[[layer]]\nthickness_m = 1\n[layer.particles]\nmaterial.index = ") + rest + '\n';
  const model built = prepare(scene_of(text), 1e-6).built;
  EXPECT_EQ(built.tables.size(), 3 * std::size_t{built.scene.table_size});
  EXPECT_EQ(built.media[3].phase, built.media[0].phase);
  EXPECT_FLOAT_EQ(built.media[3].scattering, 4 * built.media[0].scattering);
}

/// Calls `use` with seeded mutations of `text`. It may refuse them, but only with a std::runtime_error.
void fuzz(const std::string& text, int rounds, const std::function<void(const std::string&)>& use) {
  const char* const words[] = {
      "0", "1", "-1", "1e9", "1e-9", "inf", "nan", "[", "]", ",", "\n", "'", "99999999999999999999"};
  const char* const more = std::getenv("YOKE_TEST_FUZZ");
  rounds *= more != nullptr ? std::stoi(more) : 1;
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  int taken = 0;
  for (int round = 0; round < rounds; ++round) {
    std::string changed = text;
    for (std::size_t edits = 1 + random() % 3; edits != 0; --edits) {
      const std::size_t at = random() % (changed.size() + 1);
      const std::size_t number = std::min(changed.find_first_of("0123456789", at), changed.size());
      const std::size_t line = std::min(changed.find('\n', at), changed.size());
      switch (random() % 5) {  // clang-format off
        case 0: changed.replace(at, random() % 2, 1, static_cast<char>(random())); break;
        case 1: changed.replace(at, random() % 4, words[random() % std::size(words)]); break;
        case 2: changed.erase(line, changed.find('\n', line + 1) - line); break;
        default: changed.replace(number, changed.find_first_not_of("0123456789.", number) - number, words[random() % 6]);
      }  // clang-format on
    }
    SCOPED_TRACE(changed);
    taken += failure_of([&] { use(changed); }) == "nothing was thrown" ? 1 : 0;
  }
  EXPECT_GT(taken, rounds / 100);
  EXPECT_LT(taken, rounds);
}

TEST(fuzz, arrays) {
  fuzz(npy_file("{'descr': '<i2', 'fortran_order': True, 'shape': (2, 3, 4), }\n", std::string(48, 'a')),
       5000, [](const std::string& bytes) {
         const yoke::apps::npy_array array = parse(bytes);
         std::size_t count = 1;
         for (const std::size_t length : array.shape) count *= length;
         EXPECT_EQ(array.values.size(), count);
       });
}

TEST(fuzz, materials) {
  for (const char* text :
       {"DATA:\n  - type: formula 4\n    wavelength_range: 0.5 3\n    coefficients: 2 0.1 0 0.2 2\n"
        "  - type: tabulated k\n    data: |\n        1 1e-4\n        2 1e-2\n",
        "wl,n\n1,1.2\n2,1.4\n3,1.5\n\nwl,k\n1,1e-4\n2,1e-2\n"}) {
    fuzz(text, 2000, [](const std::string& changed) {
      const complex_index index = parse_material(changed, "m").index(1.5e-6);
      EXPECT_TRUE(index.real() > 0 && index.imag() >= 0 && std::abs(index) <= largest_index);
    });
  }
}

TEST(fuzz, scenes_that_are_taken_run_and_conserve_energy) {
  const std::string rest =
      "time_limit_ns = 20\nground.albedo = 0.5\nreceiver.face = 'top'\nreceiver.radius_m = 2\n"
      "output.folder = 'x'\noutput.time_ns = [1, 5]\n[source]\ntype = 'beam'\nradius_m = 0.5\n"
      "divergence_deg = 20\nzenith_deg = 30\nposition_m = [0.5, 0.5, 0.5]\nfrequency_ghz = 90\n";
  for (const std::string& text :
       {rest + "[grid]\ncells = [4, 3, 5]\nsize_m = [2, 2, 2]\nsides = 'periodic'\nextinction_per_m = 3\n"
               "albedo = 0.9\nasymmetry = 0.5\nindex = 1.2\n",
        rest + "[[layer]]\nthickness_m = 2\noptical_depth = 3\nalbedo = 0.9\nindex = "
               "1.2\n[[layer]]\nthickness_m = 2\n"
               "[layer.particles]\nmaterial = 'ice'\nradius_um = 500\nmass_g_m3 = 90\n"}) {
    fuzz(text, 1000, [](const std::string& changed) {
      scene described = scene_of(changed);
      described.until.photons = 64;
      described.kernel.most_events = 200;
      described.kernel.record.absorbed = true;
      const outcome result =
          run(described, described.wavelengths.empty() ? 1 : described.wavelengths[0], yoke::seq);
      double sum = 0;
      for (const double each : result.spread.absorbed) sum += each;
      for (const fate each : {fate::top, fate::bottom, fate::sides, fate::unfinished})
        sum += share_of(result.sums, each).value;
      EXPECT_NEAR(sum, 1, 1e-12);
    });
  }
}

}  // namespace
}  // namespace scatter
