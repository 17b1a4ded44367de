// A job as slices that are jobs of their own, and the joining of their results. Knows no algorithm: only how
// each operand is used, and the job's `joining`.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <vector>

#include "execute/operands.hpp"
#include "execute/run.hpp"
#include "memory/buffer.hpp"

namespace yoke::detail {

/// What a split does with an operand.
enum class role : std::uint8_t {
  cut,       ///< A slice has its own footprint.
  section,   ///< A slice has the part that the job's `assist` says it needs.
  whole,     ///< Every slice may read all of it.
  appended,  ///< A slice appends to a temporary, and those are put end to end.
  tally,     ///< Each device has its own, and those are merged.
  result,    ///< Written when partial results are joined.
  shared,    ///< Any index may write anywhere in it, so there is no split.
};

role role_of(const job& work, const operand& each);

/// What `indices` touch of an operand that is `cut`.
operand footprint(const job& work, const operand& each, const interval& indices);

class sliced_job {
 public:
  /// `places` are those of the lanes. Throws if the data of a `guided` job is bad.
  sliced_job(const job& work, std::vector<int> places);

  /// Runs a slice in a lane's place. Lanes may run at once. Throws `gpu_refusal` as `run_on_gpu` does.
  outcome run(std::size_t lane, const interval& indices, const team_options& options);
  /// The lane will run no more, so what it holds for joining can come home.
  void close(std::size_t lane);
  /// Once every index has run. Returns the elements appended.
  std::size_t join(const team_options& options);

 private:
  using host_memory = std::unique_ptr<void, void (*)(void*)>;
  /// One for each operand that needs one.
  using buffers = std::vector<std::unique_ptr<buffer>>;

  using section_list = std::array<section, most_sections>;

  struct finished {
    interval indices;
    section_list sections;
    std::size_t appended = 0;
    buffers outputs;  ///< What it appended to, or counted in.
    host_memory total{nullptr, std::free};
  };

  outcome run_within_room(std::size_t lane, const interval& indices, const team_options& options);
  outcome run_part(std::size_t lane, const interval& indices, const section_list& sections,
                   const team_options& options);
  operand slice_operand(std::size_t lane, std::size_t k, finished& record, bool in_place);
  buffer& tally_of(std::size_t lane, std::size_t k);
  void join_tally(std::size_t k);
  void join_appended(std::size_t k);
  void join_partials();
  void join_carries(team_options options);

  const job& work_;
  std::vector<int> places_;
  std::vector<buffers> held_;  ///< Each lane's tallies, and its copies of whole arrays.
  std::unique_ptr<host_step> guide_;
  host_memory partials_{nullptr, std::free};

  // The CPU appends straight to the outputs for as long as it has run every index before.
  std::size_t direct_end_ = 0;
  std::size_t direct_appended_ = 0;

  std::mutex mutex_;
  std::vector<finished> finished_;
};

}  // namespace yoke::detail
