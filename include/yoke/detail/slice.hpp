// What kernels know of splitting. A slice is a stretch of a call's indices that one device runs as a call of
// its own: indices and cursors start at the slice.
#pragma once

#include <cstddef>
#include <cstdint>

namespace yoke::detail {

/// How the slices of a call make up its result. Appended outputs and tallies are joined under any of these.
enum class joining : std::uint8_t {
  never,
  side_by_side,  ///< Each index stands alone.
  at_runs,       ///< So does each run of equal keys.
  guided,        ///< So does each index, once the host has checked the call and found a slice's `sections`.
  partials,      ///< A slice leaves a partial result for each `grain` of indices, and the host reduces those.
  carries,       ///< A slice leaves its total, and a second pass puts the totals before it into its output.
  buckets,       ///< Rows are first moved into buckets that are in order, which then stand alone.
};

/// The elements of a range that a slice needs, where they depend on the data.
struct section {
  std::size_t first = 0;
  std::size_t count = 0;
};
inline constexpr std::size_t most_sections = 2;

struct slice {
  std::size_t first = 0;  ///< In the whole call.
  std::size_t count = 0;
  void* partials = nullptr;           ///< Zeroed host memory for what `partials` and `carries` leave.
  const void* carry = nullptr;        ///< In host memory. If set, this is the second pass of `carries`.
  const section* sections = nullptr;  ///< For `guided`.
};

/// What a split asks of the `assist` of a CPU kernel, which has the whole call's arguments.
///
///   at_runs   Return the first index of [begin, end) that starts a run, or `end`.
///   guided    With no `data`, throw if an index of [begin, end) is bad. Else set there the `sections` that
///             those indices need.
///   partials  Write the result, given in `data` the partial results of all `end` indices.
///   carries   Replace each of the `end` slices' totals in `data` by the carry for the next.
///   buckets   Set byte i of `data` to how many of the sorted `splitters` come before row `begin + i`. Those
///             are rows too, and equal rows are in the order of their indices.
struct join_step {
  std::size_t begin = 0;
  std::size_t end = 0;
  void* data = nullptr;
  const std::size_t* splitters = nullptr;
  std::size_t splitter_count = 0;
};

/// The base of a CPU kernel that has an `assist`.
struct assisting {};

}  // namespace yoke::detail
