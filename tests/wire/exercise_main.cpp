// With no arguments, a worker for `yoke serve`. Otherwise, a program for `yoke run`:
//   workers  prints the process id of its worker on each server
//   killed   the same, and then leaves the workers busy and dies by SIGKILL
//   forks    the same, with a forked child that drops its links and exits
//   stays    the same, then its own, and waits for a signal
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <string_view>

#include "exercise.hpp"
#include "server/worker_process.hpp"
#include "wire/connect.hpp"

int main(int argc, char** argv) {
  using yoke::testing::task;
  if (argc == 1) yoke::remote::run_worker(yoke::testing::serve_exercise);
  const std::string_view mode = argv[1];
  try {
    const auto links = yoke::remote::connect_from_environment();
    if (mode == "forks" && fork() == 0) {
      for (const auto& each : links) each->abandon();
      return 0;
    }
    wait(nullptr);
    for (const auto& each : links) {
      yoke::testing::exercise work(*each);
      work.run(task::both_ways, 300'000);
      std::printf("%llu\n", static_cast<unsigned long long>(work.run(task::process)));
      if (mode == "killed") work.run(task::hang);
      each->calls().flush();
    }
    if (mode == "stays") std::printf("%d\n", getpid());
    std::fflush(stdout);
    if (mode == "killed") raise(SIGKILL);
    if (mode == "stays") pause();
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "%s\n", failure.what());
    return 1;
  }
}
