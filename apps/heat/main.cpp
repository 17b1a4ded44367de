// The yoke-heat command.
#include <CLI/CLI.hpp>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <yoke/mpi/job.hpp>

#include "run.hpp"
#include "support/help/between.hpp"
#include "support/help/help.hpp"

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace {

/// "1000", or "1000x500".
std::array<std::int64_t, 2> parse_cells(const std::string& text) {
  std::array<std::int64_t, 2> cells{};
  const char* const end = text.data() + text.size();
  const char* next = std::from_chars(text.data(), end, cells[0]).ptr;
  cells[1] = cells[0];
  if (next + 1 < end && (*next == 'x' || *next == 'X'))
    next = std::from_chars(next + 1, end, cells[1] = 0).ptr;
  if (next == end && std::min(cells[0], cells[1]) >= 1 &&
      std::max(cells[0], cells[1]) <= heat::limits::cells_on_axis)
    return cells;
  throw CLI::ValidationError("--cells", "needs N or NXxNY, each from 1 to " +
                                            std::to_string(heat::limits::cells_on_axis) + ", not " + text);
}

void print(const std::string& text) {
  if (yoke::mpi::rank() == 0 && (std::fputs(text.c_str(), stdout) < 0 || std::fflush(stdout) != 0))
    throw std::runtime_error("cannot write to standard output");
}

/// Before any thread or GPU has started, since they take these settings over.
void prepare_process(heat::device where) {
#ifdef __x86_64__
  // Ahead of a front, values decay through the subnormal numbers, on which Intel's cores are very slow.
  _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
#endif
  // On one device all calls are in one stream, and CUDA's seven other queues would take 47 MiB of host
  // memory.
  if (where == heat::device::automatic || where == heat::device::gpu)
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 0);
}

int run(int argc, char** argv) {
  CLI::App app("Solves heat conduction in two dimensions, alone or under mpirun.", "yoke-heat");
  yoke::support::add_help(app);
  heat::options asked;
  std::string path, cells, folder, checkpoint, method = "multigrid", device = "auto";
  std::int64_t steps = 0, iterations = 0;
  const std::vector<std::string> devices{"auto", "cpu", "gpu", "split", "fastest"};
  app.add_option("PROBLEM", path, "A TOML file, or TeaLeaf's tea.in. Without one, a built-in problem runs");
  app.add_option("--cells", cells, "In place of the problem's: 1000, or 1000x500")->type_name("N[xN]");
  app.add_option("--steps", steps, "In place of the problem's")
      ->check(CLI::Range(std::int64_t{0}, heat::limits::steps).description(""))
      ->type_name("N");
  app.add_option("--max-iterations", iterations, "For each step, in place of the problem's")
      ->check(CLI::Range(std::int64_t{1}, heat::limits::iterations).description(""))
      ->type_name("N");
  app.add_option("--method", method, "Conjugate gradients with multigrid (the default), or plain")
      ->check(CLI::IsMember({"multigrid", "cg"}));
  app.add_option("--device", device, "Where to run (default auto)")->check(CLI::IsMember(devices));
  app.add_option("-o,--output", folder, "A folder for the final fields: VTK, .npy and a picture")
      ->type_name("FOLDER");
  CLI::Option* const saves = app.add_option("--checkpoint", checkpoint,
                                            "A file to save progress in, and to resume from if it exists")
                                 ->type_name("FILE");
  app.add_option("--checkpoint-every", asked.checkpoint_seconds, "Seconds between checkpoints (default 60)")
      ->check(yoke::support::between("0", "1e9"))
      ->type_name("SECONDS")
      ->needs(saves);
  app.add_flag("--json", asked.json, "Print JSON");
  app.add_flag("--example")->description("Print the built-in problem, to start your own from");
  app.footer(R"(Examples:
  yoke-heat                             # TeaLeaf's benchmark
  yoke-heat --example > pipe.toml       # that problem, to edit
  yoke-heat pipe.toml --output fields
  yoke-heat tea.in --cells 4000 --json
  mpirun -n 4 yoke-heat pipe.toml --checkpoint state)");

  try {
    app.parse(argc, argv);
    if (app.count("--cells") != 0) asked.cells = parse_cells(cells);
  } catch (const CLI::ParseError& outcome) {
    if (yoke::mpi::rank() == 0) app.exit(outcome);
    return outcome.get_exit_code() == 0 ? 0 : 2;
  }
  if (app.count("PROBLEM") != 0) asked.path = path;
  if (app.count("--steps") != 0) asked.steps = steps;
  if (app.count("--max-iterations") != 0) asked.max_iterations = iterations;
  if (app.count("--output") != 0) asked.folder = folder;
  if (saves->count() != 0) asked.checkpoint = checkpoint;
  asked.how = method == "cg" ? heat::method::cg : heat::method::multigrid;
  asked.where = static_cast<heat::device>(std::ranges::find(devices, device) - devices.begin());
  prepare_process(asked.where);
  print(app.count("--example") != 0 ? heat::built_in_problem : heat::run(asked));
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  return yoke::mpi::run([&] { return run(argc, argv); });
}
