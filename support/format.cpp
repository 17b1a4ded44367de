#include "support/format.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>

namespace yoke::support {
namespace {

/// The power of ten of the first digit of `value`, once it is rounded to `digits` digits.
int exponent_of(double value, int digits) {
  const std::string text = fmt::format("{:.{}e}", value, digits - 1);
  return std::stoi(text.substr(text.find('e') + 1));
}

struct scaled {
  double factor;
  int decimals;
  std::string suffix;
};

scaled scale_for(double value, std::string_view unit) {
  static constexpr std::array prefixes{"p", "n", "µ", "m", "", "k", "M", "G", "T", "P"};
  const int exponent = exponent_of(value, 3);
  // Nobody reads kiloseconds.
  const int highest = unit == "s" ? 0 : 5;
  const int step = std::clamp(static_cast<int>(std::floor(exponent / 3.0)), -4, highest);
  const std::string suffix = fmt::format(" {}{}", prefixes[step + 4], unit);
  return {std::pow(1000.0, step), value == 0 ? 0 : std::clamp(2 - exponent + 3 * step, 0, 6),
          suffix == " " ? "" : suffix};
}

}  // namespace

std::string format_number(double value, int digits) {
  if (std::isnan(value)) return "-";
  if (value == 0) return "0";
  if (std::isinf(value)) return format_exact(value);
  const int exponent = exponent_of(value, digits);
  if (exponent < -4 || exponent > 11) return fmt::format("{:.{}e}", value, digits - 1);
  if (exponent < digits - 1) return fmt::format("{:.{}f}", value, digits - 1 - exponent);
  return std::string(value < 0 ? "-" : "") + format_count(std::llround(std::abs(value)));
}

std::string format_exact(double value) { return std::isnan(value) ? "" : fmt::format("{}", value); }

std::string format_count(std::uint64_t count) {
  std::string text = std::to_string(count);
  for (std::size_t at = text.size(); at > 3;) text.insert(at -= 3, 1, ',');
  return text;
}

std::string format_quantity(double value, std::string_view unit) {
  return format_spread(value, std::nan(""), unit);
}

std::string format_spread(double value, double spread, std::string_view unit) {
  if (!std::isfinite(value)) return format_number(value);
  const scaled scale = scale_for(value == 0 && std::isfinite(spread) ? spread : value, unit);
  std::string text = fmt::format("{:.{}f}", value / scale.factor, scale.decimals);
  if (!std::isnan(spread)) text += fmt::format(" ± {:.{}f}", spread / scale.factor, scale.decimals);
  return text + scale.suffix;
}

std::string format_seconds(double seconds) {
  if (std::isnan(seconds) || seconds < 99.95 || seconds > 1e12) return format_quantity(seconds, "s");
  const long long whole = std::llround(seconds);
  if (whole < 3600) return fmt::format("{} min {:02} s", whole / 60, whole % 60);
  const long long minutes = (whole + 30) / 60;
  return fmt::format("{} h {:02} min", minutes / 60, minutes % 60);
}

std::string format_bytes(std::uint64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  double value = static_cast<double>(bytes) / 1024;
  const char* prefix = "KMGTPE";
  for (; value >= 1023.95; value /= 1024) ++prefix;
  return fmt::format("{:.1f} {}iB", value, *prefix);
}

std::string format_percent(double fraction) {
  return std::isnan(fraction) ? "-" : fmt::format("{:.1f}%", 100 * fraction);
}

std::string printable(std::string_view text) {
  std::string shown(text);
  std::replace_if(shown.begin(), shown.end(), [](unsigned char c) { return c < ' ' || c == 0x7F; }, ' ');
  return shown;
}

}  // namespace yoke::support
