// How the ranks on one node share its cores.
#pragma once

#include <mpi.h>

namespace yoke::detail {

/// Limits this rank's threads to its share of the cores. All ranks of `job` call it.
void share_node(MPI_Comm job);

}  // namespace yoke::detail
