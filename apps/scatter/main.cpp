// The yoke-scatter command.
#include <CLI/CLI.hpp>
#include <cstdio>
#include <stdexcept>
#include <yoke/mpi/job.hpp>

#include "commands.hpp"
#include "support/help/between.hpp"
#include "support/help/help.hpp"

namespace {

using yoke::support::between;

void declare_mie(CLI::App& mie, scatter::mie_options& options) {
  mie.add_option("--index", options.index, "Real part of the refractive index, relative to the surroundings")
      ->required()
      ->check(between("1e-3", "500"))
      ->type_name("X");
  mie.add_option("--absorption", options.absorption, "Imaginary part, as a positive number (default 0)")
      ->check(between("0", "500"))
      ->type_name("X");
  mie.add_option("--size", options.size, "Size parameter: circumference over wavelength")
      ->required()
      ->check(between("1e-6", "1e5"))
      ->type_name("X");
  mie.add_option("--angles", options.angles, "Angles from 0 to 180 degrees (default 19, or 181 in JSON)")
      ->check(between("2", "100001", true))
      ->type_name("N");
  mie.add_flag("--json", options.json, "Print JSON");
  mie.footer(R"(Examples:
  yoke-scatter mie --index 1.33 --size 100
  yoke-scatter mie --index 1.5 --absorption 0.01 --size 2 --json)");
}

void declare_study(CLI::App& study, scatter::study_options& options) {
  study.add_option("--photons", options.photons, "Photon counts (default 1e5 1e6 1e7)")
      ->check(between("100", "1e9", true))
      ->type_name("N");
  study.add_option("--table-kib", options.table_kib, "Sizes of a phase table in KiB (default 32 4096 65536)")
      ->check(between("1", "262144", true))
      ->type_name("N");
  study.add_option("--seconds", options.seconds, "For each strategy in each case (default 0.6)")
      ->check(between("0", "60"))
      ->type_name("X");
  study.add_flag("--json", options.json, "Print JSON");
  study.footer(R"(Examples:
  yoke-scatter memory
  yoke-scatter memory --photons 1e6 1e7 --table-kib 32 --json)");
}

int run(int argc, char** argv) {
  CLI::App app("Follows waves through fog, cloud, rain and dust, by Monte Carlo.", "yoke-scatter");
  yoke::support::add_help(app);
  app.require_subcommand(0, 1);

  scatter::scene_options scene;
  std::optional<double> photons;
  const std::vector<CLI::Option*> of_scenes{
      app.add_option("SCENE", scene.path, "A TOML file. Without one, a built-in scene runs"),
      app.add_option("-n,--photons", photons, "Stop at this many photons, such as 1e8")
          ->check(between("2", "1e12", true))
          ->type_name("N"),
      app.add_option("--error", scene.given.error, "Stop once no total has a larger standard error")
          ->check(between("1e-9", "1"))
          ->type_name("X"),
      app.add_option("--seed", scene.given.seed, "In place of the scene's")
          ->check(between("0", "9.2e18", true))
          ->type_name("N"),
      app.add_option("-o,--output", scene.given.folder,
                     "A folder for maps, distributions, pictures and plots")
          ->type_name("FOLDER"),
      app.add_option("--device", scene.device, "Where to run (default auto). The results are the same")
          ->check(CLI::IsMember({"auto", "cpu", "gpu", "split"}))};
  app.add_flag("--json", scene.json, "Print JSON");

  scatter::mie_options mie;
  scatter::study_options study;
  declare_mie(*app.add_subcommand("mie", "Efficiencies and phase function of one sphere"), mie);
  declare_study(*app.add_subcommand("memory", "Time the transport on a GPU under each memory strategy"),
                study);
  app.add_subcommand("example", "Print the built-in scene, to start your own from")
      ->footer("Examples:\n  yoke-scatter example > link.toml");
  app.footer(R"(Examples:
  yoke-scatter                       # a 94 GHz link through rain
  yoke-scatter example > link.toml   # that scene, to edit
  yoke-scatter link.toml --photons 1e8 --output results
  mpirun -n 4 yoke-scatter link.toml --error 1e-4)");
  for (CLI::App* subcommand : app.get_subcommands({})) {
    for (CLI::Option* option : of_scenes) subcommand->excludes(option);
  }

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& outcome) {
    if (yoke::mpi::rank() == 0) app.exit(outcome);
    return outcome.get_exit_code() == 0 ? 0 : 2;
  }
  if (!app.get_subcommands().empty() && yoke::mpi::ranks() != 1)
    throw std::runtime_error("only a scene runs on several ranks; start this without mpirun");
  mie.json |= scene.json;
  study.json |= scene.json;
  if (app.got_subcommand("mie")) return scatter::run_mie(mie);
  if (app.got_subcommand("memory")) return scatter::run_study(study);
  if (app.got_subcommand("example")) return std::fputs(scatter::built_in_scene, stdout) < 0 ? 1 : 0;
  if (app.count("SCENE") != 0 && scene.path.empty()) throw std::runtime_error("the scene's name is empty");
  if (photons) scene.given.photons = static_cast<std::uint64_t>(*photons);
  return scatter::run_scene(scene);
}

}  // namespace

int main(int argc, char** argv) {
  return yoke::mpi::run([&] {
    const int status = run(argc, argv);
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
      throw std::runtime_error("cannot write to standard output");
    return status;
  });
}
