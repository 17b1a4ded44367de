#include "mpi/node.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <vector>

#include "system/host.hpp"

namespace yoke::detail {
namespace {

/// Unasked, Open MPI binds each of one or two ranks to a single core, which suits programs without threads.
bool bound_by_default() {
  constexpr std::array choices{"OMPI_MCA_hwloc_base_binding_policy",
                               "OMPI_MCA_rmaps_base_mapping_policy",
                               "OMPI_MCA_hwloc_base_cpu_set",
                               "OMPI_MCA_hwloc_base_cpu_list",
                               "OMPI_MCA_rmaps_base_cpus_per_proc",
                               "OMPI_MCA_rmaps_rank_file_path",
                               "OMPI_MCA_orte_rankfile",
                               "OMP_PROC_BIND",
                               "OMP_PLACES"};
  return std::getenv("OMPI_MCA_orte_bound_at_launch") != nullptr &&
         std::ranges::none_of(choices, [](const char* name) { return std::getenv(name) != nullptr; });
}

}  // namespace

// The two PSM libraries, which libfabric loads too, each sleep for 0.1 s as they load. A site's files may
// name libfabric for a network with no adapter of its own, so only a job on one node goes without.
void skip_absent_fabrics() {
  const char* const all = std::getenv("OMPI_COMM_WORLD_SIZE");
  const char* const here = std::getenv("OMPI_COMM_WORLD_LOCAL_SIZE");
  if (all == nullptr || here == nullptr || std::strcmp(all, here) != 0) return;
  if (std::getenv("OMPI_MCA_pml") != nullptr) return;
  for (const char* adapters : {"/sys/class/infiniband", "/sys/class/cxi"}) {
    std::error_code absent;
    if (!std::filesystem::is_empty(adapters, absent) && !absent) return;
  }
  setenv("OMPI_MCA_mtl", "^psm,psm2,ofi", 0);
}

void share_node(MPI_Comm job) {
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(job, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  int rank = 0;
  int ranks = 1;
  MPI_Comm_rank(node, &rank);
  MPI_Comm_size(node, &ranks);
  cpu_set_t own{};
  sched_getaffinity(0, sizeof own, &own);
  std::vector<cpu_set_t> masks(static_cast<std::size_t>(ranks));
  MPI_Allgather(&own, sizeof own, MPI_BYTE, masks.data(), sizeof own, MPI_BYTE, node);
  MPI_Comm_free(&node);

  cpu_set_t used{};
  for (const cpu_set_t& mask : masks) CPU_OR(&used, &used, &mask);
  cpu_set_t launchers{};
  if (bound_by_default() && sched_getaffinity(getppid(), sizeof launchers, &launchers) == 0 &&
      CPU_COUNT(&launchers) > CPU_COUNT(&used) && sched_setaffinity(0, sizeof launchers, &launchers) == 0) {
    return share_cores(ranks, ranks);
  }
  const auto alike =
      std::ranges::count_if(masks, [&](const cpu_set_t& mask) { return CPU_EQUAL(&mask, &own); });
  share_cores(static_cast<int>(alike), ranks);
}

}  // namespace yoke::detail
