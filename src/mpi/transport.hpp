// What a job needs of MPI. with_mpi.cpp has it, and without_mpi.cpp stands in where there is none.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>

#include "yoke/detail/peers.hpp"

namespace yoke::detail {

/// The other ranks of a job of several. No message is empty or to this rank.
class transport : public peers {
 public:
  virtual ~transport() = default;

  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int ranks() const = 0;
  virtual void share(void* data, std::span<const std::size_t> starts) = 0;
  virtual void broadcast(void* data, std::size_t bytes) = 0;

  /// Ends this rank's part with `status` and, if it is not empty, a `cause` to print. Returns the job's
  /// status, or ends the process if the others cannot be brought to stop.
  virtual int leave(int status, const std::string& cause) = 0;
};

/// Null if this process is alone. `launched`: it may be one of several that a launcher has started.
std::unique_ptr<transport> join_job(bool launched);

/// Prints "PROGRAM: cause" on standard error.
void report_failure(const std::string& cause);

}  // namespace yoke::detail
