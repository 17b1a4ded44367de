#include "report/explanation.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <functional>
#include <span>

namespace yoke::detail {
namespace {

/// Three digits, in the first of `units` that allows it. Each is a thousand of the one before.
std::string scaled(double value, std::span<const char* const> units) {
  std::size_t unit = 0;
  for (; value >= 999.5 && unit + 1 < units.size(); ++unit) value /= 1000;
  std::array<char, 64> text{};
  const int decimals = unit == 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  std::snprintf(text.data(), text.size(), "%.*f %s", decimals, value, units[unit]);
  return text.data();
}

std::size_t width_of(const std::string& text) {
  return static_cast<std::size_t>(std::ranges::count_if(text, [](char c) { return (c & 0xC0) != 0x80; }));
}

constexpr std::size_t columns = 9;
using cells = std::array<std::string, columns>;

std::string aligned(const std::vector<cells>& lines) {
  constexpr std::array<bool, columns> on_right{false, false, true, false, true, true, true, true, false};
  std::array<std::size_t, columns> widths{};
  for (const cells& line : lines) {
    for (std::size_t k = 0; k < columns; ++k) widths[k] = std::max(widths[k], width_of(line[k]));
  }
  std::string text;
  for (const cells& line : lines) {
    for (std::size_t k = 0; k < columns; ++k) {
      const std::string padding(widths[k] - width_of(line[k]), ' ');
      std::string cell = line[k];
      std::ranges::replace_if(cell, [](unsigned char c) { return c < ' ' || c == 0x7F; }, ' ');
      text.append(on_right[k] ? padding : cell).append(on_right[k] ? cell : padding).append("  ");
    }
    text.erase(text.find_last_not_of(' ') + 1).push_back('\n');
  }
  return text;
}

}  // namespace

std::string seconds_text(double seconds) { return scaled(seconds * 1e9, std::array{"ns", "µs", "ms", "s"}); }

std::string bytes_text(double bytes) { return scaled(bytes, std::array{"B", "kB", "MB", "GB", "TB"}); }

void explanation::add(const account& call) {
  row& site = rows_[{call.from.file, call.from.line, call.from.name}];
  latest_[call.timings] = &site;
  ++site.calls;
  site.splits += call.parts.size() > 1 ? 1 : 0;
  site.seconds += std::max(call.seconds, call.queued ? call.predicted : 0);
  for (const account::part& part : call.parts)
    site.shares[call.how == route::alone ? "cpu (1 thread)" : part.device] += part.share;
  if (call.predicted != 0) site.predicted.add(call.predicted);
  if (!call.queued) site.measured.add(call.seconds - call.moving);
  site.uploaded += static_cast<double>(call.uploaded);
  site.downloaded += static_cast<double>(call.downloaded);
  site.why = call.why;
}

void explanation::add_kernels(const site* timings, double seconds) {
  if (const auto found = latest_.find(timings); found != latest_.end()) found->second->measured.add(seconds);
}

std::string explanation::text() const {
  std::multimap<double, cells, std::greater<>> by_time;
  for (const auto& [key, site] : rows_) {
    const auto& [file, line, name] = key;
    std::string devices;
    for (const auto& [device, share] : site.shares) {
      const auto percent = std::lround(100 * share / static_cast<double>(site.calls));
      devices += (devices.empty() ? "" : ", ") + device + " " +
                 (percent == 0 ? "<1" : std::to_string(percent)) + "%";
    }
    if (site.splits != 0) devices += " (" + std::to_string(site.splits) + " split)";
    by_time.emplace(site.seconds,
                    cells{file.substr(file.rfind('/') + 1) + ":" + std::to_string(line), name,
                          std::to_string(site.calls), devices, site.predicted.text(), site.measured.text(),
                          bytes_text(site.uploaded), bytes_text(site.downloaded), site.why});
  }
  std::vector<cells> lines{{"site", "algorithm", "calls", "devices", "predicted", "measured", "uploaded",
                            "downloaded", "passed over, in the last call"}};
  for (const auto& [seconds, line] : by_time) lines.push_back(line);
  return "YOKE_EXPLAIN: times are means for one call, and bytes are totals\n" + aligned(lines);
}

}  // namespace yoke::detail
