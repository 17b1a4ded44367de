#include "solve/simulation.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <optional>
#include <stdexcept>
#include <thread>
#include <yoke/mpi/grid.hpp>
#include <yoke/runtime.hpp>

#include "solve/balance.hpp"
#include "solve/solver.hpp"
#include "support/format.hpp"

namespace heat {
namespace {

using clock = std::chrono::steady_clock;

/// With fewer, ranks get equal shares.
constexpr double least_timed_cells = 1e6;

double seconds_since(clock::time_point start) {
  return std::chrono::duration<double>(clock::now() - start).count();
}

double cells_of(const problem& posed) {
  return static_cast<double>(posed.cells[0]) * static_cast<double>(posed.cells[1]);
}

double bytes_a_cell(method how) { return how == method::cg ? 32 : 70; }

/// A rough figure, only to tell whether a GPU could make up for the time that it takes to start.
double seconds_on_cpu(const problem& posed, method how) {
  const double stiffness = std::max(posed.stiffness(0), posed.stiffness(1));
  const double bytes_a_step = how == method::cg ? 56 * (10 + 55 * std::sqrt(stiffness)) : 200 * 20;
  const double bytes_a_second = 15e9 * std::clamp(std::thread::hardware_concurrency(), 1U, 8U);
  return cells_of(posed) * static_cast<double>(posed.steps) * bytes_a_step / bytes_a_second;
}

/// Whether there is room. The grids are then cut from this one block, which saves a remote GPU's round trips.
bool reserve_on_gpu(double bytes) {
  try {
    yoke::vector<std::byte> trial(static_cast<std::size_t>(bytes), yoke::uninitialized);
    return trial.write(yoke::gpu, nullptr).data() != nullptr;
  } catch (const yoke::error&) {
    return false;
  }
}

/// A solve is thousands of short calls on the same data, so one device is chosen for all of them.
yoke::policy choose_policy(const problem& posed, method how, device wanted) {
  constexpr double starting_cuda = 0.5;
  const double bytes = cells_of(posed) * bytes_a_cell(how) / yoke::mpi::ranks();
  if (wanted == device::gpu) {
    reserve_on_gpu(bytes);
    return yoke::gpu;
  }
  if (wanted == device::split) return yoke::split;
  if (wanted == device::cpu) return yoke::cpu;
  const char* const limit = std::getenv("YOKE_DEVICES");
  if (wanted == device::fastest || (limit != nullptr && *limit != '\0')) return yoke::fastest;
  const bool pays = seconds_on_cpu(posed, how) > starting_cuda;
  if (pays && reserve_on_gpu(bytes)) return yoke::gpu;
  return yoke::cpu;
}

/// Shares follow the speed of a stencil on the device that each rank has chosen.
void measure_rates(problem trial, const yoke::policy& where) {
  constexpr std::int64_t side = 1024;
  constexpr int passes = 4;
  if (yoke::mpi::ranks() == 1) return;
  if (cells_of(trial) < least_timed_cells) return yoke::mpi::set_rate(1);
  trial.cells = {side, side};
  trial.regions.clear();
  const field state = paint_field(trial, {side, side}, where);
  doubles residual(state.cells);
  yoke::vector<double> sum(1);
  yoke::mpi::balance([&] {
    for (int pass = 0; pass < passes; ++pass) first_residual(state, residual, sum.subspan(0));
    static_cast<void>(sum.read());
  });
}

/// Large groups of rows share out unevenly, and small ones leave large levels for every rank to repeat.
coordinate rows_together(const problem& posed, method how) {
  if (how == method::cg) return 1;
  if (yoke::mpi::ranks() == 1) return limits::cells_on_axis;
  const auto extra_rows = [&](coordinate group) {
    return static_cast<double>(group) / 2 +
           static_cast<double>(posed.cells[1]) / static_cast<double>(group * group);
  };
  coordinate group = 2;
  while (extra_rows(2 * group) < extra_rows(group)) group *= 2;
  return group;
}

yoke::extents<2> share_out(const problem& posed, method how) {
  return yoke::mpi::distribute<2>({posed.cells[1], posed.cells[0]}, rows_together(posed, how));
}

/// A GPU's rate is steady, and its memory may be full.
bool may_move(const problem& posed, const yoke::policy& where) {
  if (yoke::mpi::ranks() == 1 || cells_of(posed) < least_timed_cells) return false;
  const std::vector<yoke::policy::kind> all = yoke::mpi::all_gather(where.where);
  return std::ranges::count(all, yoke::policy::kind::cpu) == yoke::mpi::ranks();
}

void require_memory(const problem& posed, method how, const yoke::policy& where,
                    const yoke::extents<2>& cells) {
  const double needed = static_cast<double>(cells.own_cells()) * bytes_a_cell(how);
  const auto memory = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  if (where.where != yoke::policy::kind::gpu && needed > static_cast<double>(memory)) {
    throw std::runtime_error(fmt::format("{} x {} cells need {} here, and this machine has {}",
                                         posed.cells[0], posed.cells[1],
                                         yoke::support::format_bytes(static_cast<std::uint64_t>(needed)),
                                         yoke::support::format_bytes(memory)));
  }
}

}  // namespace

struct simulation::parts {
  problem posed;
  method how;
  field state;
  std::unique_ptr<solver> steps{};
  std::optional<balance> shares{};
  double seconds_setting_up = 0;
  int moves = 0;

  void make_solver(clock::time_point start) {
    steps = how == method::cg ? plain_solver(state, posed.residual_wanted())
                              : multigrid_solver(state, posed, rows_together(posed, how));
    seconds_setting_up = seconds_since(start);
  }
};

simulation::simulation(const problem& posed, method how, device wanted) {
  check_solvable(posed);
  const yoke::policy where = choose_policy(posed, how, wanted);
  measure_rates(posed, where);
  const yoke::extents<2> cells = share_out(posed, how);
  require_memory(posed, how, where, cells);
  const clock::time_point start = clock::now();
  parts_ = std::make_unique<parts>(parts{posed, how, paint_field(posed, cells, where)});
  parts_->make_solver(start);
  if (may_move(posed, where)) parts_->shares.emplace(rows_together(posed, how));
}

simulation::~simulation() = default;

std::int64_t simulation::step(std::int64_t number) {
  const problem& posed = parts_->posed;
  // Among ranks each sum visits the host anyway.
  const bool look_rarely = yoke::mpi::ranks() == 1 && yoke::gpu_usage().calls != 0;
  const clock::time_point start = clock::now();
  const double waited = yoke::mpi::traffic().seconds_waiting;
  const convergence result = parts_->steps->solve(posed.max_iterations, look_rarely);
  if (!result.reached) {
    throw std::runtime_error(fmt::format(
        "step {} did not converge: after {} iterations the residual is {:.3g}, and the tolerance is "
        "{:.3g}; allow more with --max-iterations",
        number, result.iterations, result.residual, posed.residual_wanted()));
  }
  const double working = seconds_since(start) - (yoke::mpi::traffic().seconds_waiting - waited);
  std::optional<balance>& shares = parts_->shares;
  if (shares && number < posed.steps &&
      shares->wants_move(parts_->state.cells, {working, parts_->seconds_setting_up, posed.steps - number}))
    follow_rates();
  return result.iterations;
}

void simulation::follow_rates() {
  const clock::time_point start = clock::now();
  parts_->steps.reset();
  move_field(parts_->posed, share_out(parts_->posed, parts_->how), parts_->state);
  yoke::trim();  // The blocks that were kept have the old sizes.
  parts_->make_solver(start);
  ++parts_->moves;
}

int simulation::moves() const { return parts_->moves; }

totals simulation::add_up() const { return heat::add_up(parts_->posed, parts_->state); }

std::vector<double> simulation::u() const { return yoke::mpi::gather(parts_->state.u); }

std::vector<double> simulation::density() const {
  return yoke::mpi::gather(paint_density(parts_->posed, parts_->state));
}

void simulation::set_u(std::span<const double> values) { yoke::mpi::scatter(values, parts_->state.u); }

std::string simulation::device_name() const {
  using enum yoke::policy::kind;
  const yoke::policy::kind where = parts_->state.where.where;
  return where == gpu ? "gpu" : where == split ? "split" : where == fastest ? "fastest" : "cpu";
}

}  // namespace heat
