// What a grid needs of other ranks. <yoke/mpi.hpp> supplies it, so the library itself needs no MPI.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <vector>

#include "yoke/extents.hpp"

namespace yoke::detail {

struct message {
  int rank;
  bool incoming;
  void* data;
  std::size_t bytes;
};

/// What a call over all ranks is. Ranks that give it the same mark have messages that match.
struct call_mark {
  enum class kind : std::uint8_t { halos, gather, scatter, sort, reduction, sharing, broadcast, end };

  kind what;
  std::uint64_t shape = 0;  ///< A digest of its sizes.

  [[nodiscard]] call_mark with(std::uint64_t number) const {
    return {what, std::rotl((shape + 1) * 0x9E3779B97F4A7C15, 31) ^ number};
  }
  template <class Numbers>
  [[nodiscard]] call_mark with_all(const Numbers& numbers) const {
    call_mark made = *this;
    for (const auto number : numbers) made = made.with(static_cast<std::uint64_t>(number));
    return made;
  }
};

/// Every rank makes the same calls in the same order, or the job ends.
class peers {
 public:
  /// Messages between two ranks are matched in the order that each gives them.
  virtual void start(const call_mark& call, std::span<const message> messages) = 0;
  virtual void finish() = 0;
  /// Replaces each of `count` numbers by its sum, least or greatest over all ranks.
  virtual void combine(void* numbers, std::size_t count, const element_type& type, merging how) = 0;

 protected:
  ~peers() = default;
};

/// One step in filling the rows of a halo that lie before and after a rank's own. Rows are numbered over all
/// ranks.
struct row_move {
  enum class kind : std::uint8_t { fix_low, fix_high, copy, send, receive };

  kind what;
  coordinate from = 0;
  coordinate to = 0;
  int rank = 0;
};

enum class boundary_kind : std::uint8_t { fixed, reflecting, periodic };

/// The cell of [0, size) that the one at `at` repeats, however far outside that is.
YOKE_DETAIL_INLINE coordinate repeated_cell(coordinate at, coordinate size, boundary_kind kind) {
  if (at >= 0 && at < size) return at;
  const coordinate period = kind == boundary_kind::periodic ? size : 2 * size;
  const coordinate within = (at % period + period) % period;
  return within < size ? within : period - 1 - within;
}

/// This rank's steps for a grid of `rows`; `ranks` is null if it has them all.
std::vector<row_move> plan_halo_rows(coordinate rows, coordinate halo, boundary_kind low, boundary_kind high,
                                     const division* ranks);

/// The rows that one call exchanges, straight from and into the host's copies of its grids.
class halo_exchange {
 public:
  halo_exchange() = default;
  halo_exchange(const halo_exchange&) = delete;
  halo_exchange& operator=(const halo_exchange&) = delete;
  /// Waits for messages that are under way, since they use the grids' memory.
  ~halo_exchange();

  /// Ranks with nothing to send take part too. `shape` has whatever else decides a grid's messages.
  void join(const division& ranks, std::initializer_list<coordinate> shape);
  void add(const row_move& move, const address& row, std::size_t bytes);

  /// Whether anything is under way.
  bool start();
  void finish();

 private:
  peers* link_ = nullptr;
  call_mark mark_{call_mark::kind::halos};
  bool started_ = false;
  std::vector<message> messages_;
  std::vector<address> rows_;
};

/// Before a call over several ranks: leaves the old contents of sums with rank 0 alone, so that they count
/// once.
void open_tallies(const division& ranks, std::span<const operand> operands);
/// After it: combines each array that is combined into over all ranks.
void close_tallies(const division& ranks, std::span<const operand> operands);

}  // namespace yoke::detail
