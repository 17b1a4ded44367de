#include "commands.hpp"

#include <fmt/core.h>

#include <atomic>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <numbers>
#include <stdexcept>
#include <yoke/mpi/job.hpp>
#include <yoke/runtime.hpp>

#include "results/report.hpp"
#include "support/format.hpp"
#include "support/process.hpp"
#include "support/progress.hpp"
#include "support/table.hpp"
#include "support/toml.hpp"

namespace scatter {
namespace {

namespace support = yoke::support;

std::atomic<int> signal_caught{0};

/// The first Ctrl-C ends the run after its batch. Another ends the program.
void catch_interrupts() {
  struct sigaction action{};
  action.sa_handler = [](int number) { signal_caught = number; };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  for (const int number : {SIGINT, SIGTERM}) sigaction(number, &action, nullptr);
}

/// Rank 0 decides, so that all ranks stop after the same batch.
bool interrupted() { return yoke::mpi::broadcast(signal_caught != 0); }

yoke::policy policy_named(const std::string& device) {
  if (device == "cpu") return yoke::cpu;
  if (device == "split") return yoke::split;
  return device == "gpu" ? yoke::policy{yoke::policy::kind::gpu} : yoke::fastest;
}

std::vector<outcome> run_all(const scene& described, const yoke::policy& where) try {
  std::vector<std::optional<double>> points(described.wavelengths.begin(), described.wavelengths.end());
  if (points.empty()) points.emplace_back();
  support::progress_bar bar("Following photons", yoke::mpi::rank() == 0);
  std::vector<outcome> runs;
  for (const std::optional<double>& wavelength : points) {
    runs.push_back(run(described, wavelength, where, [&](double done, const totals& so_far) {
      const estimate through = share_of(so_far, fate::bottom);
      bar.update((static_cast<double>(runs.size()) + done) / static_cast<double>(points.size()),
                 fmt::format("transmittance {:.4g} ± {:.1g}", through.value, through.error));
      return !interrupted();
    }));
    if (interrupted()) break;
  }
  return runs;
} catch (const yoke::error&) {
  // The library's message names a line of this program, which means nothing to its user.
  if (where.where == yoke::policy::kind::gpu) first_gpu("--device gpu");
  throw;
}

}  // namespace

std::string first_gpu(const std::string& wanted_by) {
  const yoke::device_info first = yoke::devices().at(1);
  if (!first.problem.empty()) throw std::runtime_error(wanted_by + " needs a GPU: " + first.problem);
  return first.name;
}

const char* const built_in_scene = R"(# A 94 GHz link through 500 m of heavy rain.
photons = 1_000_000
seed = 1

[source]
type = "beam"
frequency_ghz = 94
profile = "gaussian"
divergence_deg = 0.5

[[layer]]
thickness_m = 500

[layer.particles]
material = "water"
temperature_c = 15
distribution = "marshall-palmer"
rain_mm_h = 25

[receiver]
radius_m = 0.6
field_of_view_deg = 1
)";

int run_scene(const scene_options& options) {
  const scene described =
      read_scene(options.path.empty() ? support::parse_toml(built_in_scene, "the built-in scene")
                                      : support::read_toml(options.path),
                 options.given);
  if (!described.folder.empty() && yoke::mpi::rank() == 0) prepare_folder(described);
  catch_interrupts();
  const std::vector<outcome> runs = run_all(described, policy_named(options.device));
  if (yoke::mpi::rank() != 0) return 0;

  // The totals come first, so that a full disk cannot cost them.
  if (options.path.empty() && !options.json)
    fmt::print("A 94 GHz link through 500 m of heavy rain. `yoke-scatter example` prints this scene.\n\n");
  fmt::print("{}", options.json ? report_json(described, runs).text() : format_report(described, runs));
  std::fflush(stdout);
  std::string note = described.wavelengths.size() > 1 ? "For plots and CSV, add --output FOLDER.\n" : "";
  if (!described.folder.empty()) {
    note = fmt::format("In {}:", support::printable(described.folder));
    for (const std::string& name : write_files(described, runs)) note += " " + name;
    note += "\n";
  }
  if (!options.json) fmt::print("{}", note);
  std::fflush(stdout);
  if (signal_caught != 0) support::end_by_signal(signal_caught);
  return 0;
}

int run_mie(const mie_options& options) {
  const sphere ball({options.index, options.absorption}, options.size);
  const std::size_t count = options.angles != 0 ? options.angles : options.json ? 181 : 19;
  std::vector<double> angles(count), cosines(count), phase(count);
  for (std::size_t i = 0; i < count; ++i) {
    angles[i] = 180 * static_cast<double>(i) / static_cast<double>(count - 1);
    cosines[i] = std::cos(angles[i] * std::numbers::pi / 180);
  }
  ball.add_phase(cosines, ball.qsca > 0 ? 1 / ball.qsca : 0, phase);

  if (options.json) {
    using support::json;
    fmt::print("{}", json::object({{"version", 1},
                                   {"qext", ball.qext},
                                   {"qsca", ball.qsca},
                                   {"qabs", ball.qext - ball.qsca},
                                   {"g", ball.g},
                                   {"angle_deg", angles},
                                   {"phase_function", phase}})
                         .text());
    return 0;
  }
  fmt::print("qext  {:.7g}\nqsca  {:.7g}\nqabs  {:.7g}\ng     {:.7g}\n\n", ball.qext, ball.qsca,
             ball.qext - ball.qsca, ball.g);
  support::table_rows rows;
  for (std::size_t i = 0; i < count; ++i)
    rows.push_back({fmt::format("{:g}", angles[i]), fmt::format("{:.6e}", phase[i])});
  fmt::print("{}",
             support::format_table(
                 {{"Degrees", support::align::right}, {"Phase function", support::align::right}}, rows));
  return 0;
}

}  // namespace scatter
