#include "run.hpp"

#include <fmt/core.h>

#include <chrono>
#include <yoke/mpi/job.hpp>
#include <yoke/runtime.hpp>

#include "results/checkpoint.hpp"
#include "results/fields.hpp"
#include "support/files.hpp"
#include "support/format.hpp"
#include "support/json.hpp"
#include "support/progress.hpp"

namespace heat {
namespace {

namespace mpi = yoke::mpi;
namespace support = yoke::support;
using clock = std::chrono::steady_clock;

double seconds_since(clock::time_point start) {
  return std::chrono::duration<double>(clock::now() - start).count();
}

/// Does `work` on rank 0. If that fails, every rank does, so that the job ends in good order.
template <class Work>
void on_rank_zero(const Work& work) {
  std::string cause;
  try {
    if (mpi::rank() == 0) work();
  } catch (const std::runtime_error& failure) {
    cause = failure.what();
  }
  cause = mpi::broadcast(cause);
  if (!cause.empty()) throw std::runtime_error(cause);
}

problem load_problem(const options& asked) {
  std::string text = built_in_problem;
  if (asked.path) on_rank_zero([&] { text = support::read_file(*asked.path, limits::file_bytes); });
  problem posed = parse_problem(mpi::broadcast(text), asked.path.value_or("the built-in problem"));
  posed.cells = asked.cells.value_or(posed.cells);
  posed.steps = asked.steps.value_or(posed.steps);
  posed.max_iterations = asked.max_iterations.value_or(posed.max_iterations);
  return posed;
}

progress resume(const std::string& path, const problem& posed, simulation& field) {
  std::optional<checkpoint> saved;
  on_rank_zero([&] {
    support::check_writable(path);
    saved = read_checkpoint(path, posed);
  });
  if (!mpi::broadcast(saved.has_value())) return {};
  const checkpoint state = std::move(saved).value_or(checkpoint());
  field.set_u(state.u);
  return mpi::broadcast(state.done);
}

struct outcome {
  progress resumed;
  progress done;
  totals sums{};
  double seconds = 0;        ///< All but writing the fields.
  double solve_seconds = 0;  ///< The steps alone.
  std::string device;
  mpi::traffic_counters sent;   ///< In the steps, by the middle rank.
  std::vector<double> waiting;  ///< Each rank's seconds of waiting for others, in the steps.
  int moves = 0;
};

void take_steps(const options& asked, const problem& posed, simulation& field, outcome& result) {
  support::progress_bar bar("steps", mpi::rank() == 0);
  progress& done = result.done;
  for (clock::time_point saved = clock::now(); done.steps < posed.steps;) {
    const clock::time_point start = clock::now();
    done.iterations += field.step(++done.steps);
    result.solve_seconds += seconds_since(start);
    bar.update(static_cast<double>(done.steps - result.resumed.steps) /
               static_cast<double>(posed.steps - result.resumed.steps));
    if (!asked.checkpoint) continue;
    if (done.steps < posed.steps && mpi::broadcast(seconds_since(saved) < asked.checkpoint_seconds)) continue;
    const checkpoint state{done, field.u()};
    on_rank_zero([&] { write_checkpoint(asked.checkpoint.value_or(""), posed, state); });
    saved = clock::now();
  }
}

mpi::traffic_counters traffic_since(const mpi::traffic_counters& before) {
  const mpi::traffic_counters now = mpi::traffic();
  const mpi::traffic_counters own{now.messages - before.messages, now.message_bytes - before.message_bytes,
                                  now.reductions - before.reductions, now.gathers - before.gathers,
                                  now.gather_bytes - before.gather_bytes};
  return mpi::all_gather(own)[mpi::ranks() / 2];
}

const char* name_of(method how) { return how == method::cg ? "cg" : "multigrid"; }

std::string as_json(const options& asked, const problem& posed, const outcome& result) {
  using support::json;
  const yoke::gpu_counters gpu = yoke::gpu_usage();
  return json::object(
             {{"version", 1},
              {"checksum", result.sums.checksum},
              {"heat", result.sums.heat},
              {"iterations", result.done.iterations},
              {"seconds", result.seconds},
              {"solve_seconds", result.solve_seconds},
              {"cells", std::vector(posed.cells.begin(), posed.cells.end())},
              {"steps", posed.steps},
              {"resumed_at_step", result.resumed.steps},
              {"method", name_of(asked.how)},
              {"device", result.device},
              {"ranks", mpi::ranks()},
              {"seconds_waiting", result.waiting},
              {"moves", result.moves},
              {"gpu",
               json::object({{"calls", gpu.calls}, {"waits", gpu.waits}, {"bytes_held", gpu.bytes_held}})},
              {"traffic", json::object({{"messages", result.sent.messages},
                                        {"message_bytes", result.sent.message_bytes},
                                        {"reductions", result.sent.reductions},
                                        {"gathers", result.sent.gathers},
                                        {"gather_bytes", result.sent.gather_bytes}})}})
      .text();
}

std::string as_text(const options& asked, const problem& posed, const outcome& result) {
  const std::string resumed =
      result.resumed.steps != 0 ? fmt::format(", resumed after {}", result.resumed.steps) : "";
  const std::string ranks = mpi::ranks() != 1 ? fmt::format(", {} ranks", mpi::ranks()) : "";
  return fmt::format(
      "cells       {} x {}\nsteps       {}{}\nmethod      {} on {}{}\niterations  {}\ntime        {}\n"
      "checksum    {:.12g}\n",
      posed.cells[0], posed.cells[1], posed.steps, resumed, name_of(asked.how), result.device, ranks,
      result.done.iterations, support::format_seconds(result.seconds), result.sums.checksum);
}

}  // namespace

std::string run(const options& asked) {
  const clock::time_point start = clock::now();
  const problem posed = load_problem(asked);
  if (asked.folder) on_rank_zero([&] { prepare_folder(*asked.folder); });
  simulation field(posed, asked.how, asked.where);
  outcome result;
  result.device = field.device_name();
  if (asked.checkpoint) result.done = result.resumed = resume(*asked.checkpoint, posed, field);
  const mpi::traffic_counters before = mpi::traffic();
  take_steps(asked, posed, field, result);
  const double waited = mpi::traffic().seconds_waiting - before.seconds_waiting;
  result.sent = traffic_since(before);
  result.waiting = mpi::all_gather(waited);
  result.moves = field.moves();
  result.sums = field.add_up();
  result.seconds = seconds_since(start);
  if (asked.folder) {
    std::vector<double> u = field.u();
    const std::vector<double> density = field.density();
    on_rank_zero([&] { write_fields(*asked.folder, posed, std::move(u), density); });
  }
  if (mpi::rank() != 0) return "";
  return asked.json ? as_json(asked, posed, result) : as_text(asked, posed, result);
}

}  // namespace heat
