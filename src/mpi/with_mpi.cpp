// The transport on MPI. Nothing blocks inside MPI, so that a rank can notice that it would wait for ever.
#include <mpi.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <climits>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <thread>
#include <vector>

#include "mpi/node.hpp"
#include "mpi/transport.hpp"
#include "stopwatch.hpp"

namespace yoke::detail {
namespace {

/// MPI counts in `int`.
constexpr std::size_t longest_message = std::size_t{1} << 30;
/// How long a rank that has failed waits for the others to fail too, before it stops them.
constexpr double patience = 2;
constexpr double longest_spin = 0.02;
constexpr std::uint64_t failed = std::numeric_limits<std::uint64_t>::max();

MPI_Datatype datatype_of(const element_type& type) {
  if (type.how == element_type::compare::as_float) return MPI_FLOAT;
  if (type.how == element_type::compare::as_double) return MPI_DOUBLE;
  if (type.size == 4) return type.is_signed ? MPI_INT32_T : MPI_UINT32_T;
  return type.is_signed ? MPI_INT64_T : MPI_UINT64_T;
}

/// `f(first, count)` for stretches that MPI can count.
template <class F>
void in_stretches(std::size_t n, const F& f) {
  for (std::size_t at = 0; at < n; at += longest_message)
    f(at, static_cast<int>(std::min(longest_message, n - at)));
}

class mpi_transport final : public transport {
 public:
  explicit mpi_transport(bool finishes_mpi) : finishes_mpi_(finishes_mpi) {
    MPI_Comm_dup(MPI_COMM_WORLD, &work_);
    MPI_Comm_dup(MPI_COMM_WORLD, &ending_);
    MPI_Comm_set_errhandler(work_, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(work_, &rank_);
    MPI_Comm_size(work_, &ranks_);
    share_node(work_);
    neighbours_[0].rank = rank_ == 0 ? MPI_PROC_NULL : rank_ - 1;
    neighbours_[1].rank = rank_ + 1 == ranks_ ? MPI_PROC_NULL : rank_ + 1;
    for (neighbour& each : neighbours_)
      MPI_Irecv(&each.steps, 1, MPI_UINT64_T, each.rank, 0, ending_, &each.notice);
  }

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int ranks() const override { return ranks_; }

  void start(std::span<const message> messages) override {
    for (const message& each : messages) {
      in_stretches(each.bytes, [&](std::size_t at, int count) {
        void* const data = static_cast<char*>(each.data) + at;
        if (each.incoming) {
          MPI_Irecv(data, count, MPI_BYTE, each.rank, 0, work_, &pending_.emplace_back());
        } else {
          MPI_Isend(data, count, MPI_BYTE, each.rank, 0, work_, &pending_.emplace_back());
        }
      });
    }
  }

  void finish() override {
    ++steps_;
    complete(std::numeric_limits<double>::infinity());
  }

  void combine(void* numbers, std::size_t count, const element_type& type, merging how) override {
    MPI_Op op = how == merging::sum ? MPI_SUM : how == merging::min ? MPI_MIN : MPI_MAX;
    in_stretches(count, [&](std::size_t at, int length) {
      MPI_Iallreduce(MPI_IN_PLACE, static_cast<char*>(numbers) + at * type.size, length, datatype_of(type),
                     op, work_, &pending_.emplace_back());
    });
    finish();
  }

  void share(void* data, std::span<const std::size_t> starts) override {
    if (starts.back() > INT_MAX) throw error("yoke::mpi: over 2 GiB would have to go to every rank");
    const std::vector<int> places(starts.begin(), starts.end());
    std::vector<int> counts(places.size() - 1);
    for (std::size_t r = 0; r < counts.size(); ++r) counts[r] = places[r + 1] - places[r];
    MPI_Iallgatherv(MPI_IN_PLACE, 0, MPI_BYTE, data, counts.data(), places.data(), MPI_BYTE, work_,
                    &pending_.emplace_back());
    finish();
  }

  void broadcast(void* data, std::size_t bytes) override {
    in_stretches(bytes, [&](std::size_t at, int count) {
      MPI_Ibcast(static_cast<char*>(data) + at, count, MPI_BYTE, 0, work_, &pending_.emplace_back());
    });
    finish();
  }

  int leave(int status, const std::string& cause) override {
    constexpr std::int64_t statuses = 256;
    constexpr std::int64_t no_failure = std::numeric_limits<std::int64_t>::max();
    left_ = true;
    if (status != 0) steps_ = failed;
    for (const neighbour& each : neighbours_)
      MPI_Isend(&steps_, 1, MPI_UINT64_T, each.rank, 0, ending_, &pending_.emplace_back());
    std::int64_t first =
        status == 0 ? no_failure : rank_ * statuses + std::max(status & (statuses - 1), std::int64_t{1});
    MPI_Iallreduce(MPI_IN_PLACE, &first, 1, MPI_INT64_T, MPI_MIN, ending_, &pending_.emplace_back());
    if (!complete(status != 0 ? patience : std::numeric_limits<double>::infinity()))
      stop_all(cause.empty() ? "ended with status " + std::to_string(status) : cause, status);

    if (first / statuses == rank_ && !cause.empty()) report_failure(from_here(cause));
    std::fflush(nullptr);
    for (neighbour& each : neighbours_) MPI_Wait(&each.notice, MPI_STATUS_IGNORE);
    MPI_Comm_free(&work_);
    MPI_Comm_free(&ending_);
    if (finishes_mpi_) MPI_Finalize();
    return first == no_failure ? 0 : static_cast<int>(first % statuses);
  }

 private:
  /// A rank tells those next to it how many steps it had made when it left. If any two differ, so do two
  /// neighbours.
  struct neighbour {
    int rank = MPI_PROC_NULL;
    std::uint64_t steps = failed;
    MPI_Request notice = MPI_REQUEST_NULL;
  };

  /// False if the pending requests are not done within `limit` seconds.
  bool complete(double limit) {
    const stopwatch watch;
    for (int done = 0;;) {
      MPI_Testall(static_cast<int>(pending_.size()), pending_.data(), &done, MPI_STATUSES_IGNORE);
      if (done != 0) break;
      const double waited = watch.seconds();
      if (waited > limit) return false;
      if (waited < longest_spin) continue;
      check_neighbours();
      std::this_thread::sleep_for(std::chrono::microseconds(50));
    }
    pending_.clear();
    return true;
  }

  void check_neighbours() {
    for (neighbour& each : neighbours_) {
      int gone = 0;
      MPI_Test(&each.notice, &gone, MPI_STATUS_IGNORE);
      if (gone != 0 && steps_ != failed && each.steps < steps_) {
        stop_all("rank " + std::to_string(each.rank) + " has ended without making a call that this one " +
                     (left_ ? "made" : "waits in") + "; every rank must make the same calls",
                 1);
      }
    }
  }

  [[nodiscard]] std::string from_here(const std::string& cause) const {
    return rank_ == 0 ? cause : "rank " + std::to_string(rank_) + ": " + cause;
  }

  [[noreturn]] void stop_all(const std::string& cause, int status) const {
    report_failure(from_here(cause));
    std::fflush(nullptr);
    // The launcher may drop output that is still on its way when the job is aborted.
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    MPI_Abort(MPI_COMM_WORLD, status);
    std::_Exit(status);
  }

  bool finishes_mpi_;
  bool left_ = false;
  int rank_ = 0;
  int ranks_ = 1;
  MPI_Comm work_ = MPI_COMM_NULL;
  MPI_Comm ending_ = MPI_COMM_NULL;
  std::uint64_t steps_ = 0;
  std::array<neighbour, 2> neighbours_;
  std::vector<MPI_Request> pending_;
};

}  // namespace

std::unique_ptr<transport> join_job(bool launched) {
  int started = 0;
  MPI_Initialized(&started);
  // Alone, starting MPI would cost a few tenths of a second and a daemon.
  if (started == 0 && !launched) return nullptr;
  int level = 0;
  if (started == 0) MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &level);
  return std::make_unique<mpi_transport>(started == 0);
}

}  // namespace yoke::detail
