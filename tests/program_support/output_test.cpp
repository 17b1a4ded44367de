// Numbers, tables, JSON, charts and pages.
#include <cmath>
#include <random>

#include "helpers.hpp"
#include "support/format.hpp"
#include "support/html.hpp"
#include "support/json.hpp"
#include "support/scale.hpp"

namespace yoke::support {
namespace {

using test::contains;

const double unknown = std::nan("");

TEST(format, numbers_round_before_they_choose_a_form) {
  EXPECT_EQ(format_number(0.012345), "0.0123");
  EXPECT_EQ(format_number(99.96), "100");
  EXPECT_EQ(format_number(-12345.6), "-12,346");
  EXPECT_EQ(format_number(1.234e-7), "1.23e-07");
  EXPECT_EQ(format_quantity(0.9996, "J"), "1.00 J");
  EXPECT_EQ(format_quantity(5.1e9, "B/s"), "5.10 GB/s");
  EXPECT_EQ(format_quantity(unknown, "J"), "-");
  EXPECT_EQ(format_spread(0.01234, 0.0004, "J"), "12.3 ± 0.4 mJ");
  EXPECT_EQ(format_seconds(35e-6), "35.0 µs");
  EXPECT_EQ(format_seconds(119.7), "2 min 00 s");
  EXPECT_EQ(format_seconds(3780), "1 h 03 min");
  EXPECT_EQ(format_bytes((1 << 20) - 1), "1.0 MiB");
  EXPECT_EQ(format_count(1000), "1,000");
}

TEST(table, aligns_characters_and_hides_control_codes) {
  EXPECT_EQ(format_table({{"Name"}, {"Time", align::right}}, {{"a\033b", "1.00 µs"}, {"", "2 秒"}}),
            "Name     Time\n"
            "a b   1.00 µs\n"
            "         2 秒\n");
}

TEST(table, csv_keeps_text_as_text_and_numbers_as_numbers) {
  EXPECT_EQ(format_csv({"a", "b"}, {{"=1+1", "-1.5e-3"}, {" @x", "-1+2"}, {"x,\"y\"", "-inf"}, {"a;=b", ""}}),
            "a,b\n'=1+1,-1.5e-3\n' @x,'-1+2\n\"x,\"\"y\"\"\",'-inf\n\"a;=b\",\n");
}

TEST(json, keeps_order_and_writes_null_for_the_unknown) {
  json value = json::object({{"z", 1}, {"a", std::optional<double>()}, {"nan", unknown}, {"s", "\"\xff"}});
  value.set("z", std::vector<std::size_t>{2}).set("on", true);
  EXPECT_EQ(value.text(),
            "{\n  \"z\": [\n    2\n  ],\n  \"a\": null,\n  \"nan\": null,\n  \"s\": \"\\\"\uFFFD\",\n"
            "  \"on\": true\n}\n");
}

std::string labels(const axis& kind, const std::vector<double>& values) {
  std::string all;
  for (const tick& each : scale(kind, values).ticks()) all += each.label + '|';
  return all;
}

TEST(chart, ticks_are_round) {
  EXPECT_EQ(labels({.unit = "s"}, {0, 0.0024}), "0|500 µs|1 ms|1.5 ms|2 ms|2.5 ms|");
  EXPECT_EQ(labels({.log = true}, {0, 2e3, 9e6}), "1000|10000|100000|1 M|10 M|");
  EXPECT_EQ(labels({}, {1000.1, 1000.3}), "1000.1|1000.15|1000.2|1000.25|1000.3|");
}

TEST(chart, any_values_give_finite_coordinates) {
  const std::vector<double> values{0, 1, -1, 1 + 1e-15, 3e-320, 1e-290, 1e299, -1e308, HUGE_VAL, unknown, 42};
  std::mt19937 random(1);
  const auto any = [&] { return values[random() % values.size()]; };
  for (int trial = 0; trial < 2000; ++trial) {
    const axis kind{.unit = trial % 4 < 2 ? "s" : "", .log = trial % 2 == 0};
    const std::string drawn =
        to_svg(line_chart{"", kind, kind, {{"a", {{any(), any(), any()}, {any(), any(), 0}}}}}) +
        to_svg(bar_chart{"", kind, {"a", "b"}, {{"", {{any(), any()}, {any(), 0}}}}});
    ASSERT_FALSE(contains(drawn, "nan")) << drawn;
    ASSERT_LT(drawn.size(), 20000U);
  }
}

TEST(html, users_text_stays_text) {
  const std::string text = "<script>\"'&";
  const axis named{text, text};
  html_page page(text);
  page.heading(text).paragraph(text).warning(text).list({text}).code(text).table({{text}}, {{text}});
  page.chart(line_chart{text, named, named, {{text, {{1, 2}}}}});
  page.chart(bar_chart{text, named, {text}, {{text, {{1}}}}});
  EXPECT_FALSE(contains(page.text(), "<script"));
  EXPECT_TRUE(contains(page.text(), "<h2>&#60;script&#62;&#34;&#39;&#38;</h2>"));
}

}  // namespace
}  // namespace yoke::support
