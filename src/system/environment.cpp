// The variables that other software sets. They are not Yoke's to reject, so a wrong one counts as unset.
#include "system/environment.hpp"

#include <array>
#include <cstdlib>
#include <utility>

#include "system/text.hpp"

namespace yoke::detail {
namespace {

/// Entry `node` of Slurm's list of task counts, in which "2(x3),1" stands for 2, 2, 2, 1.
std::optional<int> tasks_on_node(std::string_view list, int node) {
  for (const std::string_view entry : fields(list, ",")) {
    const auto mark = entry.find("(x");
    std::optional<int> nodes = 1;
    if (mark != std::string_view::npos) {
      if (!entry.ends_with(')')) return std::nullopt;
      nodes = parse_number<int>(entry.substr(mark + 2, entry.size() - mark - 3));
    }
    if (!nodes) return std::nullopt;
    if (node < *nodes) return parse_number<int>(entry.substr(0, mark));
    node -= *nodes;
  }
  return std::nullopt;
}

}  // namespace

std::string_view process_environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

node_place read_node_place(const environment& variable) {
  const auto number = [&](const char* name) { return parse_number<int>(variable(name)); };
  // Slurm comes last: under mpirun inside a job, its variables describe mpirun's daemons. A batch script has
  // no SLURM_STEP_* variables, so a program that it starts directly keeps every GPU.
  const std::array launchers{
      std::pair{number("OMPI_COMM_WORLD_LOCAL_RANK"), number("OMPI_COMM_WORLD_LOCAL_SIZE")},
      std::pair{number("MV2_COMM_WORLD_LOCAL_RANK"), number("MV2_COMM_WORLD_LOCAL_SIZE")},
      std::pair{number("MPI_LOCALRANKID"), number("MPI_LOCALNRANKS")},  // Hydra: MPICH and Intel MPI
      std::pair{number("SLURM_LOCALID"),
                tasks_on_node(variable("SLURM_STEP_TASKS_PER_NODE"), number("SLURM_NODEID").value_or(0))}};
  for (const auto& [rank, ranks] : launchers) {
    if (rank && ranks && *rank < *ranks) return {.rank = *rank, .ranks = *ranks};
  }
  return {};
}

std::optional<int> read_thread_limit(const environment& variable) {
  const std::string_view levels = variable("OMP_NUM_THREADS");
  const auto threads = parse_number<int>(levels.substr(0, levels.find(',')));
  return threads > 0 ? threads : std::nullopt;
}

}  // namespace yoke::detail
