// The checks and messages that templates share, kept out of line.
#include <algorithm>
#include <cmath>
#include <span>
#include <string>

#include "failures.hpp"
#include "yoke/by_index.hpp"
#include "yoke/detail/bins.hpp"

namespace yoke::detail {
namespace {

using std::to_string;

std::string different_sizes(std::size_t first, std::size_t second) {
  return "the ranges must have one size, but have " + to_string(first) + " and " + to_string(second);
}

std::int32_t checked_bins(bool ordered, std::size_t count) {
  constexpr std::size_t most_bins = std::size_t{1} << 30;
  if (!ordered) fail("low must be below high");
  if (count == 0 || count > most_bins)
    throw failure("there must be 1 to 2^30 bins, but counts has size " + to_string(count));
  return static_cast<std::int32_t>(count);
}

}  // namespace

std::string describe(const origin& from) {
  const std::string name = std::string("yoke::") + from.name;
  return from.file == nullptr ? name : name + " at " + from.file + ":" + to_string(from.line);
}

void fail(const char* cause) { throw failure(cause); }

void fail_at(const origin& from, const failure& cause) { throw error(describe(from) + ": " + cause.what()); }

void fail_sizes(std::size_t first, std::size_t second) { throw failure(different_sizes(first, second)); }

void fail_zip(std::size_t first, std::size_t second) {
  throw error("yoke::views::zip: " + different_sizes(first, second));
}

void fail_short_output(std::size_t size, std::size_t needed) {
  throw failure("the output is shorter than the result: it has " + to_string(size) +
                " elements, and needs at least " + to_string(needed));
}

void fail_access(const watch& allowed, std::size_t element) {
  const std::string what = "YOKE_CHECK: index " + to_string(allowed.index) + " touches element " +
                           to_string(static_cast<std::ptrdiff_t>(element));
  if (element >= allowed.size) throw failure(what + " of an array of size " + to_string(allowed.size));
  throw failure(what + ", outside its footprint [" + to_string(allowed.low) + ", " + to_string(allowed.high) +
                ")");
}

std::size_t checked_count(std::size_t size, std::size_t offset, std::size_t count) {
  if (offset <= size && count == std::dynamic_extent) return size - offset;
  if (offset <= size && count <= size - offset) return count;
  throw error("yoke: the subspan at offset " + to_string(offset) +
              (count == std::dynamic_extent ? "" : " of " + to_string(count) + " elements") +
              " is outside a range of size " + to_string(size));
}

std::size_t footprint_extent(std::size_t size, std::size_t indices, const usage& use) {
  if (indices == 0) return 0;
  if (size == 0 || indices - 1 > (size - 1) / use.per_index) {
    throw failure("an array of size " + to_string(size) + " is shorter than its footprint: " +
                  to_string(use.per_index) + " for each of " + to_string(indices) + " indices");
  }
  return std::min(size, indices * use.per_index + use.halo);
}

real_bins make_real_bins(double low, double high, std::size_t count) {
  const std::int32_t bins = checked_bins(low < high, count);
  const double width = high - low;
  double scale = bins / width;
  if (!std::isfinite(width) || !std::isfinite(scale))
    fail("low and high must be a finite, normal distance apart");
  if (std::fma(scale, width, -static_cast<double>(bins)) < 0) scale = std::nextafter(scale, HUGE_VAL);
  return {low, high, scale, bins};
}

wide_bins make_wide_bins(wide_int low, wide_int high, std::size_t count) {
  return {low, high - low, checked_bins(low < high, count)};
}

bool exact_in_doubles(const wide_bins& bins) {
  constexpr wide_int limit = wide_int{1} << 51;
  return bins.low > -limit && bins.low < limit && bins.width * bins.count < limit;
}

}  // namespace yoke::detail
