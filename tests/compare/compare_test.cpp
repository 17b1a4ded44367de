#include <fmt/core.h>

#include <cmath>
#include <random>

#include "compare/output.hpp"
#include "compare/own_report.hpp"
#include "compare/report.hpp"
#include "tests/program_support/helpers.hpp"

namespace yoke::compare {
namespace {

using test::contains;
using test::failure_of;

std::string difference(const std::string& output, const std::string& expected, tolerance within = {}) {
  variant own, reference;
  reference.name = "serial";
  reference.ignored.emplace_back(R"(^took \d+)");
  own.within = within;
  return compare_outputs(output, own, expected, reference).difference;
}

TEST(agreement, spelling_spacing_and_ignored_lines_do_not_count) {
  EXPECT_EQ(difference("took 5\r\nsum=+1.50, 1.0D+02ms\r\n\r\n-0", "sum = 1.5,\t100.ms\ntook 9\n0.0\n"), "");
}

TEST(agreement, a_difference_is_quoted) {
  EXPECT_EQ(
      difference("a\nsum 1.001", "a\nsum 1", {1e-4}),
      R"(line 2 has "sum 1.001" where serial has "sum 1", a relative difference of 0.001 against a tolerance of 0.0001)");
  EXPECT_EQ(difference("a", "a\nb"), R"(its output ends where serial goes on with "b")");
  EXPECT_TRUE(contains(difference("a\nb", "a"), "line 2"));
}

TEST(agreement, what_only_looks_alike_differs) {
  for (const auto& [a, b] : {std::pair{"1 2", "12"},
                             {"nan", "1"},
                             {"inf", "1e308"},
                             {"-1", "1"},
                             {"1 2", "1"},
                             {"100af", "101af"},
                             {"x100", "x101"},
                             {"1e999", "2e999"}}) {
    EXPECT_NE(difference(a, b, {0.1, 0.1}), "") << a;
  }
  EXPECT_NE(difference("18446744073709551615", "18446744073709551614"), "");
  EXPECT_TRUE(contains(difference({"\0 a", 3}, {"\0\ta", 3}), "at byte 1"));
}

TEST(agreement, numbers_agree_just_when_they_are_within_the_tolerance) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> any(-1, 1);
  for (int trial = 0; trial < 5000; ++trial) {
    const double x = any(random) * std::pow(10, 30 * any(random)), y = x * (1 + 2e-6 * any(random));
    const bool close = std::abs(x - y) <= 1e-6 * std::max(std::abs(x), std::abs(y));
    ASSERT_EQ(difference(fmt::format("[{}]", x), fmt::format("[{:.17E}]", y), {1e-6}).empty(), close)
        << x << ' ' << y;
  }
  EXPECT_EQ(difference("1e-17", "0", {0, 1e-12}), "");
}

TEST(agreement, is_reflexive_and_symmetric_on_any_text) {
  const std::string bytes = "019..--+eEdx \t\r\n,\xC3\xA9";
  std::mt19937 random(1);
  for (int trial = 0; trial < 20000; ++trial) {
    std::string a(1 + random() % 12, ' ');
    for (char& c : a) c = bytes[random() % bytes.size()];
    std::string b = a;
    b[random() % b.size()] = bytes[random() % bytes.size()];
    ASSERT_EQ(difference(a, ' ' + a + '\n'), "");
    ASSERT_EQ(difference(a, b, {0.1}).empty(), difference(b, a, {0.1}).empty()) << a << '|' << b;
  }
}

double time_in(const std::string& output, const std::string& expression) {
  variant own;
  own.time.emplace(expression, 1);
  return read_own_report({.errors = output}, own).seconds.value_or(-1);
}

TEST(own_report, a_time_takes_the_unit_printed_with_it) {
  EXPECT_DOUBLE_EQ(time_in("took 1\ntook 2.5\n", R"(took (\S+))"), 2.5);
  EXPECT_DOUBLE_EQ(time_in("took 2.5 ms", R"(took (\S+) ms)"), 2.5e-3);
  EXPECT_DOUBLE_EQ(time_in("took 25us.", R"(took (\S+))"), 25e-6);
  EXPECT_DOUBLE_EQ(time_in("took 3 (µs)", R"(took (\S+))"), 3e-6);
  EXPECT_DOUBLE_EQ(time_in("took 3 Milliseconds", R"(took (\S+))"), 3e-3);
  EXPECT_DOUBLE_EQ(time_in("took 0.5 h", R"(took (\S+))"), 1800);
  for (const char* label : {"Kernel 2 (ms): 4", "elapsed_ms=4", "Time in Milliseconds 4", R"("ms": 4)"})
    EXPECT_DOUBLE_EQ(time_in(label, R"((\d+)$)"), 4e-3) << label;
  for (const char* label : {"time min: 4", "setup 9 ms, 4", "items: 4", "4"})
    EXPECT_DOUBLE_EQ(time_in(label, R"((\d+)$)"), 4) << label;
  for (const char* unclear :
       {"took 1 min 5 s", "took 1,5 s", "took 1:05", "took 1m5s", "took -1", "took nan", "none"}) {
    EXPECT_EQ(time_in(unclear, R"(took ([^,:m ]+))"), -1) << unclear;
  }
}

TEST(own_report, a_result_on_the_same_line_is_still_compared) {
  variant own;
  own.time.emplace(R"(in (\S+))", 1);
  EXPECT_EQ(compare_outputs("sum 7 in 900 ms", own, "sum 7 in 1.1 s", own).difference, "");
  EXPECT_NE(compare_outputs("sum 8 in 900 ms", own, "sum 7 in 900 ms", own).difference, "");
}

TEST(plan, inner_settings_win_and_shared_variants_join_every_group) {
  const test::scratch_folder folder;
  const plan made = make_plan({.file = folder.write("c.toml", R"(
    runs = 2
    baseline = "b"
    ignore = "x"
    environment = {A = 1, B = "top"}
    sources = "{group}/{variant}.c"
    variant = [{name = "a", command = "./{group} ${group}"}, {name = "b", command = ["run", 8], runs = 4}]
    [[group]]
    name = "one"
    runs = 3
    ignore = ["y"]
    environment.B = "{variant}"
    [[group]]
    name = "two"
    [[group.variant]]
    name = "c"
    command = "c")"),
                               .warmup = 0});
  const variant& a = made.groups.at(0).variants.at(0);
  EXPECT_EQ(a.program.arguments.back(), "./one ${group}");
  EXPECT_EQ(a.sources.at(0), folder / "one/a.c");
  EXPECT_EQ(a.program.environment, (decltype(a.program.environment){{"A", "1"}, {"B", "a"}}));
  EXPECT_EQ(std::tuple(a.runs, a.warmup, a.ignored.size()), std::tuple(3, 0, 2U));
  EXPECT_EQ(made.groups[0].variants.at(1).runs, 4);
  EXPECT_EQ(made.groups.at(1).variants.at(2).runs, 2);
  EXPECT_EQ(made.groups[1].baseline, 1U);

  const plan part = make_plan({.file = folder / "c.toml", .only = {"two", "c"}});
  ASSERT_EQ(part.groups.size(), 1U);
  EXPECT_EQ(names_in(part.groups[0]), (std::vector<std::string_view>{"b", "c"}));
  EXPECT_EQ(part.groups[0].baseline, 0U);
}

TEST(plan, mistakes_are_named) {
  const test::scratch_folder folder;
  const std::string one = "[[variant]]\nname = 'a'\ncommand = 'x {group}'\n",
                    plain = "[[variant]]\nname = 'b'\ncommand = 'x'\n";
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"", "has no [[variant]]"},
           {"[[variant]]\nname = 'a'", ":1: variant.command is missing"},
           {plain + plain, "two variants named b"},
           {plain + "tolerence = 1", ":4: variant.tolerence is an unknown key; did you mean tolerance?"},
           {plain + "time = 'took'", "needs parentheses"},
           {plain + "ignore = '('", ":4: variant.ignore '(' is not a regular expression"},
           {"baseline = 'c'\n" + plain, "the only choice is b"},
           {one, "has {group}, but"},
           {one + "[[group]]\nname = 'a; b'", "write it as an array"},
           {fmt::format("{}time = '(1)'\n{}[[group]]\nname = 'g'", one, plain), "in different ways"}}) {
    const std::string file = folder.write("c.toml", text);
    EXPECT_TRUE(contains(failure_of([&] { read_plan(file); }), message));
  }
}

TEST(report, energy_is_named_for_the_sensors_that_measured_it) {
  results all;
  all.sensors = {{"cpu", "", "", energy_domain::package, true, {}, {}, 0, "no sensor", "", {}},
                 {"gpu0", "H100", "nvml energy", energy_domain::gpu, true, 1, 1, 0, "", "", {}}};
  variant_result& only = all.groups.emplace_back().variants.emplace_back();
  only.planned.name = "=a|<b>";
  only.planned.program.arguments = {"true"};
  only.state = verdict::reference;
  for (const double seconds : {1.0, 2.0, 6.0}) only.samples.push_back({seconds, 100, 3, 100 * seconds});
  EXPECT_TRUE(
      text_report(all).starts_with("Variant           Time  Speed-up  GPU energy  Energy-delay  Output\n"
                                   "=a|<b>   2.00 ± 2.65 s     1.00x   100 ± 3 J       200 J·s  reference\n"))
      << text_report(all);
  EXPECT_TRUE(contains(text_report(all), "No energy for cpu: no sensor"));
  EXPECT_TRUE(contains(csv_report(all), "\n,'=a|<b>,,reference,3,2,"));
  EXPECT_TRUE(contains(markdown_report(all), R"(| =a\|\<b\> |)"));
  EXPECT_FALSE(contains(html_report(all), "<b>"));
  only.samples[1].joules = unknown;
  EXPECT_TRUE(contains(json_report(all), "\"joules\": null"));
}

}  // namespace
}  // namespace yoke::compare
