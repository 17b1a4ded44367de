// A build without MPI runs jobs of one rank.
#include "mpi/transport.hpp"

namespace yoke::detail {

std::unique_ptr<transport> join_job(bool launched) {
  if (!launched) return nullptr;
  throw error(
      "this Yoke was built without MPI, so it cannot run as several ranks; install libopenmpi-dev and "
      "build it again");
}

}  // namespace yoke::detail
