// Compares learners at choosing between the CPU and a GPU.
#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <stdexcept>
#include <string>

#include "plan/profile_file.hpp"
#include "study.hpp"
#include "support/progress.hpp"
#include "support/table.hpp"
#include "tune/measure.hpp"

namespace yoke::study {
namespace {

detail::calibration samples_from(const char* path) {
  if (path == nullptr) {
    support::progress_bar bar("Measuring");
    return tune::measure_machine(
               {.progress = [&](double done, std::string_view doing) { bar.update(done, doing); }})
        .machine.tuned.front();
  }
  for (const detail::machine_profile& each : detail::read_profile(path).machines) {
    if (!each.tuned.empty()) return each.tuned.front();
  }
  throw std::runtime_error(std::string(path) + " is not a profile that `yoke tune` has filled");
}

/// The mean over several shuffles, since the few wrong choices depend on which neighbours a fold takes away.
score five_fold(const learner& tried, std::span<const decision> all) {
  constexpr unsigned shuffles = 5;
  score mean{0, 0, 0, 1};
  for (unsigned seed = 1; seed <= shuffles; ++seed) {
    const score got = cross_validate(tried, all, random_folds(all, 5, seed));
    for (const auto member : {&score::accuracy, &score::clear_accuracy, &score::time_lost})
      mean.*member += got.*member / shuffles;
    mean.worst = std::max(mean.worst, got.worst);
  }
  return mean;
}

void compare(const detail::calibration& measured, cost_from source) {
  const std::vector<decision> all = decisions_of(measured, source);
  const auto on_gpu = std::ranges::count_if(all, &decision::gpu_wins);
  constexpr std::ptrdiff_t fewest = 20;
  if (on_gpu < fewest || std::ssize(all) - on_gpu < fewest)
    throw std::runtime_error("the study needs a GPU, and samples on which each device wins");
  fmt::print("\n{} decisions from {} kernels, of which {} wins {}. A function's cost is from {}.\n",
             all.size(), measured.curves.size(), measured.gpu, on_gpu,
             source == cost_from::first_piece ? "its first piece" : "a whole call on the CPU");
  std::vector<learner> learners = general_learners();
  learners.push_back(cost_model_learner(measured, static_cast<int>(measured.constants.speedup) + 1));
  support::table_rows rows;
  for (const learner& each : learners) {
    std::vector<std::string>& row = rows.emplace_back(1, each.name);
    for (const score& got : {five_fold(each, all), cross_validate(each, all, folds_by_kernel(all))}) {
      for (const double part : {got.accuracy, got.clear_accuracy, got.time_lost})
        row.push_back(fmt::format("{:.2f}%", 100 * part));
      row.push_back(fmt::format("{:.2f}x", got.worst));
    }
  }
  std::vector<support::column> columns{{"learner"}};
  for (const char* heading : {"5-fold: right", "if 10% apart", "time lost", "worst", "kernel left out: right",
                              "if 10% apart", "time lost", "worst"}) {
    columns.push_back({heading, support::align::right});
  }
  fmt::print("{}", support::format_table(columns, rows));
}

}  // namespace
}  // namespace yoke::study

int main(int argc, char** argv) try {
  if (argc > 2 || (argc == 2 && argv[1][0] == '-')) {
    std::fputs(
        "Usage: yoke-learners [PROFILE]\nCompares learners on the samples in a profile, or else on new ones "
        "from this machine.\n",
        stderr);
    return 2;
  }
  using yoke::study::cost_from;
  const yoke::detail::calibration measured = yoke::study::samples_from(argv[1]);
  for (const cost_from source : {cost_from::first_piece, cost_from::whole_call})
    yoke::study::compare(measured, source);
  return 0;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "yoke-learners: %s\n", failure.what());
  return 1;
}
