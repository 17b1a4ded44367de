#include "meter/metered_run.hpp"

#include <dlfcn.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <set>

#include "interrupt_catcher.hpp"
#include "meter/report.hpp"
#include "remote/cuda_runtime_check.hpp"
#include "remote/places.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace yoke::cli {
namespace {

/// Throws now what would otherwise lose a measurement.
void check_request(const meter_request& asked) {
  std::vector<std::string> paths = asked.traces;
  for (const std::string& path : paths) trace_writer_for(path);
  if (!asked.output.empty()) paths.push_back(asked.output);
  std::set<std::filesystem::path> seen;
  for (const std::string& path : paths) {
    support::check_writable(path);
    if (!seen.insert(std::filesystem::absolute(path).lexically_normal()).second) {
      throw std::runtime_error(path + " is named for two outputs; give each its own file");
    }
  }
}

/// Makes this process's NVML the servers', as the program's will be. False if Yoke was built without it.
bool reach_remote_sensors(const remote_run& remote) {
  for (const auto& [name, value] : remote.environment()) {
    if (value && name.starts_with("YOKE_")) setenv(name.c_str(), value->c_str(), 1);
  }
  // Once loaded, it answers to the name that the meter asks for.
  return dlopen((client_libraries() / "libnvidia-ml.so.1").c_str(), RTLD_NOW | RTLD_LOCAL) != nullptr;
}

/// This machine's GPUs must not pass for the servers'.
void drop_gpus(measurement& result) {
  std::erase_if(result.sensors, [](const energy_reading& each) { return each.domain == energy_domain::gpu; });
  energy_reading& absent = result.sensors.emplace_back();
  absent.id = "gpu";
  absent.domain = energy_domain::gpu;
  absent.problem =
      "this Yoke has no remote NVML; build it with YOKE_NVML_INCLUDE set to the folder of nvml.h";
}

bool input_is_a_pipe() {
  struct stat input{};
  return fstat(STDIN_FILENO, &input) == 0 && S_ISFIFO(input.st_mode);
}

/// Returns how the last run ended.
support::outcome run_all(const meter_request& asked, metered_runs& all) {
  support::program child{.arguments = asked.command};
  const std::string file = support::find_program(asked.command.front());
  std::optional<remote_run> remote;
  bool gpus_are_its_own = true;
  if (!asked.remote.servers.empty()) {
    check_cuda_runtime(file);
    child.environment = remote.emplace(asked.remote).environment();
    gpus_are_its_own = reach_remote_sensors(*remote);
  }
  if (asked.idle_seconds > 0) all.idle = meter::idle(asked.idle_seconds);
  if (asked.runs > 1 && input_is_a_pipe()) {
    all.notes.emplace_back("Standard input is a pipe, so what one run read, the next did not get.");
  }

  const off_t input_start = lseek(STDIN_FILENO, 0, SEEK_CUR);
  const interrupt_catcher interrupts;
  support::outcome ended;
  for (int run = 0; run < asked.runs && ended.status == 0 && ended.interrupted_by == 0; ++run) {
    if (run > 0 && input_start >= 0) lseek(STDIN_FILENO, input_start, SEEK_SET);
    meter running({.trace = !asked.traces.empty(), .align = true});
    if (interrupt_catcher::stop_signal != 0) break;
    ended = support::run_through(child);
    all.runs.push_back(running.stop());
    if (!gpus_are_its_own) drop_gpus(all.runs.back());
  }
  if (interrupt_catcher::stop_signal != 0) ended.interrupted_by = interrupt_catcher::stop_signal;
  if (all.runs.empty()) support::end_by_signal(ended.interrupted_by);
  all.status = ended.status;
  if (std::ssize(all.runs) < asked.runs) {
    all.notes.push_back("Stopped after run " + std::to_string(all.runs.size()) + " of " +
                        std::to_string(asked.runs) + ".");
  }
  return ended;
}

}  // namespace

int run_metered(const meter_request& asked) {
  check_request(asked);
  metered_runs all;
  all.command = asked.command;
  all.servers = asked.remote.servers;
  support::outcome ended;
  try {
    ended = run_all(asked, all);
  } catch (const support::start_error& failure) {
    std::cerr << "yoke: " << failure.what() << '\n';
    if (all.runs.empty()) return failure.status;
    ended.status = all.status = failure.status;
  }

  const std::string report =
      asked.json || asked.output.ends_with(".json") ? meter_json(all) : meter_text(all);
  if (asked.output.empty()) {
    std::cerr << report;
  } else {
    try {
      support::write_file(asked.output, report);
    } catch (const std::runtime_error&) {
      std::cerr << report;
      throw;
    }
  }
  for (const std::string& path : asked.traces) support::write_file(path, trace_writer_for(path)(all));
  support::end_by_signal(ended.signal);
  // A program that catches the signal and ends well has still not made all the runs.
  if (ended.status == 0 && std::ssize(all.runs) < asked.runs) support::end_by_signal(ended.interrupted_by);
  return ended.status;
}

}  // namespace yoke::cli
