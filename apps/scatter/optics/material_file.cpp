// Files from refractiveindex.info. Their wavelengths are in micrometres.
#include <fmt/core.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <stdexcept>
#include <vector>

#include "optics/material.hpp"
#include "support/files.hpp"
#include "support/format.hpp"

namespace scatter {
namespace {

/// A line of a file.
struct spot {
  std::string name;
  std::size_t line;

  [[noreturn]] void fail(std::string_view problem) const {
    throw std::runtime_error(yoke::support::printable(fmt::format("{}:{}: {}", name, line, problem)));
  }
};

/// n or k against wavelength, as a table or a formula.
struct curve {
  std::vector<std::pair<double, double>> points;
  int formula = 0;
  std::vector<double> c;  ///< The formula's coefficients, padded with zeros.
  double from = 0, to = 0;

  [[nodiscard]] bool empty() const { return points.empty() && formula == 0; }
};

struct curves {
  curve n, k;
};

/// The database's nine dispersion formulas.
double by_formula(int formula, const std::vector<double>& c, double w) {
  const double w2 = w * w;
  const auto series = [&](std::size_t first, const auto& term) {
    double sum = c[0];
    for (std::size_t i = first; i + 1 < c.size(); i += 2) sum += c[i] == 0 ? 0 : c[i] * term(c[i + 1]);
    return sum;
  };
  const auto power = [&](double exponent) { return std::pow(w, exponent); };
  const auto pole = [&](std::size_t i) {
    return c[i] == 0 ? 0 : c[i] * power(c[i + 1]) / (w2 - std::pow(c[i + 2], c[i + 3]));
  };
  const double herzberger = 1 / (w2 - 0.028);
  const double retro = c[0] + c[1] * w2 / (w2 - c[2]) + c[3] * w2;
  switch (formula) {  // clang-format off
    case 1: return std::sqrt(1 + series(1, [&](double at) { return w2 / (w2 - at * at); }));
    case 2: return std::sqrt(1 + series(1, [&](double at) { return w2 / (w2 - at); }));
    case 3: return std::sqrt(series(1, power));
    case 4: return std::sqrt(series(9, power) + pole(1) + pole(5));
    case 5: return series(1, power);
    case 6: return 1 + series(1, [&](double at) { return 1 / (at - 1 / w2); });
    case 7: return c[0] + herzberger * (c[1] + c[2] * herzberger) + w2 * (c[3] + w2 * (c[4] + w2 * c[5]));
    case 8: return std::sqrt((1 + 2 * retro) / (1 - retro));
    default: return std::sqrt(c[0] + c[1] / (w2 - c[2]) + c[3] * (w - c[4]) / (std::pow(w - c[4], 2) + c[5]));
  }  // clang-format on
}

/// Absorption spans many decades, so it is interpolated in its logarithm.
double value_of(const curve& of, double w, bool in_logarithm) {
  if (of.formula != 0) return by_formula(of.formula, of.c, w);
  const auto above = std::lower_bound(of.points.begin(), of.points.end(), std::pair{w, -HUGE_VAL});
  if (above == of.points.begin()) return above->second;
  if (above == of.points.end()) return of.points.back().second;
  const auto [w0, v0] = above[-1];
  const auto [w1, v1] = *above;
  const double share = (w - w0) / (w1 - w0);
  return in_logarithm && v0 > 0 && v1 > 0 ? v0 * std::pow(v1 / v0, share) : v0 + share * (v1 - v0);
}

std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
    lines.push_back(text.substr(0, end));
    text.remove_prefix(std::min(end + (text.substr(end, 2) == "\r\n" ? 2 : 1), text.size()));
  }
  return lines;
}

/// The parts between separators, without their quotes and spaces. A separator in quotes is text.
std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  bool quoted = false;
  for (std::size_t at = 0, start = 0; at <= text.size(); ++at) {
    if (at < text.size() && text[at] == '"') quoted = !quoted;
    if (at < text.size() && (quoted || separators.find(text[at]) == std::string_view::npos)) continue;
    std::string_view part = text.substr(start, at - start);
    part.remove_prefix(std::min(part.size(), part.find_first_not_of(" \"")));
    parts.push_back(part.substr(0, part.find_last_not_of(" \"") + 1));
    start = at + 1;
  }
  return parts;
}

std::vector<std::string_view> words_of(std::string_view line) {
  std::vector<std::string_view> words = split(line, " \t\n");
  std::erase(words, "");
  return words;
}

std::vector<std::string_view> cells_of(std::string_view line) {
  // Commas come last: beside the others, one is a decimal mark, and must not part a number in two.
  for (const char* separator : {";", "\t", ","}) {
    if (line.find(separator) != std::string_view::npos) return split(line, separator);
  }
  return words_of(line);
}

double number_of(std::string_view cell, const spot& at) {
  double number = 0;
  const auto [end, error] =
      std::from_chars(cell.begin() + (cell.starts_with('+') ? 1 : 0), cell.end(), number);
  if (error != std::errc() || end != cell.end() || !std::isfinite(number))
    at.fail(fmt::format("\"{}\" is not a number like 1.33 or 2.5e-9", cell.substr(0, 40)));
  return number;
}

std::vector<double> numbers_of(std::string_view line, const spot& at) {
  std::vector<double> numbers;
  for (const std::string_view word : words_of(line)) numbers.push_back(number_of(word, at));
  return numbers;
}

/// `columns` has a letter for each cell: w, n, k, or - for one to pass over.
void add_row(curves& into, std::string_view columns, std::vector<std::string_view> row, const spot& at) {
  while (!row.empty() && row.back().empty()) row.pop_back();
  if (row.empty()) return;
  if (row.size() > columns.size() || row.size() <= columns.find_last_not_of('-'))
    at.fail(fmt::format("a row needs {} filled cells here, not {}", columns.size(), row.size()));
  const double wavelength = number_of(row[columns.find('w')], at);
  if (wavelength <= 0) at.fail("a wavelength must be above 0");
  for (std::size_t i = 0; i < row.size(); ++i) {
    if (columns[i] == 'n' || columns[i] == 'k')
      (columns[i] == 'n' ? into.n : into.k).points.emplace_back(wavelength, number_of(row[i], at));
  }
}

/// The columns that a heading names, or nothing if the row is not one.
std::string columns_of(const std::vector<std::string_view>& row, const spot& at) {
  std::string columns, unit;
  for (const std::string_view cell : row) {
    std::string name(cell);
    for (char& letter : name) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    const bool wavelength = name.starts_with("wl") || name.starts_with("wavelength");
    if (wavelength) unit = name;
    columns += wavelength ? 'w' : name == "n" || name == "k" ? name[0] : '-';
  }
  if (unit.empty() || columns.find_first_of("nk") == std::string::npos) return {};
  for (const char* other : {"nm", "nano", "ngstr", "Å", "mm", "cm"}) {
    if (unit.find(other) != std::string::npos) at.fail("wavelengths must be in micrometres");
  }
  for (const char each : {'w', 'n', 'k'}) {
    if (std::ranges::count(columns, each) > 1)
      at.fail("a table may have one column each of wl, n and k; put a second table below the first");
  }
  return columns;
}

curves parse_table(std::string_view text, const std::string& name) {
  curves found;
  std::string columns, unknown;
  spot at{name, 0}, unknown_at = at;
  for (const std::string_view typed : lines_of(text)) {
    ++at.line;
    if (typed.starts_with('#')) continue;
    std::string line(typed);
    // Spreadsheets write semicolons where the comma is the decimal mark.
    if (line.find(';') != std::string::npos) std::ranges::replace(line, ',', '.');
    const std::vector<std::string_view> row = cells_of(line);
    if (const std::string named = columns_of(row, at); !named.empty()) {
      columns = named;
      for (std::size_t i = 0; i < row.size(); ++i) {
        if (columns[i] != '-' || row[i].empty()) continue;
        unknown = row[i].substr(0, 40);
        unknown_at = at;
      }
    } else if (!columns.empty()) {
      add_row(found, columns, row, at);
    }
  }
  if (!found.n.empty() && found.k.empty() && !unknown.empty())
    unknown_at.fail(fmt::format("there is no column k; name \"{}\" so if it is that, or remove it", unknown));
  return found;
}

void add_entry(curves& into, const YAML::Node& entry, const std::string& name) {
  spot at{name, static_cast<std::size_t>(entry.Mark().line) + 1};
  const auto field = [&](const char* key) {
    if (!entry.IsMap() || !entry[key] || !entry[key].IsScalar())
      at.fail(fmt::format("this entry needs `{}`", key));
    return entry[key].Scalar();
  };
  const std::string type = field("type");
  const bool table = type == "tabulated n" || type == "tabulated k" || type == "tabulated nk";
  const bool formula = type.size() == 9 && type.starts_with("formula ") && type[8] >= '1' && type[8] <= '9';
  if (!table && !formula) at.fail(fmt::format("the type \"{}\" gives neither n nor k", type.substr(0, 40)));
  const std::string columns = table ? type.substr(type.find(' ') + 1) : "n";
  if ((columns != "k" && !into.n.empty()) || (columns != "n" && !into.k.empty()))
    at.fail("this entry gives what an earlier one gave");

  if (table) {
    const std::string rows = field("data");
    at.line = static_cast<std::size_t>(entry["data"].Mark().line) + 1;
    for (const std::string_view line : lines_of(rows)) {
      ++at.line;
      add_row(into, "w" + columns, words_of(line), at);
    }
    return;
  }
  const std::vector<double> range = numbers_of(field(entry["range"] ? "range" : "wavelength_range"), at);
  if (range.size() != 2) at.fail("wavelength_range needs two numbers");
  into.n = {{}, type[8] - '0', numbers_of(field("coefficients"), at), range[0], range[1]};
  into.n.c.resize(into.n.c.size() + 9);
}

/// Whether the text has the key DATA, rather than that word in a table's title.
bool is_record(std::string_view text) {
  return std::ranges::any_of(lines_of(text), [](std::string_view line) {
    return line.find(':') != std::string_view::npos && split(line, ":").front() == "DATA";
  });
}

curves parse_record(std::string_view text, const std::string& name) {
  curves found;
  try {
    const YAML::Node record = YAML::Load(std::string(text));
    if (!record.IsMap() || !record["DATA"] || !record["DATA"].IsSequence()) return found;
    for (const YAML::Node& entry : record["DATA"]) add_entry(found, entry, name);
  } catch (const YAML::Exception& wrong) {
    spot{name, static_cast<std::size_t>(wrong.mark.line + 1)}.fail("this is not YAML: " + wrong.msg);
  }
  return found;
}

}  // namespace

material parse_material(std::string_view text, const std::string& name) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  curves found = is_record(text) ? parse_record(text, name) : parse_table(text, name);
  if (found.n.empty() && !found.k.empty())
    spot{name, 1}.fail("this gives k alone, and Mie theory needs n too");
  if (found.n.empty()) {
    spot{name, 1}.fail(
        "there is no refractive index here; expected UTF-8 text from refractiveindex.info, with a DATA list "
        "or a heading like wl,n,k");
  }
  double from = 0, to = HUGE_VAL;
  for (curve* each : {&found.n, &found.k}) {
    if (each->empty()) continue;
    std::sort(each->points.begin(), each->points.end());
    from = std::max(from, each->formula != 0 ? each->from : each->points.front().first);
    to = std::min(to, each->formula != 0 ? each->to : each->points.back().first);
  }
  if (from > to) spot{name, 1}.fail("n and k have no wavelength in common");
  return {
      [=, found = std::move(found)](double wavelength) {
        const double w = wavelength * 1e6;
        if (w < from * (1 - 1e-9) || w > to * (1 + 1e-9))
          throw std::runtime_error(fmt::format("{} covers {} to {} µm, not {:.6g} µm", name, from, to, w));
        const complex_index index(value_of(found.n, w, false),
                                  found.k.empty() ? 0 : value_of(found.k, w, true));
        if (index.real() > 0 && index.imag() >= 0 && std::abs(index) <= largest_index) return index;
        throw std::runtime_error(
            fmt::format("{} gives n = {:.6g} and k = {:.6g} at {:.6g} µm, which Mie theory "
                        "cannot use here",
                        name, index.real(), index.imag(), w));
      },
      std::nullopt};
}

material read_material(const std::string& path) {
  return parse_material(yoke::support::read_file(path, std::size_t{64} << 20), path);
}

}  // namespace scatter
