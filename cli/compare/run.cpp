// Running the variants.
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <thread>

#include "compare/output.hpp"
#include "compare/own_report.hpp"
#include "compare/results.hpp"
#include "interrupt_catcher.hpp"
#include "support/files.hpp"
#include "support/format.hpp"
#include "support/progress.hpp"

namespace yoke::compare {
namespace {

using cli::interrupt_catcher;

group_result count_effort(const group& planned, const effort::rules& known,
                          std::vector<std::string>& remarks) {
  const auto count = [&](const variant& one) -> std::optional<effort::census> {
    if (one.sources.empty()) return std::nullopt;
    return count_sources({one.sources, one.excluded}, known, true);
  };
  const std::optional<effort::census> base = count(planned.variants[planned.baseline]);
  group_result made{planned.name, planned.note, planned.baseline};
  for (const variant& one : planned.variants) {
    variant_result& result = made.variants.emplace_back(variant_result{.planned = one, .where = one.where});
    const std::optional<effort::census> own = count(one);
    if (!own) continue;
    for (const effort::skipped_file& file : own->skipped) {
      remarks.push_back(fmt::format("The lines of {} leave out {}: {}.", one.name, file.path, file.reason));
    }
    if (own->files.empty()) continue;
    result.lines = own->total;
    if (!base || base->files.empty()) continue;
    result.added_lines = lines_added(*base, *own);
    result.removed_lines = lines_added(*own, *base);
  }
  return made;
}

/// When a file last changed, or zero.
std::array<long, 2> change_time(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return {};
  return {status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
}

/// Throws what went wrong with a run, if anything did.
void check_ending(const support::outcome& run, const variant& own) {
  if (run.too_much_output)
    throw std::runtime_error("it printed over " + support::format_bytes(own.limits.output_bytes));
  if (run.status == 0) return;
  std::string_view last = run.errors.empty() ? run.output : run.errors;
  last = last.substr(0, last.find_last_not_of(" \r\n") + 1);
  last = last.substr(last.rfind('\n') + 1, 300);
  throw std::runtime_error(
      fmt::format("{}{}{}",
                  run.signal != 0 ? fmt::format("signal {} ({})", run.signal, ::strsignal(run.signal))
                                  : fmt::format("exit status {}", run.status),
                  last.empty() ? "" : ": ", support::printable(last)));
}

class group_runner {
 public:
  explicit group_runner(results& all) : all_(all) {}

  /// Runs the variant once more. The first to get through becomes the reference.
  void run(variant_result& result, bool timed) {
    try {
      attempt(result, timed);
    } catch (const std::runtime_error& failure) {
      stop(result, verdict::failed, failure.what());
    }
  }

 private:
  static void stop(variant_result& result, verdict state, std::string problem) {
    // A wrong answer is not forgiven because the variant also fails.
    if (result.state == verdict::differs) result.planned.optional = false;
    result.problem =
        result.problem.empty() ? std::move(problem) : problem + "; before that, " + result.problem;
    result.state = state;
    result.samples.clear();
  }

  void attempt(variant_result& result, bool timed) {
    const variant& own = result.planned;
    const std::array<long, 2> before = change_time(own.output_file);
    // File times are coarse, and the next must differ from this one.
    if (before[0] != 0) std::this_thread::sleep_for(std::chrono::milliseconds(before[1] == 0 ? 2000 : 20));

    meter energy({.align = !own.joules});
    support::outcome run = support::run_captured(own.program, own.limits);
    const measurement used = energy.stop();
    if (run.interrupted_by != 0) interrupt_catcher::stop_signal = run.interrupted_by;
    if (interrupt_catcher::stop_signal != 0) return;
    if (run.timed_out)
      return stop(result, verdict::timed_out, fmt::format("stopped after {} s", own.limits.seconds));
    check_ending(run, own);

    const own_report said = read_own_report(run, own);
    if (own.time && !said.seconds) {
      throw std::runtime_error(
          fmt::format("no line of its output gives a time by '{}'", own.time->expression()));
    }
    if (!said.where.empty()) result.where = said.where;
    if (timed) result.samples.push_back(sample_of(run, used, said, own));
    keep_sensors(used);

    if (own.check && !own.output_file.empty()) {
      if (change_time(own.output_file) == before)
        throw std::runtime_error("it did not write " + own.output_file);
      run.output = support::read_file(own.output_file, own.limits.output_bytes);
    }
    judge(result, std::move(run.output));
  }

  static sample sample_of(const support::outcome& run, const measurement& used, const own_report& said,
                          const variant& own) {
    sample made{.seconds = said.seconds.value_or(run.seconds),
                .joules = (own.joules ? said.joules : used.joules()).value_or(unknown),
                .wall_seconds = run.seconds,
                .cpu_seconds = run.cpu_seconds,
                .peak_memory = static_cast<double>(run.peak_memory)};
    made.energy_delay = made.joules * (own.joules ? made.seconds : made.wall_seconds);
    for (const energy_reading& sensor : used.sensors) {
      if (!own.joules && sensor.in_total && sensor.joules) made.uncertainty += sensor.uncertainty;
    }
    return made;
  }

  void keep_sensors(const measurement& used) {
    std::vector<energy_reading> latest = used.sensors;
    for (std::size_t i = 0; i < std::min(latest.size(), all_.sensors.size()); ++i) {
      if (latest[i].note.empty()) latest[i].note = all_.sensors[i].note;
    }
    all_.sensors = std::move(latest);
  }

  void judge(variant_result& result, std::string output) {
    if (!result.planned.check) result.state = verdict::unchecked;
    if (!result.planned.check || result.state == verdict::differs) return;
    if (reference_ == nullptr) {
      reference_ = &result.planned;
      expected_ = output;
    }
    const agreement found = compare_outputs(output, result.planned, expected_, *reference_);
    result.largest_error = std::max(result.largest_error, found.largest_error);
    result.problem = found.difference;
    result.state = !found.difference.empty()       ? verdict::differs
                   : found.compared == 0           ? verdict::no_output
                   : reference_ == &result.planned ? verdict::reference
                                                   : verdict::agrees;
  }

  results& all_;
  const variant* reference_ = nullptr;
  std::string expected_;
};

}  // namespace

results run_plan(const plan& planned) {
  const effort::rules known(planned.rule_files);
  results all{planned.title, planned.note, known.frameworks()};
  double total = 0, done = 0;
  for (const group& each : planned.groups) {
    all.groups.push_back(count_effort(each, known, all.remarks));
    for (const variant& one : each.variants) total += one.warmup + one.runs;
  }

  const interrupt_catcher catcher;
  support::progress_bar progress("Comparing");
  for (group_result& group : all.groups) {
    group_runner runner(all);
    // Taking turns spreads a change in the machine's load or clock over all the variants.
    for (int round = 0, rounds = 1; round < rounds; ++round) {
      for (std::size_t i = 0; i < group.variants.size() && interrupt_catcher::stop_signal == 0; ++i) {
        variant_result& result = group.variants[(group.baseline + i) % group.variants.size()];
        const variant& own = result.planned;
        rounds = std::max(rounds, own.warmup + own.runs);
        if (round >= own.warmup + own.runs) continue;
        progress.clear();
        progress.update(done++ / total, group.name.empty() ? own.name : group.name + ' ' + own.name);
        if (!result.stopped()) runner.run(result, round >= own.warmup);
      }
    }
  }
  all.interrupted_by = interrupt_catcher::stop_signal;
  return all;
}

}  // namespace yoke::compare
