// Finds ranks that make different calls, which would otherwise wait for each other for ever.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "yoke/detail/peers.hpp"

namespace yoke::detail {

/// Each rank keeps a digest of its calls so far, and one that has waited long shows it to the two next to it.
/// If any two ranks differ, so do two neighbours. It rests on no time limit, so a slow rank is never blamed.
class lockstep {
 public:
  /// `notices` must outlive it, and carry no other message between two ranks.
  explicit lockstep(MPI_Comm notices);

  void enter(const call_mark& call);
  [[nodiscard]] std::uint64_t digest() const { return latest().digest; }

  /// Says that all ranks have been found to have this digest, so that earlier calls can be forgotten.
  void agreed() { unchecked_.erase(unchecked_.begin(), unchecked_.end() - 1); }
  [[nodiscard]] std::size_t unchecked() const { return unchecked_.size(); }

  /// For a rank that waits to call again and again. Returns how a neighbour differs, on one of the two.
  std::optional<std::string> compare();

  /// Once all ranks have stopped comparing: takes the notices that are still on their way.
  void close();

 private:
  struct entry {
    std::uint64_t number = 0;
    std::uint64_t digest = 0;
    call_mark::kind what{};
  };

  struct neighbour {
    int rank = MPI_PROC_NULL;
    entry told;
    entry heard;
    MPI_Request telling = MPI_REQUEST_NULL;
  };

  [[nodiscard]] const entry& latest() const { return unchecked_.back(); }
  void hear(neighbour& other) const;

  MPI_Comm notices_;
  int rank_ = 0;
  std::vector<entry> unchecked_{1};
  std::vector<neighbour> neighbours_;
};

}  // namespace yoke::detail
