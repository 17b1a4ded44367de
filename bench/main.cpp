// Times Yoke beside its peers, in one run.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <cstdio>
#include <exception>
#include <map>
#include <set>
#include <span>
#include <yoke/runtime.hpp>

#include "suites.hpp"

namespace {

void print_rows(const char* title, const std::vector<const char*>& rivals,
                const std::vector<bench::row>& rows) {
  fmt::print("\n{}, median µs\n{:<14}{:>10}{:>11}", title, "", "n", "yoke");
  for (const char* rival : rivals) fmt::print("{:>11}{:>8}", rival, "ratio");
  for (const bench::row& row : rows) {
    fmt::print("\n{:<14}{:>10}{:>11.3f}", row.what, row.n, row.seconds[0] * 1e6);
    for (const double rival : std::span(row.seconds).subspan(1))
      fmt::print("{:>11.3f}{:>8.2f}", rival * 1e6, rival / row.seconds[0]);
  }
  fmt::print("\n");
  std::fflush(stdout);
}

/// Lists the devices, and says whether one is a GPU.
bool print_devices() {
  bool has_gpu = false;
  for (const yoke::device_info& device : yoke::devices()) {
    if (!device.problem.empty()) continue;
    fmt::print("{}: {}, {} cores, {}\n", device.id, device.name, device.cores, device.instructions);
    has_gpu |= device.kind == yoke::device_kind::gpu;
  }
  return has_gpu;
}

#ifdef YOKE_BENCH_CUDA
void run_gpu_suites(const std::set<std::string>& suites, const bench::selection& cells,
                    bench::host_data& data) {
  if (suites.contains("resident")) {
    const std::vector<bench::row> rows = bench::time_resident_grid(cells, data);
    print_rows("Data on the GPU", {"cub", "thrust", "bare"}, rows);
    double logs = 0;
    double count = 0;
    for (const bench::row& row : rows) {
      if (row.n > 100'000 || row.seconds.size() > 3) continue;
      logs += std::log(row.seconds[2] / row.seconds[0]);
      ++count;
    }
    if (count != 0)
      fmt::print("Up to 1e5, not element-wise: {:.2f}x Thrust in geometric mean\n", std::exp(logs / count));
  }
  if (suites.contains("fusion"))
    print_rows("Filter, transform and sum", {"separate", "fused"}, bench::time_fusion(cells, data));
  if (suites.contains("transfer")) {
    print_rows("Pageable data to the GPU and back, beside pinned", {"overlapped", "in turn"},
               bench::time_round_trip(cells, data));
  }
}
#endif

void run(const std::set<std::string>& suites, const bench::selection& cells) {
  const std::size_t most =
      std::max<std::size_t>(*std::max_element(cells.sizes.begin(), cells.sizes.end()), 100);
  bench::host_data data(most);
  if (suites.contains("small")) {
    print_rows("Small calls", {"loop"}, bench::time_small_calls(data));
    fmt::print("They {} CUDA.\n\n", yoke::gpu_usage().started ? "started" : "did not start");
  }
  [[maybe_unused]] const bool has_gpu = print_devices();
  std::vector<bench::contender> peers = bench::strict_peers();
#ifdef YOKE_BENCH_CUDA
  if (has_gpu) {
    run_gpu_suites(suites, cells, data);
    peers.push_back(bench::thrust_cuda_on_host_data(most));
  }
#endif
  if (suites.contains("host")) bench::run_host_grid(cells, data, std::move(peers));
}

}  // namespace

int main(int argc, char** argv) try {
  std::set<std::string> suites{"small", "host", "resident", "fusion", "transfer"};
  bench::selection cells{{}, {1'000, 10'000, 100'000, 1'000'000, 10'000'000, 100'000'000}};
  std::map<std::string, bench::operation> by_name;
  for (const char* name : bench::operation_names) {
    by_name[name] = cells.operations.emplace_back(static_cast<bench::operation>(cells.operations.size()));
  }
  CLI::App app("Times Yoke beside its peers. A ratio above 1 means that Yoke is faster.");
  app.add_option("--suites", suites, "Which tables")->delimiter(',')->check(CLI::IsMember(std::set(suites)));
  app.add_option("--operations", cells.operations, "Which rows")
      ->delimiter(',')
      ->transform(CLI::CheckedTransformer(by_name));
  app.add_option("--sizes", cells.sizes, "Elements, ascending")
      ->delimiter(',')
      ->check(CLI::Range(1, 1'000'000'000));
  CLI11_PARSE(app, argc, argv);
  run(suites, cells);
  return 0;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "yoke-bench: %s\n", failure.what());
  return 1;
}
