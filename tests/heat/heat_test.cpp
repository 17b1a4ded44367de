// yoke-heat's solvers, problem files and checkpoints.
#include <gtest/gtest.h>

#include <cmath>
#include <filesystem>
#include <functional>
#include <numbers>
#include <random>
#include <yoke/runtime.hpp>

#include "results/checkpoint.hpp"
#include "solve/simulation.hpp"
#include "support/files.hpp"

namespace heat {
namespace {

problem benchmark(std::int64_t columns, std::int64_t rows) {
  problem posed = parse_problem(built_in_problem, "built-in");
  posed.cells = {columns, rows};
  return posed;
}

/// Returns the most iterations that a step took.
std::int64_t finish(simulation& field, const problem& posed) {
  std::int64_t most = 0;
  for (std::int64_t step = 1; step <= posed.steps; ++step) most = std::max(most, field.step(step));
  return most;
}

std::string failure_of(const std::function<void()>& call) {
  try {
    call();
  } catch (const std::runtime_error& failure) {
    return failure.what();
  }
  return "nothing was thrown";
}

#define EXPECT_FAILS(call, text) \
  EXPECT_PRED_FORMAT2(testing::IsSubstring, text, failure_of([&] { static_cast<void>(call); }))

class solving : public testing::TestWithParam<device> {
 protected:
  void SetUp() override {
    if (GetParam() == device::cpu || yoke::devices().back().problem.empty()) return;
    ASSERT_EQ(std::getenv("YOKE_TEST_REQUIRE_GPU"), nullptr) << "no usable GPU";
    GTEST_SKIP() << "no usable GPU";
  }
};

// The checksums are those that TeaLeaf publishes for its benchmark.
TEST_P(solving, matches_tealeaf) {
  for (const auto& [side, checksum] : {std::pair{10, 157.550841833}, {250, 106.272211786}}) {
    for (const method how : {method::multigrid, method::cg}) {
      const problem posed = benchmark(side, side);
      simulation field(posed, how, GetParam());
      const double heat = field.add_up().heat;
      const std::int64_t most = finish(field, posed);
      EXPECT_NEAR(field.add_up().checksum / checksum, 1, 1e-10);
      EXPECT_NEAR(field.add_up().heat / heat, 1, 1e-12);
      EXPECT_LE(most, how == method::cg ? 320 : 25);
    }
  }
}

// A cosine is an eigenvector of the step, so it shrinks by a known factor.
TEST_P(solving, damps_a_wave_on_cells_of_any_shape) {
  for (const auto& [columns, rows] : {std::pair{1, 1}, {1, 40}, {333, 1}, {501, 13}, {14, 257}}) {
    problem posed{.cells = {columns, rows},
                  .size = {3, 2},
                  .steps = 1,
                  .time_step = 0.7,
                  .tolerance = 1e-12,
                  .background = {0.5, 1},
                  .regions = {}};
    const auto wave = [&](std::size_t axis, std::size_t at) {
      return std::cos(std::numbers::pi * (static_cast<double>(at) + 0.5) /
                      static_cast<double>(posed.cells[axis]));
    };
    const auto decay = [&](std::size_t axis) {
      return 2 * posed.stiffness(axis) *
             (1 - std::cos(std::numbers::pi / static_cast<double>(posed.cells[axis])));
    };
    std::vector<double> u(static_cast<std::size_t>(columns) * rows);
    for (std::size_t m = 0; m < u.size(); ++m) u[m] = 3 + wave(0, m % columns) + wave(1, m / columns);
    for (const method how : {method::multigrid, method::cg}) {
      simulation field(posed, how, GetParam());
      field.set_u(u);
      const std::int64_t iterations = field.step(1);
      EXPECT_TRUE(how == method::cg || iterations <= 25) << iterations << " on " << columns << " x " << rows;
      const std::vector<double> next = field.u();
      for (std::size_t m = 0; m < u.size(); ++m)
        ASSERT_NEAR(next[m],
                    3 + wave(0, m % columns) / (1 + decay(0)) + wave(1, m / columns) / (1 + decay(1)), 1e-9);
    }
  }
}

TEST_P(solving, both_methods_agree_on_random_materials) {
  std::mt19937 random(1);
  const auto between = [&](double low, double high) {
    return std::uniform_real_distribution(low, high)(random);
  };
  for (int round = 0; round < 8; ++round) {
    problem posed =
        benchmark(static_cast<std::int64_t>(between(2, 70)), static_cast<std::int64_t>(between(2, 70)));
    posed.steps = 2;
    posed.time_step = std::pow(10, between(-6, 1));
    posed.tolerance.reset();
    posed.conducts_by_density = round % 2 == 0;
    for (int k = 0; k < 12; ++k) {
      posed.regions.push_back({.fill = {std::pow(10, between(-2, 2)), between(0, 9)},
                               .low = {between(0, 10), between(0, 10)},
                               .radius = between(0, 2)});
    }
    simulation fast(posed, method::multigrid, GetParam());
    simulation plain(posed, method::cg, GetParam());
    finish(fast, posed);
    finish(plain, posed);
    EXPECT_NEAR(fast.add_up().checksum / plain.add_up().checksum, 1, 1e-9) << round;
  }
}

TEST_P(solving, too_few_iterations_fail) {
  problem posed = benchmark(50, 50);
  posed.max_iterations = 3;
  for (const method how : {method::multigrid, method::cg})
    EXPECT_FAILS(simulation(posed, how, GetParam()).step(1), "step 1 did not converge: after 3 iterations");
}

INSTANTIATE_TEST_SUITE_P(on, solving, testing::Values(device::cpu, device::gpu, device::split),
                         [](const auto& one) {
                           return one.param == device::cpu   ? "cpu"
                                  : one.param == device::gpu ? "gpu"
                                                             : "split";
                         });

TEST(problems, regions_cover_the_cells_that_they_overlap) {
  problem posed = benchmark(10, 1);
  posed.regions = {{{1, 0}, {1.995, 0}, {4.02, 10}}, {{2, 0}, {8, 5}, {}, 0.6}};
  EXPECT_EQ(simulation(posed, method::cg, device::cpu).density(),
            (std::vector<double>{100, 100, 1, 1, 1, 100, 100, 2, 2, 100}));
}

TEST(problems, those_past_the_limits_are_refused_at_once) {
  problem posed = benchmark(1 << 24, 1 << 24);
  EXPECT_FAILS(simulation(posed, method::multigrid, device::cpu), "this machine has");
  posed.time_step = 1;
  EXPECT_FAILS(simulation(posed, method::multigrid, device::cpu), "the time step is too long");
}

const std::string deck = R"(*tea
state 1 density=100.0 energy=0.0001
state 3 density=2 energy=3 geometry=circular xmin=4 ymin=5 radius=1.5
state 2 density=0.1 energy=25.0 geometry=rectangle xmin=-1.0 xmax=1.0 ymin=1.0 ymax=2.0
x_cells=30
y_cells = 20  ! rows
xmin=-5.0
xmax=10.0
ymax=10.0
initial_timestep=0.004
end_step=20
end_time=0.02
tl_max_iters=500
TL_USE_PPCG
#use_jacobi
eps 1.0d-12
test_problem 5
*endtea
)";

std::string replaced(std::string text, const std::string& old, const std::string& with) {
  return text.replace(text.find(old), old.size(), with);
}

TEST(problems, a_tealeaf_deck_is_read_however_it_was_saved) {
  std::string windows = "\xEF\xBB\xBF";
  for (const char c : deck) windows += c == '\n' ? "\r\n" : c == ' ' ? "\t" : std::string(1, c);
  for (const std::string& text : {deck, windows}) {
    const problem posed = parse_problem(text, "deck");
    EXPECT_EQ(posed.cells, (std::array<std::int64_t, 2>{30, 20}));
    EXPECT_EQ(posed.origin, (pair{-5, 0}));
    EXPECT_EQ(posed.size, (pair{15, 10}));
    EXPECT_EQ(posed.steps, 5);
    EXPECT_EQ(posed.max_iterations, 500);
    EXPECT_EQ(posed.tolerance, 1e-12);
    ASSERT_EQ(posed.regions.size(), 2);
    EXPECT_EQ(posed.regions[0].low, (pair{-1, 1}));
    EXPECT_EQ(posed.regions[1].radius, 1.5);
  }
}

TEST(problems, mistakes_are_named_with_their_line) {
  const auto tea = [](const char* old, const char* with) {
    return parse_problem(replaced(deck, old, with), "a.in");
  };
  EXPECT_FAILS(tea("x_cells", "x_cels"), "a.in:5: unknown word 'x_cels'; did you mean x_cells?");
  EXPECT_FAILS(tea("0.004", "0,004"), "a.in:10: initial_timestep must be a number");
  EXPECT_FAILS(tea("=30", "=30.5"), "a.in:5: x_cells must be a whole number");
  EXPECT_FAILS(tea(" energy=25.0", ""), "a.in:4: energy is missing from state 2");
  EXPECT_FAILS(tea("state 3", "state 2"), "a.in:4: state 2 is defined twice");
  EXPECT_FAILS(tea("test_problem 5", "xmax=11"), "a.in:17: xmax is already set on line 8");
  EXPECT_FAILS(tea("*endtea", ""), "has no *endtea");
  const auto toml = [](const char* old, const char* with) {
    return parse_problem(replaced(built_in_problem, old, with), "a.toml");
  };
  EXPECT_FAILS(toml("time_step", "timestep"), "did you mean time_step?");
  EXPECT_FAILS(toml("100.0", "0"), "a.toml:8: background.density");
  EXPECT_FAILS(toml("[0.0, 1.0]", "[1.0, 0.0]"), "a.toml:15: region.x must go from a lower");
}

TEST(problems, mutated_files_are_refused_or_solved) {
  const std::vector<std::string> pieces{"",     " ",   "\n", "=",  "-", "0",    "9",     "e29",
                                        "e-29", "nan", "[",  "\"", "#", "\xFF", "state "};
  std::mt19937 random(2);
  int solved = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string text = round % 2 == 0 ? deck : built_in_problem;
    for (auto edits = random() % 3 + 1; edits != 0; --edits) {
      const std::size_t at = random() % text.size(), length = random() % 3;
      text.replace(at, length, pieces[random() % pieces.size()]);
    }
    try {
      problem posed = parse_problem(text, "fuzz");
      posed.cells = {5, 4};
      simulation field(posed, method::multigrid, device::cpu);
      field.step(1);
      EXPECT_TRUE(std::isfinite(field.add_up().checksum)) << text;
      ++solved;
    } catch (const std::runtime_error& failure) {
      EXPECT_TRUE(std::string_view(failure.what()).starts_with("fuzz") ||
                  std::string_view(failure.what()).starts_with("the time step"))
          << failure.what() << text;
    }
  }
  EXPECT_GT(solved, 200);
}

TEST(checkpoints, only_a_whole_one_of_the_same_problem_is_read) {
  const std::string path = testing::TempDir() + "heat-" + std::to_string(std::random_device()());
  problem posed = benchmark(3, 2);
  EXPECT_FALSE(read_checkpoint(path, posed));
  const checkpoint state{{4, 99}, {1, 2, 3, 4, 5, 6}};
  write_checkpoint(path, posed, state);
  const checkpoint found = read_checkpoint(path, posed).value_or(checkpoint());
  EXPECT_EQ(found.u, state.u);
  EXPECT_EQ(found.done.iterations, 99);
  EXPECT_FAILS(read_checkpoint(path, benchmark(2, 3)), "is a checkpoint of 3 x 2 cells");
  problem other = posed;
  other.regions[2].fill.energy *= 2;
  EXPECT_FAILS(read_checkpoint(path, other), "of another problem");
  other = posed;
  other.steps = 3;
  EXPECT_FAILS(read_checkpoint(path, other), "is at step 4");

  const std::string bytes = yoke::support::read_file(path, 1000);
  for (std::size_t at = 1; at < bytes.size(); at += 7) {
    std::string changed = bytes;
    changed[at] = static_cast<char>(changed[at] ^ 1);
    for (const std::string& broken : {changed, bytes.substr(0, at)}) {
      yoke::support::write_file(path, broken);
      EXPECT_FAILS(read_checkpoint(path, posed), "to start afresh") << at;
    }
  }
  std::filesystem::remove(path);
}

}  // namespace
}  // namespace heat
