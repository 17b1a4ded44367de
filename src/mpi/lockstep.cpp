#include "mpi/lockstep.hpp"

#include <limits>

namespace yoke::detail {
namespace {

constexpr std::uint64_t last_notice = std::numeric_limits<std::uint64_t>::max();

std::string name_of(call_mark::kind what) {
  switch (what) {
    case call_mark::kind::halos:
      return "an exchange of halos";
    case call_mark::kind::gather:
      return "a gather";
    case call_mark::kind::scatter:
      return "a scatter";
    case call_mark::kind::sort:
      return "a sort";
    case call_mark::kind::reduction:
      return "a reduction";
    case call_mark::kind::sharing:
      return "a gather to all ranks";
    case call_mark::kind::broadcast:
      return "a broadcast";
    case call_mark::kind::end:
      break;
  }
  return "the end of the program";
}

}  // namespace

lockstep::lockstep(MPI_Comm notices) : notices_(notices) {
  int ranks = 1;
  MPI_Comm_rank(notices, &rank_);
  MPI_Comm_size(notices, &ranks);
  for (const int other : {rank_ - 1, rank_ + 1}) {
    if (other >= 0 && other < ranks) neighbours_.emplace_back().rank = other;
  }
}

void lockstep::enter(const call_mark& call) {
  const call_mark chained = call.with(static_cast<std::uint64_t>(call.what)).with(digest());
  unchecked_.push_back({latest().number + 1, chained.shape, call.what});
}

void lockstep::hear(neighbour& other) const {
  MPI_Recv(&other.heard, sizeof(entry), MPI_BYTE, other.rank, 0, notices_, MPI_STATUS_IGNORE);
}

std::optional<std::string> lockstep::compare() {
  for (neighbour& other : neighbours_) {
    int ready = 0;
    MPI_Test(&other.telling, &ready, MPI_STATUS_IGNORE);
    if (ready != 0 && other.told.number != latest().number) {
      other.told = latest();
      MPI_Isend(&other.told, sizeof(entry), MPI_BYTE, other.rank, 0, notices_, &other.telling);
    }
    MPI_Iprobe(other.rank, 0, notices_, &ready, MPI_STATUS_IGNORE);
    if (ready != 0) hear(other);

    // The one that is further on compares, or else the lower.
    const entry& theirs = other.heard;
    const std::uint64_t first = unchecked_.front().number;
    if (theirs.number < first || theirs.number >= latest().number + (rank_ < other.rank ? 1 : 0)) continue;
    const entry& own = unchecked_[theirs.number - first];
    if (own.digest == theirs.digest) continue;
    const std::string there = own.what != theirs.what
                                  ? name_of(theirs.what)
                                  : "one of other sizes or types, or one after other calls,";
    return "every rank must make the same calls, but there is " + name_of(own.what) + " on rank " +
           std::to_string(rank_) + " and " + there + " on rank " + std::to_string(other.rank);
  }
  return std::nullopt;
}

void lockstep::close() {
  const entry farewell{.number = last_notice};
  std::vector<MPI_Request> sent;
  for (neighbour& other : neighbours_) {
    sent.push_back(other.telling);
    MPI_Isend(&farewell, sizeof farewell, MPI_BYTE, other.rank, 0, notices_, &sent.emplace_back());
  }
  for (neighbour& other : neighbours_) {
    while (other.heard.number != last_notice) hear(other);
  }
  MPI_Waitall(static_cast<int>(sent.size()), sent.data(), MPI_STATUSES_IGNORE);
}

}  // namespace yoke::detail
