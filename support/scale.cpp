#include "support/scale.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "support/format.hpp"

namespace yoke::support {
namespace {

constexpr double most_steps = 6;

/// The least of 1, 2 and 5 times a power of ten that reaches `size`.
double round_step(double size) {
  const double power = std::pow(10.0, std::floor(std::log10(size)));
  for (const double multiple : {1.0, 2.0, 5.0}) {
    if (multiple * power >= size * (1 - 1e-9)) return multiple * power;
  }
  return 10 * power;
}

}  // namespace

scale::scale(const axis& kind, const std::vector<double>& values) : kind_(kind) {
  double least = std::numeric_limits<double>::infinity(), most = -least;
  for (const double value : values) {
    if (!shows(value)) continue;
    least = std::min(least, position(value));
    most = std::max(most, position(value));
  }
  if (least > most) least = most = 0;
  if (most - least <= std::max(1e-12 * std::abs(most), 1e-300)) {
    const double margin = kind.log || std::abs(most) < 1e-280 ? 0.5 : 0.1 * std::abs(most);
    most += margin;
    if (least != 0) least -= margin;
  }
  step_ = kind.log ? std::ceil((most - least) / most_steps) : round_step((most - least) / most_steps);
  const double grain = kind.log ? 1 : step_;
  low_ = std::floor(least / grain + 1e-9) * grain;
  high_ = std::max(std::ceil(most / grain - 1e-9) * grain, low_ + grain);
}

// The bound keeps sums and differences finite.
bool scale::shows(double value) const { return std::abs(value) < 1e300 && (!kind_.log || value > 0); }

double scale::position(double value) const { return kind_.log ? std::log10(value) : value; }

double scale::fraction(double value) const {
  if (kind_.log && value <= 0) return 0;
  return std::clamp((position(value) - low_) / (high_ - low_), 0.0, 1.0);
}

std::string scale::label(double value) const {
  if (!kind_.unit.empty()) return format_quantity(value, kind_.unit);
  const bool is_count = value == std::floor(value) && std::abs(value) < 100;
  return is_count ? format_exact(value) : format_number(value);
}

std::string scale::tick_label(double value) const {
  if (value == 0) return "0";
  // Three digits would give close ticks the same label, and prefixes end somewhere.
  const bool close = !kind_.log && std::max(std::abs(low_), std::abs(high_)) > 99 * step_;
  if (close || std::abs(value) < 1e-12 || std::abs(value) > 1e17 ||
      (kind_.unit.empty() && std::abs(value) < 1e6)) {
    return fmt::format("{:.13g}{}{}", value, kind_.unit.empty() ? "" : " ", kind_.unit);
  }
  std::string text = format_quantity(value, kind_.unit);
  const std::size_t end = text.find(' ');
  if (text.find('.') < end) {
    const std::size_t last = text.find_last_not_of('0', end - 1);
    const std::size_t from = text[last] == '.' ? last : last + 1;
    text.erase(from, end - from);
  }
  return text;
}

std::vector<tick> scale::ticks() const {
  std::vector<tick> all;
  const auto add = [&](double value) { all.push_back({fraction(value), tick_label(value)}); };
  const auto last = static_cast<long long>(std::floor(high_ / step_ + 1e-3));
  for (auto i = static_cast<long long>(std::ceil(low_ / step_ - 1e-3)); i <= last; ++i) {
    const double at = static_cast<double>(i) * step_;
    add(kind_.log ? std::pow(10.0, at) : at);
    if (kind_.log && high_ - low_ <= 2 && i < last) {
      for (const double multiple : {2.0, 5.0}) add(multiple * std::pow(10.0, at));
    }
  }
  return all;
}

}  // namespace yoke::support
