// The transport on MPI. Nothing blocks inside MPI, so that a rank can notice that it would wait for ever.
#include <mpi.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <climits>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <thread>
#include <vector>

#include "cpu/spin.hpp"
#include "mpi/lockstep.hpp"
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
/// Exchanges in a row, after which the ranks check that they agree, so as to forget them.
constexpr std::size_t most_unchecked = 4096;

constexpr std::int64_t statuses = 256;

/// A failure's status as a process can end with it, which 256 would turn into success.
int exit_status(int failure) { return std::max(failure & int{statuses - 1}, 1); }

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

/// Every collective call starts by reducing one of these, since MPI is undefined on calls that differ. A few
/// numbers ride along, so most sums need nothing more.
struct opening {
  std::uint64_t digest = 0;
  std::uint64_t differs = 0;
  std::array<std::byte, 48> numbers{};

  struct riders {
    int count;
    MPI_Datatype type;
    MPI_Op op;
  };
  static inline riders carried{};  ///< An operator gets no argument of its own.

  // NOLINTNEXTLINE(readability-non-const-parameter): MPI's signature
  static void merge(void* from, void* into, int* count, MPI_Datatype* /*type*/) {
    if (*count == 0) return;  // MPI may cut the one element into pieces, some of them empty.
    opening in, out;
    std::memcpy(&in, from, sizeof in);
    std::memcpy(&out, into, sizeof out);
    out.differs |= in.differs | (in.digest ^ out.digest);
    if (carried.count != 0)
      MPI_Reduce_local(in.numbers.data(), out.numbers.data(), carried.count, carried.type, carried.op);
    std::memcpy(into, &out, sizeof out);
  }
};

MPI_Comm copy_of_world() {
  MPI_Comm copy = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &copy);
  MPI_Comm_set_errhandler(copy, MPI_ERRORS_ARE_FATAL);
  return copy;
}

class mpi_transport final : public transport {
 public:
  explicit mpi_transport(bool finishes_mpi) : finishes_mpi_(finishes_mpi) {
    MPI_Comm_rank(work_, &rank_);
    MPI_Comm_size(work_, &ranks_);
    MPI_Type_contiguous(sizeof(opening), MPI_BYTE, &opening_type_);
    MPI_Type_commit(&opening_type_);
    MPI_Op_create(opening::merge, 1, &opening_op_);
    share_node(work_);
  }

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int ranks() const override { return ranks_; }

  void start(const call_mark& call, std::span<const message> messages) override {
    constexpr std::uint64_t tags = 32768;  // As many as every MPI has.
    calls_.unchecked() < most_unchecked ? calls_.enter(call) : open(call);
    // The messages of different calls then do not match, and their ranks wait until they are found out.
    const auto tag = static_cast<int>(calls_.digest() % tags);
    for (const message& each : messages) {
      in_stretches(each.bytes, [&](std::size_t at, int count) {
        void* const data = static_cast<char*>(each.data) + at;
        if (each.incoming) {
          MPI_Irecv(data, count, MPI_BYTE, each.rank, tag, work_, &pending_.emplace_back());
        } else {
          MPI_Isend(data, count, MPI_BYTE, each.rank, tag, work_, &pending_.emplace_back());
        }
      });
    }
  }

  void finish() override {
    const stopwatch waited;
    // Pausing and yielding leave more of a shared core to the rank that is being waited for.
    if (spin_for(longest_spin, [this] { return done(); })) return;
    while (!done()) pause(waited);
  }

  void combine(void* numbers, std::size_t count, const element_type& type, merging how) override {
    MPI_Op op = how == merging::sum ? MPI_SUM : how == merging::min ? MPI_MIN : MPI_MAX;
    const call_mark call = call_mark{call_mark::kind::reduction, count}
                               .with(type.size)
                               .with(static_cast<std::uint64_t>(type.how))
                               .with(static_cast<std::uint64_t>(how));
    const std::span bytes(static_cast<std::byte*>(numbers), count * type.size);
    if (bytes.size() <= sizeof opening::numbers)
      return open(call, bytes, {static_cast<int>(count), datatype_of(type), op});
    open(call);
    in_stretches(count, [&](std::size_t at, int length) {
      MPI_Iallreduce(MPI_IN_PLACE, &bytes[at * type.size], length, datatype_of(type), op, work_,
                     &pending_.emplace_back());
    });
    finish();
  }

  void share(void* data, std::span<const std::size_t> starts) override {
    if (starts.back() > INT_MAX) throw error("yoke::mpi: over 2 GiB would have to go to every rank");
    open(call_mark{call_mark::kind::sharing}.with_all(starts));
    const std::vector<int> places(starts.begin(), starts.end());
    std::vector<int> counts(places.size() - 1);
    for (std::size_t r = 0; r < counts.size(); ++r) counts[r] = places[r + 1] - places[r];
    MPI_Iallgatherv(MPI_IN_PLACE, 0, MPI_BYTE, data, counts.data(), places.data(), MPI_BYTE, work_,
                    &pending_.emplace_back());
    finish();
  }

  void broadcast(void* data, std::size_t bytes) override {
    open({call_mark::kind::broadcast, bytes});
    in_stretches(bytes, [&](std::size_t at, int count) {
      MPI_Ibcast(static_cast<char*>(data) + at, count, MPI_BYTE, 0, work_, &pending_.emplace_back());
    });
    finish();
  }

  int leave(int status, const std::string& cause) override {
    constexpr std::int64_t no_failure = std::numeric_limits<std::int64_t>::max();
    failed_ = status != 0;
    calls_.enter({call_mark::kind::end});
    const auto digest = static_cast<std::int64_t>(calls_.digest());
    const std::int64_t own = rank_ * statuses + exit_status(status);
    std::array least{failed_ ? own : no_failure, digest, ~digest};
    MPI_Iallreduce(MPI_IN_PLACE, least.data(), least.size(), MPI_INT64_T, MPI_MIN, ending_,
                   &pending_.emplace_back());
    for (const stopwatch waited; !done(); pause(waited)) {
      if (failed_ && waited.seconds() > patience)
        stop_all(from_here(cause.empty() ? "ended with status " + std::to_string(status) : cause), status);
    }
    const std::int64_t first = least[0];
    if (first == no_failure && least[1] != ~least[2]) await_blame();

    if (first / statuses == rank_ && !cause.empty()) report_failure(from_here(cause));
    std::fflush(nullptr);
    calls_.close();
    MPI_Op_free(&opening_op_);
    MPI_Type_free(&opening_type_);
    MPI_Comm_free(&work_);
    MPI_Comm_free(&ending_);
    if (finishes_mpi_) MPI_Finalize();
    return first == no_failure ? 0 : static_cast<int>(first % statuses);
  }

 private:
  /// Returns only if all ranks have made this call, and the same ones before it.
  void open(const call_mark& call, std::span<std::byte> numbers = {}, const opening::riders& how = {}) {
    calls_.enter(call);
    opening all{calls_.digest()};
    std::ranges::copy(numbers, all.numbers.begin());
    opening::carried = how;
    MPI_Iallreduce(MPI_IN_PLACE, &all, 1, opening_type_, opening_op_, work_, &pending_.emplace_back());
    finish();
    if (all.differs != 0) await_blame();
    calls_.agreed();
    std::copy_n(all.numbers.begin(), numbers.size(), numbers.begin());
  }

  bool done() {
    int all = 0;
    MPI_Testall(static_cast<int>(pending_.size()), pending_.data(), &all, MPI_STATUSES_IGNORE);
    if (all != 0) pending_.clear();
    return all != 0;
  }

  /// A rank that has failed has a better cause to give than that its calls differ.
  void pause(const stopwatch& waited) {
    if (waited.seconds() < longest_spin) return;
    if (const auto difference = failed_ ? std::nullopt : calls_.compare()) stop_all(*difference, 1);
    std::this_thread::sleep_for(std::chrono::microseconds(50));
  }

  /// The ranks are known to differ, and two neighbours will say how.
  [[noreturn]] void await_blame() {
    for (const stopwatch waited;;) pause(waited);
  }

  [[nodiscard]] std::string from_here(const std::string& cause) const {
    return rank_ == 0 ? cause : "rank " + std::to_string(rank_) + ": " + cause;
  }

  [[noreturn]] static void stop_all(const std::string& cause, int status) {
    report_failure(cause);
    std::fflush(nullptr);
    // The launcher may drop output that is still on its way when the job is aborted.
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    MPI_Abort(MPI_COMM_WORLD, exit_status(status));
    std::_Exit(exit_status(status));
  }

  bool finishes_mpi_;
  bool failed_ = false;
  int rank_ = 0;
  int ranks_ = 1;
  MPI_Comm work_ = copy_of_world();
  MPI_Comm ending_ = copy_of_world();
  MPI_Datatype opening_type_ = MPI_DATATYPE_NULL;
  MPI_Op opening_op_ = MPI_OP_NULL;
  lockstep calls_{ending_};
  std::vector<MPI_Request> pending_;
};

}  // namespace

std::unique_ptr<transport> join_job(bool launched) {
  int started = 0;
  MPI_Initialized(&started);
  // Alone, starting MPI would cost a few tenths of a second and a daemon.
  if (started == 0 && !launched) return nullptr;
  int finished = 0;
  MPI_Finalized(&finished);
  if (finished != 0)
    throw error("yoke::mpi::run: MPI has been finished, and cannot start again; call run once");
  if (started == 0) {
    skip_absent_fabrics();
    int level = 0, ranks = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &level);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    // Each process would do the whole job, and write the same files.
    if (ranks == 1) {
      MPI_Finalize();
      throw error(
          "several processes were launched, but MPI finds this one alone; use the mpirun of the MPI that "
          "Yoke was built on, or srun --mpi=pmix");
    }
  }
  return std::make_unique<mpi_transport>(started == 0);
}

}  // namespace yoke::detail
