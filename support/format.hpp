// Numbers and units as people read them, whatever the locale.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace yoke::support {

/// At least `digits` significant digits: "0.0123", "12.3", "12,345", "1.23e-07". NaN is "-".
std::string format_number(double value, int digits = 3);

/// The shortest text that reads back as `value`, for files. NaN is empty.
std::string format_exact(double value);

/// "10,000,000".
std::string format_count(std::uint64_t count);

/// With an SI prefix: "12.3 mJ", "250 W", "5.10 GB/s". NaN is "-".
std::string format_quantity(double value, std::string_view unit);

/// A value and its spread in one unit, to the same decimal place: "12.3 ± 0.4 mJ". A NaN spread is left out.
std::string format_spread(double value, double spread, std::string_view unit);

/// "35.0 µs", "1.50 s", "2 min 05 s", "1 h 03 min".
std::string format_seconds(double seconds);

/// "512 B", "1.5 GiB".
std::string format_bytes(std::uint64_t bytes);

/// 0.123 is "12.3%".
std::string format_percent(double fraction);

/// `text` with a space for each control character, so that it cannot steer a terminal.
std::string printable(std::string_view text);

}  // namespace yoke::support
