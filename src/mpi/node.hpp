// How the ranks on one node start, and share its cores.
#pragma once

#include <mpi.h>

namespace yoke::detail {

/// Before MPI starts: keeps Open MPI from loading libraries for adapters that this node does not have.
void skip_absent_fabrics();

/// Limits this rank's threads to its share of the cores. All ranks of `job` call it.
void share_node(MPI_Comm job);

}  // namespace yoke::detail
