// A machine that changes, and programs that start.
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <thread>
#include <yoke/runtime.hpp>

#include "stopwatch.hpp"
#include "suites.hpp"
#include "system/host.hpp"

namespace yoke::detail::placement {
namespace {

constexpr double hog_seconds = 5;

/// This program again, whose output is read here.
class child {
 public:
  explicit child(const std::string& arguments)
      : output_(popen(fmt::format("/proc/{}/exe {}", getpid(), arguments).c_str(), "r")) {
    if (output_ == nullptr) throw std::runtime_error("cannot start a process");
  }
  child(const child&) = delete;
  child& operator=(const child&) = delete;
  ~child() { pclose(output_); }

  std::string line() {
    char text[400] = "";
    return std::fgets(text, sizeof text, output_) == nullptr ? "" : text;
  }

 private:
  std::FILE* output_;
};

/// Settles on a quiet machine, calls `disturb`, and compares what follows with the forced policies.
template <class Disturb>
void follow(const char* title, const test_case& timed, const machines& known, const Disturb& disturb) {
  contender own(timed, yoke::fastest, known.tuned);
  own.resume();
  own.calls(10);
  const double quiet = own.steady(0.03, 1);
  const std::string before = own.route_name();
  [[maybe_unused]] const auto other_job = disturb();
  int left_at = 0;
  for (int call = 1; call <= 20; ++call) {
    own.calls(1);
    if (left_at == 0 && own.route_name() != before) left_at = call;
  }
  const double busy = own.calls(25);
  own.suspend();
  fmt::print("{}, {} of {}: {} at {:.0f} µs; {}; then {} at {:.0f} µs. Forced:", title, timed.what.name,
             timed.size, before, quiet * 1e6,
             left_at == 0 ? "stayed" : fmt::format("left at call {}", left_at), own.route_name(), busy * 1e6);
  for (const auto& [name, policy] : forced_policies()) {
    if (name == std::string_view("split")) continue;
    contender who(timed, policy, known.tuned);
    who.resume();
    who.calls(name == std::string_view("cpu") ? 10 : 1);
    fmt::print(" {} {:.0f}", name, who.steady(0.03, 5) * 1e6);
    who.suspend();
  }
  fmt::print("\n");
}

}  // namespace

void run_changes(data& on, const machines& known) {
  fmt::print("\nWhen another job comes\n");
  follow("The cores taken", {kernel_named("option"), on, 70'001, home::host}, known, [] {
    std::vector<std::jthread> hogs(2 * static_cast<std::size_t>(usable_cores()));
    for (std::jthread& each : hogs) {
      each = std::jthread([](const std::stop_token& stop) {
        while (!stop.stop_requested()) {
        }
      });
    }
    return hogs;
  });
  if (!has_gpu()) return;
  on.make_vectors(555'557);
  for (const home at : {home::host, home::vectors}) {
    follow("The GPU taken", {kernel_named(at == home::host ? "mandelbrot" : "dot"), on, 555'557, at}, known,
           [] {
             auto hog = std::make_unique<child>("--gpu-hog");
             hog->line();
             return hog;
           });
  }
}

void play_gpu_hog() {
  constexpr std::size_t size = 8'000'000;
  data on(size);
  on.make_vectors(size);
  const auto burst = [&] {
    for (int call = 0; call < 200; ++call)
      kernel_named("mandelbrot").run(yoke::gpu, *on.all, size, home::vectors);
  };
  // It ends when nobody reads its lines any more.
  for (const stopwatch watch; watch.seconds() < hog_seconds; yoke::wait()) {
    burst();
    fmt::print("running\n");
  }
}

void play_program(double seconds) {
  constexpr std::size_t size = 2'000'003;
  data on(size);
  on.make_vectors(size);
  const stopwatch age;
  double longest = 0;
  double first_on_gpu = 0;
  int calls = 0;
  for (; age.seconds() < seconds && (first_on_gpu == 0 || age.seconds() < first_on_gpu + 0.1); ++calls) {
    const stopwatch watch;
    kernel_named("mandelbrot").run(yoke::fastest, *on.all, size, home::vectors);
    longest = std::max(longest, watch.seconds());
    if (yoke::gpu_usage().calls == 0) continue;
    if (first_on_gpu == 0) first_on_gpu = age.seconds();
    yoke::wait();
  }
  fmt::print("{} calls, the longest {:.1f} ms; {}\n", calls, longest * 1e3,
             first_on_gpu != 0           ? fmt::format("on the GPU from {:.2f} s", first_on_gpu)
             : yoke::gpu_usage().started ? "CUDA was started, and not used"
                                         : "CUDA was not started");
}

void run_starts() {
  fmt::print("\nA loop of heavy calls in a new process, with no tuning\n");
  std::string profile = std::filesystem::temp_directory_path() / "yoke-placement-XXXXXX";
  close(mkstemp(profile.data()));
  setenv("YOKE_PROFILE", "none", 1);
  fmt::print("For 0.2 s: {}", child("--program 0.2").line());
  setenv("YOKE_PROFILE", profile.c_str(), 1);
  for (const char* run : {"first", "second"})
    fmt::print("Longer, the {} time: {}", run, child("--program 4").line());
  std::filesystem::remove(profile);
}

}  // namespace yoke::detail::placement
