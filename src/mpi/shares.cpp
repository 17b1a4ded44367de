// Each rank's share of the work, from its rate.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "cpu/threads.hpp"
#include "stopwatch.hpp"
#include "yoke/mpi/grid.hpp"
#include "yoke/mpi/job.hpp"

namespace yoke::detail {
namespace {

std::vector<double>& rates() {
  static auto* const all = new std::vector<double>;
  return *all;
}

double median(std::vector<double> values) {
  const auto middle = values.begin() + static_cast<std::ptrdiff_t>(values.size() / 2);
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

void balance_by_memory() {
  constexpr std::size_t bytes = std::size_t{16} << 20;
  const scratch<std::byte> rows(bytes, 2);
  const std::byte zero{};
  fill_bytes(rows.row(0), bytes, &zero, 1);
  mpi::balance([&] { copy_bytes(rows.row(1), rows.row(0), bytes); });
}

/// As `mpi::shares`, but with each start still a multiple of `unit` where that is past `n`.
std::vector<std::size_t> unit_starts(std::size_t n, std::size_t unit) {
  if (unit == 0) throw error("yoke::mpi: shares are multiples of at least 1");
  if (mpi::ranks() == 1) return {0};
  if (rates().empty()) balance_by_memory();
  const double total = std::accumulate(rates().begin(), rates().end(), 0.0);
  const double units = static_cast<double>(n) / static_cast<double>(unit);
  std::vector<std::size_t> starts;
  double before = 0;
  for (const double rate : rates()) {
    starts.push_back(static_cast<std::size_t>(std::llround(units * (before / total))) * unit);
    before += rate;
  }
  return starts;
}

}  // namespace

std::shared_ptr<const division> divide_rows(coordinate rows, coordinate multiple) {
  const auto starts = unit_starts(static_cast<std::size_t>(rows),
                                  static_cast<std::size_t>(std::max<coordinate>(multiple, 0)));
  if (starts.size() == 1) return nullptr;
  return std::make_shared<division>(division{&world(), mpi::rank(), {starts.begin(), starts.end()}});
}

std::vector<std::size_t> row_starts(const division& ranks, coordinate rows, std::size_t row) {
  std::vector<std::size_t> starts;
  starts.reserve(ranks.cuts.size() + 1);
  for (const coordinate cut : ranks.cuts)
    starts.push_back(static_cast<std::size_t>(std::min(cut, rows)) * row);
  starts.push_back(static_cast<std::size_t>(rows) * row);
  return starts;
}

void move_rows(const division& before, const division& after, coordinate rows, std::size_t row,
               const void* from, void* to) {
  const std::vector<std::size_t> had = row_starts(before, rows, row), gets = row_starts(after, rows, row);
  const auto self = static_cast<std::size_t>(before.rank);
  std::vector<message> messages;
  for (std::size_t r = 0; r < before.cuts.size(); ++r) {
    const auto other = static_cast<int>(r);
    if (const auto first = std::max(had[self], gets[r]), end = std::min(had[self + 1], gets[r + 1]);
        first < end)
      messages.push_back(sending(other, static_cast<const char*>(from) + (first - had[self]), end - first));
    if (const auto first = std::max(had[r], gets[self]), end = std::min(had[r + 1], gets[self + 1]);
        first < end)
      messages.push_back(receiving(other, static_cast<char*>(to) + (first - gets[self]), end - first));
  }
  world().start(call_mark{call_mark::kind::scatter}.with_all(had).with_all(gets), messages);
  world().finish();
}

}  // namespace yoke::detail

namespace yoke::mpi {

void set_rate(double rate) {
  if (std::isnan(rate) || rate <= 0 || rate > 1e300)
    throw error("yoke::mpi::set_rate: a rate must be above 0, and finite");
  detail::rates() = all_gather(rate);
}

void balance(const std::function<void()>& step) {
  constexpr double enough_seconds = 0.02;
  constexpr std::size_t enough_steps = 3;
  constexpr double noise = 1.2;
  if (ranks() == 1) return;
  step();  // The first is cold.
  // Ranks that share memory or a GPU slow each other, so they are timed together.
  all_gather(0);
  std::vector<double> times;
  for (const detail::stopwatch all; times.size() < enough_steps || all.seconds() < enough_seconds;) {
    const detail::stopwatch one;
    step();
    times.push_back(std::max(one.seconds(), 1e-9));
  }
  set_rate(1 / detail::median(times));
  const double usual = detail::median(detail::rates());
  for (double& rate : detail::rates()) rate = rate < usual * noise && rate > usual / noise ? usual : rate;
}

std::vector<std::size_t> shares(std::size_t n, std::size_t unit) {
  std::vector<std::size_t> starts = detail::unit_starts(n, unit);
  for (std::size_t& start : starts) start = std::min(start, n);
  starts.push_back(n);
  return starts;
}

}  // namespace yoke::mpi
