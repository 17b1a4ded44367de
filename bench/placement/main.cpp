// Times the default policy beside the forced ones, on calls that `yoke tune` has not seen.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <cstdio>
#include <set>
#include <yoke/runtime.hpp>

#include "plan/machine_key.hpp"
#include "plan/profile_file.hpp"
#include "suites.hpp"

namespace yoke::detail {
namespace {

void run(const std::set<std::string>& suites, const std::vector<std::size_t>& sizes,
         const std::set<std::string>& only) {
  const profile stored = read_profile(profile_path());
  const machine_profile* found = stored.find(machine_key());
  if (found == nullptr || found->tuned.empty()) throw std::runtime_error("run `yoke tune` first");
  static const machine tuned(*found);
  static const machine untuned({});
  const placement::machines known{tuned, untuned};
  assume_machine(untuned);
  for (const yoke::device_info& device : yoke::devices()) {
    if (device.problem.empty()) fmt::print("{}: {}, {} cores\n", device.id, device.name, device.cores);
  }
  constexpr std::size_t most_of_other_suites = 3'000'017;
  placement::data on(std::max(most_of_other_suites, *std::ranges::max_element(sizes)));
  if (suites.contains("grid")) run_grid(on, known, sizes, only);
  if (suites.contains("decisions")) run_decisions(on, known);
  if (suites.contains("energy")) run_energy(on, known);
  if (suites.contains("changes")) run_changes(on, known);
  if (suites.contains("starts")) placement::run_starts();
}

}  // namespace
}  // namespace yoke::detail

int main(int argc, char** argv) try {
  std::set<std::string> suites{"grid", "decisions", "energy", "changes", "starts"};
  std::vector<std::size_t> sizes{777, 9'001, 70'001, 555'557, 3'000'017, 13'000'027};
  std::set<std::string> only;
  bool hog = false;
  double program_seconds = 0;
  CLI::App app("Times the default policy beside the forced ones. Run `yoke tune` first.");
  app.add_option("--suites", suites, "Which tables")->delimiter(',')->check(CLI::IsMember(std::set(suites)));
  app.add_option("--sizes", sizes, "Elements")->delimiter(',')->check(CLI::Range(100, 1'000'000'000));
  std::set<std::string> names;
  for (const auto& each : yoke::detail::placement::kernels()) names.insert(each.name);
  app.add_option("--kernels", only, "For the grid; all by default")
      ->delimiter(',')
      ->check(CLI::IsMember(names));
  app.add_flag("--gpu-hog", hog)->group("");
  app.add_option("--program", program_seconds)->group("");
  CLI11_PARSE(app, argc, argv);
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  if (hog) {
    yoke::detail::placement::play_gpu_hog();
  } else if (program_seconds != 0) {
    yoke::detail::placement::play_program(program_seconds);
  } else {
    yoke::detail::run(suites, sizes, only);
  }
  return 0;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "yoke-placement: %s\n", failure.what());
  return 1;
}
