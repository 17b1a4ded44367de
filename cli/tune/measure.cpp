#include "tune/measure.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <yoke/runtime.hpp>

#include "gpu.hpp"
#include "plan/machine_key.hpp"
#include "stopwatch.hpp"
#include "system/host.hpp"
#include "system/settings.hpp"
#include "tune/findings.hpp"
#include "tune/fit.hpp"
#include "tune/timing.hpp"

namespace yoke::tune {
namespace {

using detail::stopwatch;

/// The CPU with one GPU, or with none.
struct subject {
  std::optional<int> gpu{};
  std::string name{};
  detail::link_speed link{};
  std::size_t memory = detail::usable_memory() / 2;
};

/// One GPU of each kind on each kind of link.
std::vector<subject> find_subjects(std::vector<std::string>& notes) {
  std::vector<subject> found;
  const detail::settings& wanted = detail::current_settings();
  if (!wanted.every_gpu && wanted.gpus.empty()) return {{}};
  const std::vector<device_info> all = devices();
  for (int index = 0; index + 1 < static_cast<int>(all.size()); ++index) {
    const device_info& gpu = all[static_cast<std::size_t>(index) + 1];
    if (!gpu.problem.empty()) {
      notes.push_back(gpu.id + " was not measured: " + gpu.problem + ".");
      continue;
    }
    const detail::link_speed link{gpu.upload_rate, gpu.download_rate,
                                  detail::opened_gpu(index)->round_trip()};
    const bool known = std::ranges::any_of(found, [&](const subject& each) {
      return each.name == gpu.name && std::abs(std::log2(each.link.up / link.up)) < 1.5 &&
             std::abs(std::log2(each.link.round_trip / link.round_trip)) < 1.5;
    });
    const std::size_t memory = std::min(detail::usable_memory() / 2, detail::opened_gpu(index)->room());
    if (!known && found.size() < detail::profile::most_calibrations)
      found.push_back({index, gpu.name, link, memory});
  }
  return found.empty() ? std::vector<subject>(1) : found;
}

std::vector<std::size_t> sizes_for(const subject& on, bool quick) {
  constexpr std::size_t least = 256;
  constexpr std::size_t room_for_scratch = 4;
  const std::size_t fitting = on.memory / room_for_scratch / workspace::bytes_per_index;
  const double most = static_cast<double>(std::clamp(fitting, least, std::size_t{1} << (quick ? 22 : 25)));
  std::vector<std::size_t> sizes;
  for (double size = least; size <= most; size *= quick ? 4 : 1.6)
    sizes.push_back(static_cast<std::size_t>(size) / 16 * 16);
  return sizes;
}

bool is_close(const detail::sample& at) {
  const double cpu = cpu_seconds(at);
  const auto near = [&](double gpu) { return gpu < 1.6 * cpu && cpu < 1.6 * gpu; };
  return near(at.seconds[detail::route::gpu]) || near(at.seconds[detail::route::gpu_staged]);
}

double seconds_of_calls(const detail::sample& at) {
  return std::accumulate(at.seconds.begin(), at.seconds.end(), 0.0);
}

/// Each time becomes the median of those in `takes`, or the lower of the middle two.
void take_medians(const std::vector<detail::sample>& takes, detail::sample& into) {
  const auto settle = [&](const auto& field) {
    std::vector<double> times;
    for (detail::sample each : takes) {
      if (field(each) != 0) times.push_back(field(each));
    }
    std::ranges::sort(times);
    if (!times.empty()) field(into) = times[(times.size() - 1) / 2];
  };
  settle([](detail::sample& of) -> double& { return of.core; });
  for (std::size_t k = 0; k < into.seconds.size(); ++k)
    settle([k](detail::sample& of) -> double& { return of.seconds.at(k); });
}

/// Sizes ascend together, so that however soon the time ends, every kernel has its small ones.
class sweep {
 public:
  sweep(const subject& on, const options& wanted, std::vector<std::string>& notes)
      : wanted_(wanted),
        notes_(notes),
        sizes_(sizes_for(on, wanted.quick)),
        runner_(sizes_.back(), on.gpu, on.link) {
    for (const kernel& each : kernels()) {
      if (each.quick || !wanted.quick)
        entrants_.push_back({&each, {.name = each.name, .algorithm = {}, .trivial = each.trivial}});
    }
  }

  /// `progress` gets the part of this sweep that is done.
  template <class Progress>
  std::vector<detail::curve> run(double seconds, const Progress& progress) {
    const double swept = wanted_.quick ? 1 : 0.6;
    const stopwatch watch;
    for (std::size_t step = 0; step < sizes_.size() && grow(sizes_[step]); ++step) {
      const double growth =
          step == 0 ? 1 : static_cast<double>(sizes_[step]) / static_cast<double>(sizes_[step - 1]);
      for (std::size_t k = 0; k < entrants_.size(); ++k) {
        entrant& next = entrants_[k];
        // A slow kernel leaves the time that is left to the quick ones.
        const double left = seconds - watch.seconds();
        // Round trips do not grow with the size.
        const double expected = next.latest + (growth - 1) * std::max(next.latest - next.least, 0.0);
        next.stopped |= step >= 2 && expected > std::min(left, seconds / 4) / 6;
        if (next.stopped) continue;
        const double rounds =
            (static_cast<double>(step) + static_cast<double>(k) / static_cast<double>(entrants_.size()));
        progress(std::max(watch.seconds() / seconds,
                          swept * std::pow(rounds / static_cast<double>(sizes_.size()), 4)),
                 next.timed->name);
        sample(next, sizes_[step], growth, wanted_.quick || (sizes_.size() - step) % 2 == 1);
      }
      if (std::ranges::all_of(entrants_, &entrant::stopped) || watch.seconds() > seconds) break;
    }
    try {
      retake([&](int pass, const char* name) {
        progress(std::max(watch.seconds() / seconds, swept + (1 - swept) * pass / retakes), name);
        return !wanted_.quick && watch.seconds() < seconds;
      });
    } catch (const error&) {  // NOLINT(bugprone-empty-catch): the timings so far stand
    }
    std::vector<detail::curve> curves;
    for (const entrant& each : entrants_) {
      if (!each.found.samples.empty()) curves.push_back(each.found);
    }
    return curves;
  }

  bench& runner() { return runner_; }

 private:
  struct entrant {
    const kernel* timed;
    detail::curve found;
    std::vector<std::vector<detail::sample>> takes{};  ///< Of each sample.
    double latest = 0;                                 ///< What its last sample took.
    double least = INFINITY;                           ///< And its shortest.
    bool stopped = false;
  };

  void note_refusal(std::size_t size, const error& refusal) {
    notes_.push_back("Sizes from " + std::to_string(size) + " on were not measured: " + refusal.what() + ".");
  }

  bool grow(std::size_t size) try {
    runner_.grow(size);
    return true;
  } catch (const error& refusal) {
    note_refusal(size, refusal);
    return false;
  }

  void sample(entrant& next, std::size_t size, double growth, bool with_split) try {
    const stopwatch watch;
    runner_.sample(*next.timed, size, with_split, next.found);
    next.takes.push_back({next.found.samples.back()});
    // A stall says nothing of the next size.
    const double calls = 10 * seconds_of_calls(next.found.samples.back());
    next.latest = std::min({watch.seconds(), calls, next.latest == 0 ? calls : 2 * growth * next.latest});
    next.least = std::min(next.least, next.latest);
  } catch (const error& refusal) {
    note_refusal(size, refusal);
    next.stopped = true;
  }

  /// A machine has slow spells, which outlast one size's timings. So after the sweep the short samples are
  /// taken twice more, and those where the devices are close up to six times; the medians count.
  template <class GoesOn>
  void retake(const GoesOn& goes_on) {
    for (int pass = 0; pass < retakes; ++pass) {
      for (entrant& each : entrants_) {
        if (!goes_on(pass, each.timed->name)) return;
        detail::curve again = each.found;
        again.samples.clear();
        for (std::size_t k = 0; k < each.found.samples.size(); ++k) {
          detail::sample& at = each.found.samples[k];
          const bool brief = seconds_of_calls(at) < 2e-3;
          if (pass < 2 ? brief || is_close(at) : brief && is_close(at)) {
            runner_.sample(*each.timed, sizes_[k], false, again);
            each.takes[k].push_back(again.samples.back());
            again.samples.pop_back();
            take_medians(each.takes[k], at);
          }
          again.samples.push_back(at);
        }
      }
    }
  }

  static constexpr int retakes = 6;

  const options& wanted_;
  std::vector<std::string>& notes_;
  std::vector<std::size_t> sizes_;
  std::vector<entrant> entrants_;
  bench runner_;
};

/// On a busy machine, a team waits for cores far longer than one of them would work.
bool was_disturbed(const detail::calibration& found) {
  int samples = 0;
  int stalled = 0;
  for (const detail::curve& kernel : found.curves) {
    for (const detail::sample& at : kernel.samples) {
      ++samples;
      stalled += at.seconds[detail::route::together] > 2 * at.core + 200e-6 ? 1 : 0;
    }
  }
  return stalled > samples / 20;
}

}  // namespace

results measure_machine(const options& wanted) {
  const stopwatch watch;
  results made{{detail::machine_key()}};
  wanted.progress(0, "starting the devices");
  const std::vector<subject> subjects = find_subjects(made.notes);
  if (subjects.size() == 1 && subjects[0].gpu) made.machine.cuda_start = watch.seconds();

  const double each_figure = std::min(wanted.seconds / 20, 0.4);
  const double for_power = (wanted.quick ? 3 : 5) * (1.25 * each_figure + 0.15);
  const auto count = static_cast<double>(subjects.size());
  for (const subject& on : subjects) {
    const auto done = static_cast<double>(made.machine.tuned.size());
    const double left = std::max(wanted.seconds - watch.seconds() - for_power, wanted.seconds / 4);
    sweep all(on, wanted, made.notes);
    detail::calibration found{on.name, on.link};
    found.curves = all.run(left / (count - done), [&](double fraction, std::string_view doing) {
      wanted.progress(0.9 * (done + std::min(fraction, 1.0)) / count, doing);
    });
    if (found.curves.empty()) throw error("nothing could be measured. " + made.notes.back());
    if (was_disturbed(found))
      made.notes.emplace_back("Other jobs seem to have had the cores. Tune again when the machine is quiet.");
    found.constants = fit_constants(found, detail::usable_cores());
    made.machine.tuned.push_back(std::move(found));
    if (done != 0) continue;
    wanted.progress(0.9 / count, "power");
    made.machine.watts = all.runner().measure_power(each_figure, !wanted.quick, made.notes);
  }
  return made;
}

}  // namespace yoke::tune
