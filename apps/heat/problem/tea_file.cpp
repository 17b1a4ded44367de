// TeaLeaf's input decks, of both its Fortran and its C++ versions.
#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <map>
#include <stdexcept>

#include "problem/problem.hpp"
#include "support/format.hpp"
#include "support/suggest.hpp"

namespace heat {
namespace {

using names = std::vector<std::string_view>;

const names deck_numbers{"x_cells",          "y_cells",  "xmin",     "xmax", "ymin",     "ymax",
                         "initial_timestep", "end_step", "end_time", "eps",  "max_iters"};
const names state_values{"density", "energy", "geometry", "xmin", "xmax", "ymin", "ymax", "radius"};
// These steer TeaLeaf's own solvers and reports, and leave the answer as it is.
const names ignored_values{
    "test_problem",   "summary_frequency",   "visit_frequency",    "presteps",         "ch_cg_presteps",
    "epslim",         "ch_cg_epslim",        "ppcg_inner_steps",   "halo_depth",       "num_chunks_per_rank",
    "tiles_per_task", "preconditioner_type", "sub_tiles_per_tile", "tiles_per_problem"};
const names ignored_switches{"use_cg",
                             "use_jacobi",
                             "use_chebyshev",
                             "use_ppcg",
                             "use_c_kernels",
                             "use_fortran_kernels",
                             "profiler_on",
                             "check_result",
                             "errswitch",
                             "ch_cg_errswitch",
                             "preconditioner_on",
                             "verbose_on",
                             "reflective_boundary"};

bool has(const names& list, std::string_view word) { return std::ranges::find(list, word) != list.end(); }

struct word {
  std::string text;
  std::size_t line = 0;
};

/// Each line's words, in lower case and without comments.
std::vector<std::vector<word>> split_lines(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  std::vector<std::vector<word>> lines;
  std::size_t line = 1;
  bool comment = false;
  bool inside = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto c = static_cast<unsigned char>(text[at]);
    const bool ends_line = c == '\n' || (c == '\r' && !text.substr(at).starts_with("\r\n"));
    comment = !ends_line && (comment || c == '#' || c == '!');
    line += ends_line ? 1 : 0;
    const bool letter = !comment && c != '=' && std::isspace(c) == 0;
    if (letter && (lines.empty() || lines.back()[0].line != line)) lines.emplace_back();
    if (letter && !inside) lines.back().push_back({"", line});
    if (letter) lines.back().back().text += static_cast<char>(std::tolower(c));
    inside = letter;
  }
  return lines;
}

/// The values of a deck, or of one state in it.
class settings {
 public:
  settings(const std::string& file, std::string owner, std::size_t line)
      : file_(&file), owner_(std::move(owner)), line_(line) {}

  [[noreturn]] void fail(std::size_t line, const std::string& cause) const {
    throw std::runtime_error(fmt::format("{}:{}: {}", *file_, line, yoke::support::printable(cause)));
  }
  [[noreturn]] void fail(const std::string& key, const std::string& cause) const {
    fail(has(key) ? values_.at(key).line : line_, key + " " + cause);
  }

  void set(const std::string& key, const word& value) {
    const auto [old, fresh] = values_.emplace(key, value);
    if (!fresh && old->second.text != value.text)
      fail(value.line, fmt::format("{} is already set on line {}", key, old->second.line));
  }

  [[nodiscard]] bool has(const std::string& key) const { return values_.contains(key); }
  [[nodiscard]] const std::string& text(const std::string& key) const {
    if (!has(key)) fail(key, "is missing from " + owner_);
    return values_.at(key).text;
  }

  [[nodiscard]] double number(const std::string& key, double least, double most = limits::largest) const {
    std::string digits = text(key).substr(text(key).starts_with('+') ? 1 : 0);
    std::ranges::replace(digits, 'd', 'e');  // Fortran's 1.0d-15
    double value = 0;
    const auto [end, problem] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    const bool inside = value >= least && value <= most;
    if (problem != std::errc() || end != digits.data() + digits.size() || !inside)
      fail(key, fmt::format("must be a number from {:g} to {:g}, not {:.40}", least, most, text(key)));
    return value;
  }

  [[nodiscard]] std::int64_t integer(const std::string& key, double least, std::int64_t most) const {
    const double value = number(key, least, static_cast<double>(most));
    if (value != std::floor(value)) fail(key, fmt::format("must be a whole number, not {:.40}", text(key)));
    return static_cast<std::int64_t>(value);
  }

 private:
  const std::string* file_;
  std::string owner_;
  std::size_t line_;
  std::map<std::string, word> values_;
};

struct deck {
  settings values;
  std::map<std::int64_t, settings> states;
  bool conducts_by_density = false;
};

void read_line(const std::vector<word>& words, const std::string& name, deck& into) {
  settings* state = nullptr;
  for (auto next = words.begin(); next != words.end(); ++next) {
    const std::size_t line = next->line;
    const std::string key = next->text.substr(next->text.starts_with("tl_") ? 3 : 0);
    const auto value = [&]() -> const word& {
      if (++next == words.end()) into.values.fail(line, key + " has no value");
      return *next;
    };
    const names& known = state != nullptr ? state_values : deck_numbers;
    if (has(known, key)) {
      (state != nullptr ? *state : into.values).set(key, value());
    } else if (key == "state") {
      settings heading(name, "", line);
      heading.set(key, value());
      const std::int64_t number = heading.integer(key, 1, limits::regions + 1);
      const auto [made, fresh] = into.states.try_emplace(number, name, fmt::format("state {}", number), line);
      if (!fresh) heading.fail(key, fmt::format("{} is defined twice", number));
      state = &made->second;
    } else if (key == "coefficient_density" || key == "coefficient_inverse_density") {
      // TeaLeaf names the resistance.
      into.conducts_by_density = key != "coefficient_density";
    } else if (has(ignored_values, key)) {
      value();
    } else if (!has(ignored_switches, key)) {
      into.values.fail(line,
                       fmt::format("unknown word '{:.40}'; {}", key, yoke::support::suggestion(key, known)));
    }
  }
}

material read_material(const settings& state) {
  return {state.number("density", limits::smallest), state.number("energy", 0)};
}

std::string key_of(std::size_t axis, const char* rest) { return (axis == 0 ? "x" : "y") + std::string(rest); }

void check_span(const settings& from, std::size_t axis, double low, double high) {
  if (high - low < limits::smallest) from.fail(key_of(axis, "max"), "must be above " + key_of(axis, "min"));
}

region read_region(const settings& state, const problem& posed) {
  region made{read_material(state)};
  const std::string& geometry = state.text("geometry");
  if (geometry == "circular" || geometry == "circle") {
    made.radius = state.number("radius", limits::smallest);
  } else if (geometry != "rectangle") {
    state.fail("geometry", fmt::format("must be rectangle or circular, not {:.40}", geometry));
  }
  for (const std::size_t axis : {0, 1}) {
    made.low[axis] = state.number(key_of(axis, "min"), -limits::largest);
    if (made.radius) {
      made.low[axis] +=
          posed.cell_size(axis) / 100;  // As TeaLeaf moves a rectangle's side, so it moves a centre.
    } else {
      made.high[axis] = state.number(key_of(axis, "max"), -limits::largest);
      check_span(state, axis, made.low[axis], made.high[axis]);
    }
  }
  return made;
}

/// Whichever of end_step and end_time comes first.
std::int64_t count_steps(const settings& values, double time_step) {
  if (!values.has("end_time")) return values.integer("end_step", 0, limits::steps);
  double steps = std::ceil(values.number("end_time", 0) / time_step * (1 - 1e-12));
  if (values.has("end_step"))
    steps = std::min(steps, static_cast<double>(values.integer("end_step", 0, INT32_MAX)));
  if (steps > limits::steps) values.fail("end_time", fmt::format("is over {} steps away", limits::steps));
  return static_cast<std::int64_t>(steps);
}

/// With TeaLeaf's defaults.
problem pose(const deck& given) {
  const settings& values = given.values;
  problem posed;
  for (const std::size_t axis : {0, 1}) {
    const auto place = [&](const char* end, double usual) {
      return values.has(key_of(axis, end)) ? values.number(key_of(axis, end), -limits::largest) : usual;
    };
    const std::string cells = key_of(axis, "_cells");
    posed.cells[axis] = values.has(cells) ? values.integer(cells, 1, limits::cells_on_axis) : 10;
    posed.origin[axis] = place("min", 0);
    check_span(values, axis, posed.origin[axis], place("max", 100));
    posed.size[axis] = place("max", 100) - posed.origin[axis];
  }
  posed.time_step =
      values.has("initial_timestep") ? values.number("initial_timestep", limits::smallest) : 0.1;
  posed.steps = count_steps(values, posed.time_step);
  if (values.has("eps")) posed.tolerance = values.number("eps", 1e-100);
  if (values.has("max_iters")) posed.max_iterations = values.integer("max_iters", 1, limits::iterations);
  posed.conducts_by_density = given.conducts_by_density;
  if (!given.states.contains(1)) values.fail("state 1", "is missing; it is the background");
  posed.background = read_material(given.states.at(1));
  for (const auto& [number, state] : given.states) {
    if (number != 1) posed.regions.push_back(read_region(state, posed));
  }
  return posed;
}

auto find_marker(const std::vector<std::vector<word>>& lines, std::string_view marker) {
  return std::ranges::find_if(lines, [&](const std::vector<word>& words) { return words[0].text == marker; });
}

}  // namespace

problem parse_tea_problem(std::string_view text, const std::string& name) {
  const std::vector<std::vector<word>> lines = split_lines(text);
  const auto start = find_marker(lines, "*tea");
  const auto end = find_marker(lines, "*endtea");
  deck given{{name, "the deck", start != lines.end() ? (*start)[0].line : 1}, {}};
  if (start == lines.end())
    given.values.fail("*tea", "is missing; a TeaLeaf deck starts with it, in ASCII or UTF-8");
  if (end == lines.end() || end < start)
    given.values.fail("*tea", "has no *endtea after it; is the file cut short?");
  // Outside the block, one TeaLeaf reads settings and the other does not.
  for (auto line = lines.begin(); line != lines.end(); ++line) {
    const word& first = (*line)[0];
    if (line > start && line < end) {
      read_line(*line, name, given);
    } else if (line != start && line != end && (first.text == "state" || has(deck_numbers, first.text))) {
      given.values.fail(first.line, first.text + " must be between *tea and *endtea");
    }
  }
  return pose(given);
}

problem parse_problem(std::string_view text, const std::string& name) {
  const std::vector<std::vector<word>> lines = split_lines(text);
  const bool is_deck = name.ends_with(".in") || find_marker(lines, "*tea") != lines.end();
  return is_deck ? parse_tea_problem(text, name) : parse_toml_problem(text, name);
}

}  // namespace heat
