// The ranks of a job, their shares of the work, and messages of plain values.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "yoke/detail/atomic.hpp"
#include "yoke/detail/peers.hpp"

namespace yoke::mpi {

/// Runs `program` as this rank's part of the job, and returns the status for `main` to return. Call it once,
/// before any other call of Yoke's: the ranks on a node then share out its cores.
///
/// If `program` throws or returns a status other than 0 on any rank, or if ranks make different calls, the
/// whole job ends, and the cause is printed. MPI is started and finished here unless the caller has started
/// it.
int run(const std::function<int()>& program);

int rank();
int ranks();

/// Makes later vectors and grids give each rank a share in proportion to its `rate`.
void set_rate(double rate);

/// `set_rate` by timing `step`, which does the same work on each rank and uses no other. Rates within a fifth
/// of the median count as equal to it. Until either is called, a pass over memory on the CPU is timed.
void balance(const std::function<void()>& step);

/// Where each rank's share of `n` starts, and then `n`. All starts but those at `n` are multiples of `unit`.
std::vector<std::size_t> shares(std::size_t n, std::size_t unit = 1);

/// What this rank has sent so far, and how long it has waited.
struct traffic_counters {
  std::uint64_t messages = 0;  ///< To one other rank.
  std::uint64_t message_bytes = 0;
  std::uint64_t reductions = 0;
  std::uint64_t gathers = 0;       ///< To all ranks.
  std::uint64_t gather_bytes = 0;  ///< Of all ranks together.
  double seconds_waiting = 0;      ///< For other ranks and their messages.
};
traffic_counters traffic();

}  // namespace yoke::mpi

namespace yoke::detail {

/// The other ranks. Messages to this rank itself are allowed too.
peers& world();

/// Rank r's bytes of `data`, from `starts[r]` up to `starts[r + 1]`, go to the same place on every rank.
void share_bytes(void* data, std::span<const std::size_t> starts);

void broadcast_bytes(void* data, std::size_t bytes);

/// The messages move elements of `T` to or from stretches that begin at `starts`, which all ranks know.
template <class T>
void exchange(call_mark::kind what, std::span<const std::size_t> starts, std::span<const message> messages) {
  world().start(call_mark{what, sizeof(T)}.with_all(starts), messages);
  world().finish();
}

template <class T>
message sending(int rank, const T* data, std::size_t count) {
  return {rank, false, const_cast<T*>(data), count * sizeof(T)};
}
template <class T>
message receiving(int rank, T* data, std::size_t count) {
  return {rank, true, data, count * sizeof(T)};
}

template <class T>
void share_elements(T* data, std::vector<std::size_t> starts) {
  for (std::size_t& start : starts) start *= sizeof(T);
  share_bytes(data, starts);
}

}  // namespace yoke::detail

namespace yoke::mpi {

/// Every rank's `value`, in order of rank.
template <class T>
  requires(std::is_trivially_copyable_v<T> && !std::is_same_v<T, bool>)
std::vector<T> all_gather(const T& value) {
  std::vector<T> values(static_cast<std::size_t>(ranks()), value);
  std::vector<std::size_t> starts(values.size() + 1);
  for (std::size_t r = 0; r < starts.size(); ++r) starts[r] = r;
  detail::share_elements(values.data(), std::move(starts));
  return values;
}

/// Rank 0's `value`.
template <class T>
  requires std::is_trivially_copyable_v<T>
T broadcast(T value) {
  detail::broadcast_bytes(&value, sizeof value);
  return value;
}
std::string broadcast(std::string text);

/// Replaces each number by its sum over all ranks. Floating sums depend on the number of ranks.
template <detail::atomic_number T>
void all_sum(std::span<T> numbers) {
  detail::world().combine(numbers.data(), numbers.size(), detail::element_type_of<T>, detail::merging::sum);
}

}  // namespace yoke::mpi
