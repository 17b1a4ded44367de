#include "execute/split.hpp"

#include <algorithm>
#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "cpu/gang.hpp"
#include "cpu/threads.hpp"
#include "execute/operands.hpp"
#include "execute/split_cuts.hpp"
#include "execute/split_price.hpp"
#include "execute/split_slices.hpp"
#include "stopwatch.hpp"

namespace yoke::detail {
namespace {

/// The time that lanes may lose by keeping to their regions. Moving a vector costs later calls too.
constexpr double usual_slack = 0.005;
constexpr double slack_with_vectors = 0.05;
constexpr std::size_t buckets_for_balance = 32;

bool is_cut_vector(const job& work, const operand& each) {
  return each.where.owner != nullptr && role_of(work, each) == role::cut;
}

/// Whether the CPU's share should be written past the cache, as a whole call on the CPU would learn to.
bool outgrows_caches(const job& work) {
  constexpr std::size_t large = std::size_t{64} << 20;
  return std::ranges::any_of(work.operands, [&](const operand& each) {
    const auto is_same = [&](const operand& other) {
      return other.where.owner == each.where.owner && other.where.at == each.where.at;
    };
    return each.use.mode == access::overwrite && each.bytes() >= large &&
           std::ranges::count_if(work.operands, is_same) == 1;
  });
}

/// The most rows that a GPU can sort now, or 0.
std::size_t rows_that_fit(const job& work, int place) {
  constexpr std::size_t small_scratch = std::size_t{256} << 10;
  std::size_t row = 0;
  for (const operand& each : work.operands) row += each.type->size;
  // The rows, a copy, a sort's own counts, and perhaps two arrays of indices.
  const std::size_t needed = row * 9 / 4 + 1 + (work.operands.size() > 1 ? 8 : 0);
  try {
    const std::size_t room = open_gpu(place).room();
    return (room - std::min(room, small_scratch)) / needed;
  } catch (const gpu_refusal&) {
    return 0;
  }
}

/// Enough that even a large one is at most `rows`.
std::size_t buckets_to_fit(const job& work, std::size_t rows) {
  return divide_up(5 * work.size.n / 2, std::max<std::size_t>(rows, 1));
}

/// One call on its lanes.
class split_run {
 public:
  split_run(const job& work, std::span<share> devices, std::vector<split_lane> lanes,
            const team_options& options)
      : work_(work),
        devices_(devices),
        lanes_(std::move(lanes)),
        options_(options),
        slices_(work, places()),
        estimates_(lanes_.size()) {
    options_.probe = false;
    options_.balance = true;
    options_.checks = false;
    options_.streaming |= outgrows_caches(work);
  }

  outcome run() {
    const traffic before = thread_traffic;
    divide();
    outcome done = traffic_since(before);
    done.moving = clock_.seconds();
    run_lanes();
    if (thrown_) std::rethrow_exception(thrown_);

    const traffic after_lanes = thread_traffic;
    for (const interval& refused : schedule_->left()) {
      slices_.run(lanes_.size(), refused, options_);
      if (with_cpu()) devices_[lanes_.front().device].indices += refused.size();
    }
    const outcome joined = traffic_since(after_lanes, {slices_.join(options_)});
    remember_ends();
    done.appended = joined.appended;
    done.uploaded += joined.uploaded;
    done.downloaded += joined.downloaded;
    for (const split_lane& each : lanes_) {
      done.uploaded += devices_[each.device].uploaded;
      done.downloaded += devices_[each.device].downloaded;
    }
    done.seconds = clock_.seconds();
    return done;
  }

 private:
  [[nodiscard]] bool with_cpu() const { return lanes_.front().place == host_place; }

  /// The lanes', and then the host's for what they leave.
  [[nodiscard]] std::vector<int> places() const {
    std::vector<int> all(lanes_.size() + 1, host_place);
    for (std::size_t k = 0; k < lanes_.size(); ++k) all[k] = lanes_[k].place;
    return all;
  }

  void divide() {
    std::vector<pace> paces;
    std::size_t buckets = lanes_.size() > 1 ? buckets_for_balance : 2;
    for (const split_lane& each : lanes_) {
      paces.push_back(each.expected);
      if (work_.size.joins != joining::buckets || each.place == host_place) continue;
      paces.back().most = std::max<std::size_t>(rows_that_fit(work_, each.place), 1);
      const std::size_t needed = buckets_to_fit(work_, paces.back().most);
      if (needed <= most_buckets) buckets = std::max(buckets, needed);
    }
    cut_points cuts = prepare_cuts(work_, buckets, options_.threads);

    double slack = usual_slack;
    std::vector<std::size_t> before;
    for (const operand& each : work_.operands) {
      if (!is_cut_vector(work_, each)) continue;
      slack = slack_with_vectors;
      if (before.empty() && each.needs_contents()) before = each.where.owner->division(places());
    }
    if (splits_always()) slack = std::numeric_limits<double>::infinity();
    const std::vector<std::size_t> ends = schedule::divide(cuts, paces, before, slack);
    schedule_ = std::make_unique<schedule>(std::move(cuts), paces, ends, slack);
    first_slices_.resize(lanes_.size());
    for (std::size_t k = 0; k < lanes_.size(); ++k) gather(k, {k == 0 ? 0 : ends[k - 1], ends[k]});
    for (std::size_t k = 0; k < lanes_.size(); ++k) {
      if (out_of_reach({k == 0 ? 0 : ends[k - 1], ends[k]}) && lanes_[k].place != host_place)
        first_slices_[k] = schedule_->claim_region(k);
    }
  }

  /// A GPU that is running a slice gives out no data, so what a lane needs from one is fetched beforehand.
  void gather(std::size_t k, const interval& region) const {
    for (const operand& each : work_.operands) {
      if (each.where.owner == nullptr || !each.needs_contents() || region.empty()) continue;
      const role use = role_of(work_, each);
      if (use == role::tally && lanes_[k].place != host_place) continue;
      each.where.owner->bring_near(lanes_[k].place,
                                   range_of(use == role::cut ? footprint(work_, each, region) : each));
    }
  }

  [[nodiscard]] bool out_of_reach(const interval& region) const {
    return std::any_of(work_.operands.begin(), work_.operands.end(), [&](const operand& each) {
      return is_cut_vector(work_, each) && each.needs_contents() &&
             each.where.owner->bytes_to_move(host_place, range_of(footprint(work_, each, region))) != 0;
    });
  }

  void remember_ends() const {
    std::vector<std::size_t> ends;
    ends.reserve(lanes_.size());
    for (const split_lane& each : lanes_)
      ends.push_back((ends.empty() ? 0 : ends.back()) + devices_[each.device].indices);
    for (const operand& each : work_.operands) {
      if (is_cut_vector(work_, each)) each.where.owner->set_division(places(), ends);
    }
  }

  void run_lanes() {
    if (lanes_.size() == 1) return lead(0);
    const std::size_t gpus = lanes_.size() - std::size_t{with_cpu()};
    gang_.emplace(options_.threads, gpus, with_cpu());
    gang_->run([&](std::size_t leader) { lead(with_cpu() ? (leader + 1) % lanes_.size() : leader); });
    note_staging(static_cast<double>(staged_.load()), gang_->seconds_copying() / gang_->size());
  }

  void lead(std::size_t k) noexcept {
    share& report = devices_[lanes_[k].device];
    const traffic before = thread_traffic;
    report.began = clock_.seconds();
    try {
      for (interval indices = first_slices_[k].empty() ? claim(k) : first_slices_[k]; !indices.empty();
           indices = claim(k))
        run_slice(k, indices);
      slices_.close(k);
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      if (!thrown_) thrown_ = std::current_exception();
    }
    const outcome moved = traffic_since(before);
    staged_ += thread_traffic.staged - before.staged;
    report.uploaded = moved.uploaded;
    report.downloaded = moved.downloaded;
    report.seconds = clock_.seconds() - report.began;
    if (estimates_[k].indices != 0)
      report.implied_alone = lanes_[k].once + estimates_[k].seconds / estimates_[k].indices;
  }

  interval claim(std::size_t k) {
    const std::scoped_lock lock(mutex_);
    return thrown_ ? interval{} : schedule_->claim(k, clock_.seconds());
  }

  void run_slice(std::size_t k, const interval& indices) {
    const double copying = gang_ ? gang_->seconds_copying() : 0;
    const stopwatch watch;
    double moving = 0;
    try {
      moving = slices_.run(k, indices, options_for(k, indices)).moving;
    } catch (const gpu_refusal& refusal) {
      if (lanes_[k].place == host_place) throw;
      // Only a sort needs less memory for a shorter slice.
      const bool retry =
          refusal.for_memory && work_.size.joins == joining::buckets && ++refusals_ < most_refusals;
      const std::scoped_lock lock(mutex_);
      return schedule_->give_back(k, retry ? indices.size() / 2 : 0);
    }
    const double seconds = watch.seconds() - moving;
    devices_[lanes_[k].device].indices += indices.size();
    note_rate(k, indices, seconds, gang_ ? gang_->seconds_copying() - copying : 0);
    const std::scoped_lock lock(mutex_);
    schedule_->finish(k, seconds);
  }

  /// Short ranges, so that threads soon turn to a GPU's copies.
  team_options options_for(std::size_t k, const interval& indices) {
    constexpr double range_seconds = 20e-6;
    team_options made = options_;
    if (!gang_) return made;
    const std::scoped_lock lock(mutex_);
    const double seconds = static_cast<double>(indices.size()) / schedule_->rate(k);
    made.threads = gang_->size();
    made.ranges = static_cast<unsigned>(std::clamp(seconds / range_seconds, 2.0, 1024.0));
    return made;
  }

  /// Adds a slice to what the lane would have needed alone.
  void note_rate(std::size_t k, const interval& indices, double seconds, double copying) {
    const split_lane& self = lanes_[k];
    const auto n = static_cast<double>(work_.size.n);
    auto length = static_cast<double>(indices.size());
    if (self.place == host_place && gang_) {
      // The threads that it had: not those that led a GPU or copied for one.
      const auto leaders = static_cast<double>(lanes_.size() - 1);
      const double helpers = gang_->size() - leaders;
      const double thread_seconds = std::max(seconds * helpers - copying * helpers / gang_->size(), seconds);
      seconds = thread_seconds / options_.threads;
    } else if (self.staging == 0) {
      length = std::max(length, static_cast<double>(self.expected.least));
    }
    const double work_seconds = std::max(seconds - self.expected.fixed, seconds / 4);
    estimates_[k].seconds += work_seconds * n + (seconds - work_seconds) * length;
    estimates_[k].indices += length;
  }

  /// Slices' estimates for the whole call, each weighted by its indices.
  struct estimate {
    double seconds = 0;
    double indices = 0;
  };
  static constexpr int most_refusals = 8;

  stopwatch clock_;
  const job& work_;
  std::span<share> devices_;
  std::vector<split_lane> lanes_;
  team_options options_;
  sliced_job slices_;
  std::vector<estimate> estimates_;
  std::vector<interval> first_slices_;
  std::optional<gang> gang_;
  std::atomic<int> refusals_{0};
  std::atomic<std::uint64_t> staged_{0};

  std::mutex mutex_;
  std::unique_ptr<schedule> schedule_;
  std::exception_ptr thrown_;
};

outcome run_alone(const job& work, std::span<share> devices, share& best, const team_options& options) {
  outcome done;
  share* ran = &best;
  team workers(options);
  try {
    done = best.place == host_place ? run_on_cpu(work, workers) : run_on_gpu(work, best.place, false);
  } catch (const gpu_refusal&) {
    done = run_on_cpu(work, workers);
    const auto cpu = std::find_if(devices.begin(), devices.end(),
                                  [](const share& each) { return each.place == host_place; });
    if (cpu == devices.end()) return done;
    ran = &*cpu;
  }
  ran->indices = work.size.n;
  ran->seconds = done.seconds;
  ran->uploaded = done.uploaded;
  ran->downloaded = done.downloaded;
  if (ran->place == host_place) {
    ran->implied_alone = done.seconds;
    done.seconds += done.moving;
  } else if (done.streamed || waits_for_gpu(work)) {
    ran->implied_alone =
        done.seconds - (std::any_of(work.operands.begin(), work.operands.end(),
                                    [](const operand& each) { return each.where.owner != nullptr; })
                            ? done.moving
                            : 0);
  }
  return done;
}

}  // namespace

const char* why_not_split(const job& work) {
  if (work.on_gpu == nullptr) return work.why_not_gpu;
  if (work.size.joins == joining::never) return "this algorithm runs on one device";
  if (work.size.n < 2 * slice_unit(work)) return "it has too few indices";
  if (work.device_pointers) return "a function holds device pointers";
  if (in_parallel_region()) return "it is inside a parallel region";
  for (const operand& each : work.operands) {
    const buffer* const vector = each.where.owner;
    if (role_of(work, each) == role::shared) return "an array is atomic, or is written with no footprint";
    if (each.where.on_gpu) return "a range is in your own device memory";
    if (vector == nullptr) continue;
    if (vector->managed()) return "a vector is in managed memory";
    if (work.size.joins == joining::at_runs && each.use.halo != 0 &&
        vector->bytes_to_move(host_place, range_of(each)) != 0)
      return "its keys are not on the host";
    if (work.size.joins == joining::guided && !each.written() &&
        vector->bytes_to_move(host_place, range_of(each)) != 0)
      return "its inputs are not on the host";
  }
  return nullptr;
}

outcome run_split(const job& work, std::span<share> devices, const team_options& options) {
  split_plan plan = plan_split(work, devices, options.threads);
  if (plan.lanes.size() == 1) return run_alone(work, devices, devices[plan.lanes.front().device], options);
  try {
    return split_run(work, devices, std::move(plan.lanes), options).run();
  } catch (const gpu_refusal& late) {
    throw failure(late.what());  // Some of the call has run, so it must not be run again elsewhere.
  }
}

std::optional<outcome> sort_in_buckets(const job& work, int place) {
  if (work.size.n < 2) return outcome{};
  if (buckets_to_fit(work, rows_that_fit(work, place)) > most_buckets) return std::nullopt;
  share only{.place = place};
  try {
    return split_run(work, {&only, 1}, {{.place = place, .expected = {}}}, {.threads = threads_at_hand()})
        .run();
  } catch (const gpu_refusal& late) {
    throw failure(late.what());
  }
}

}  // namespace yoke::detail
