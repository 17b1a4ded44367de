#include "study/study.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <stdexcept>
#include <yoke/meter.hpp>

#include "commands.hpp"
#include "support/format.hpp"
#include "support/json.hpp"
#include "support/progress.hpp"
#include "support/table.hpp"
#include "support/toml.hpp"

namespace scatter {
namespace {

namespace support = yoke::support;
using support::json;

/// Its tallies fit a block's shared memory beside the smallest table.
constexpr const char* fog = R"(
[source]
type = "pencil"
wavelength_um = 1.55
[[layer]]
thickness_m = 100
optical_depth = 8
particles = { material = { index = 1.318, absorption = 1e-4 }, distribution = "gamma", radius_um = 5 }
[output]
folder = "unused"
record = ["maps"]
map_bins = 24
)";

using clock = std::chrono::steady_clock;

double since(clock::time_point start) { return std::chrono::duration<double>(clock::now() - start).count(); }

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

/// One strategy in one case.
class row {
 public:
  /// Measures its power and its parts.
  row(const contender& tried, const study_job& job, double seconds)
      : who(&tried), way_(tried.make(job)), checksum_(way_->run(nullptr)) {
    yoke::meter meter({.align = true});
    const clock::time_point began = clock::now();
    do run(nullptr);
    while (since(began) < seconds / 2);
    const yoke::measurement used = meter.stop();
    if (const std::optional<double> all = used.joules()) watts_ = *all / used.seconds;

    std::vector<double> transfers, kernels;
    for (const clock::time_point start = clock::now(); kernels.empty() || since(start) < seconds / 20;) {
      part_times found;
      run(&found);
      transfers.push_back(found.transfer);
      kernels.push_back(found.kernel);
    }
    parts = {median(transfers), median(kernels)};
  }

  /// Times jobs until it has spent `seconds` on that in all, after one that warms the caches.
  void take_turn(double seconds) {
    if (spent_ > seconds) return;
    const clock::time_point start = clock::now();
    run(nullptr);
    do {
      const clock::time_point before = clock::now();
      run(nullptr);
      totals_.push_back(since(before));
    } while (spent_ + since(start) < seconds);
    spent_ += since(start);
  }

  [[nodiscard]] std::uint64_t checksum() const { return checksum_; }
  [[nodiscard]] double total() const { return median(totals_); }
  [[nodiscard]] std::optional<double> joules() const {
    return watts_ ? std::optional(*watts_ * total()) : std::nullopt;
  }

  const contender* who;
  part_times parts;

 private:
  void run(part_times* times) {
    if (way_->run(times) != checksum_) throw std::runtime_error(who->name + " gave two different results");
  }

  std::unique_ptr<strategy> way_;
  std::uint64_t checksum_;
  std::optional<double> watts_;
  std::vector<double> totals_;
  double spent_ = 0;
};

double best_by_hand(const std::vector<row>& rows) {
  double best = HUGE_VAL;
  for (const row& each : rows) best = each.who->by_hand ? std::min(best, each.total()) : best;
  return best;
}

std::string format_rows(const std::vector<row>& rows) {
  constexpr auto right = support::align::right;
  support::table_rows cells;
  for (const row& each : rows) {
    cells.push_back({each.who->name, support::format_number(1000 * each.parts.kernel),
                     support::format_number(1000 * each.parts.transfer),
                     support::format_number(1000 * each.total()),
                     fmt::format("{:.2f}", each.total() / best_by_hand(rows)),
                     support::format_number(each.joules().value_or(NAN))});
  }
  return support::format_table({{"Strategy"},
                                {"Kernel ms", right},
                                {"Transfer ms", right},
                                {"Total ms", right},
                                {"Over best by hand", right},
                                {"Joules", right}},
                               cells);
}

json json_of(const std::vector<row>& rows) {
  json all = json::array();
  for (const row& each : rows) {
    all.push(json::object({{"name", each.who->name},
                           {"kernel_seconds", each.parts.kernel},
                           {"transfer_seconds", each.parts.transfer},
                           {"total_seconds", each.total()},
                           {"over_best_by_hand", each.total() / best_by_hand(rows)},
                           {"joules", each.joules()}}));
  }
  return all;
}

}  // namespace

#ifndef SCATTER_HAS_CUDA
std::vector<contender> contenders() { throw std::runtime_error("the memory study needs a build with CUDA"); }
#endif

int run_study(const study_options& options) {
  const std::vector<contender> all = contenders();
  const std::string gpu = first_gpu("the memory study");
  const scene described = read_scene(support::parse_toml(fog, "the study's scene"));
  if (!options.json)
    fmt::print("{}. A job is {} rounds, each with a table of its own.\n", gpu, study_job::rounds);

  support::progress_bar bar("Memory study");
  const auto steps = static_cast<double>(options.table_kib.size() * options.photons.size() * all.size());
  double done = 0;
  json cases = json::array();
  for (const std::size_t kib : options.table_kib) {
    study_job job{prepare(described, described.wavelengths[0], kib * 1024 / sizeof(float)).built, 0};
    for (const double photons : options.photons) {
      job.photons = static_cast<std::uint64_t>(photons) / study_job::rounds;
      std::vector<row> rows;
      for (const contender& who : all) {
        bar.update(done++ / steps, who.name);
        if (kib * 1024 > who.largest_table) continue;
        if (rows.emplace_back(who, job, options.seconds).checksum() != rows[0].checksum())
          throw std::runtime_error(
              fmt::format("\"{}\" and \"{}\" gave different results", rows[0].who->name, who.name));
      }
      // In turns, since the speed of the host's memory drifts by more than the best strategies differ.
      constexpr int turns = 20;
      for (int turn = 1; turn <= turns; ++turn) {
        for (row& each : rows) each.take_turn(options.seconds / 2 * turn / turns);
      }
      const std::uint64_t followed = job.photons * study_job::rounds;
      cases.push(
          json::object({{"photons", followed}, {"table_bytes", kib * 1024}, {"strategies", json_of(rows)}}));
      if (options.json) continue;
      bar.clear();
      fmt::print("\n{} photons, tables of {}\n{}", support::format_count(followed),
                 support::format_bytes(kib * 1024), format_rows(rows));
      std::fflush(stdout);
    }
  }
  bar.clear();
  if (options.json)
    fmt::print("{}", json::object({{"version", 1}, {"gpu", gpu}, {"cases", std::move(cases)}}).text());
  return 0;
}

}  // namespace scatter
