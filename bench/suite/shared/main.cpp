// suite-VARIANT KERNEL: solves one problem again and again, then prints the median time, the mean energy and
// a digest of the answer. SUITE_SECONDS (default 1) is how long to warm up, and then to measure; 0 solves a
// small problem twice, as a test. SUITE_COLD skips the warm-up.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <stdexcept>
#include <yoke/meter.hpp>

#include "inputs.hpp"

namespace suite {
namespace {

/// The time of each solve, until they add up to `seconds`.
std::vector<double> repeat(const std::function<void()>& solve, double seconds) {
  using clock = std::chrono::steady_clock;
  std::vector<double> times;
  for (double total = 0; times.empty() || total < seconds; total += times.back()) {
    const clock::time_point before = clock::now();
    solve();
    times.push_back(std::chrono::duration<double>(clock::now() - before).count());
  }
  return times;
}

/// Every element counts, with a weight that depends on its place.
void print_digest(const std::vector<int>& values) {
  std::uint32_t sum = 0;
  for (std::size_t i = 0; i < values.size(); ++i) sum += (random_bits(0, i) | 1) * values[i];
  std::printf("checksum %u\n", sum);
}

/// Sums would hide one wrong element among millions, and samples most of them, so there are both.
void print_digest(const std::vector<float>& values) {
  constexpr std::size_t parts = 32;
  for (std::size_t part = 0; part < parts; ++part) {
    const std::size_t first = values.size() * part / parts;
    const std::size_t last = values.size() * (part + 1) / parts;
    double sum = 0;
    for (std::size_t i = first; i < last; ++i) sum += values[i] * static_cast<double>(random_bits(0, i) % 3);
    const auto [least, most] = std::minmax_element(&values[first], values.data() + last);
    std::printf("mean %.7g least %.7g most %.7g sample %.7g\n", sum / static_cast<double>(last - first),
                *least, *most, values[first + random_bits(1, part) % (last - first)]);
  }
}

void print_digest(const std::vector<nbody::body>& bodies) {
  std::vector<float> coordinates;
  for (const nbody::body& each : bodies) coordinates.insert(coordinates.end(), {each.x, each.y, each.z});
  print_digest(coordinates);
}

void measure(const std::function<void()>& solve, const std::function<void()>& spoil, double seconds) {
  start();
  if (std::getenv("SUITE_COLD") == nullptr) repeat(solve, seconds);
  spoil();
  yoke::meter meter({.align = true});
  std::vector<double> times = repeat(solve, seconds);
  const yoke::measurement used = meter.stop();
  std::ranges::sort(times);
  const auto solves = static_cast<double>(times.size());
  std::printf("where: %s\ntime: %.6g s\n", where().c_str(), times[times.size() / 2]);
  std::printf("solves: %zu, mean: %.6g s\n", times.size(), used.seconds / solves);
  if (const auto joules = used.joules()) std::printf("energy: %.6g J\n", *joules / solves);
}

template <class Input, class T>
void run(const Input& in, solver<Input, T> solve, std::size_t outputs, double seconds) {
  std::vector<T> out(outputs);
  // So that an element that is never written shows, as a huge number.
  const auto spoil = [&] { std::memset(out.data(), 0x7e, outputs * sizeof(T)); };
  measure([&] { solve(in, out); }, spoil, seconds);
  print_digest(out);
}

void run(const std::string& kernel, double seconds) {
  const bool full = seconds > 0;
  if (kernel == "stencil") {
    const auto in = stencil_input(full);
    run(in, variant().solve_stencil, in.temperature.size(), seconds);
  } else if (kernel == "kmeans") {
    const auto in = kmeans_input(full);
    run(in, variant().solve_kmeans, in.centres.size(), seconds);
  } else if (kernel == "bfs") {
    const auto in = bfs_input(full);
    run(in, variant().solve_bfs, in.nodes, seconds);
  } else if (kernel == "nbody") {
    const auto in = nbody_input(full);
    run(in, variant().solve_nbody, in.bodies.size(), seconds);
  } else if (kernel == "path") {
    const auto in = path_input(full);
    run(in, variant().solve_path, in.columns, seconds);
  } else if (kernel == "options") {
    const auto in = options_input(full);
    run(in, variant().solve_options, in.spot.size(), seconds);
  } else {
    throw std::runtime_error("name one kernel: stencil, kmeans, bfs, nbody, path or options");
  }
}

double seconds_wanted() {
  const char* text = std::getenv("SUITE_SECONDS");
  if (text == nullptr) return 1;
  char* end = nullptr;
  const double seconds = std::strtod(text, &end);
  if (end != text && *end == '\0' && seconds >= 0 && seconds <= 3600) return seconds;
  throw std::runtime_error("SUITE_SECONDS must be a number from 0 to 3600");
}

}  // namespace
}  // namespace suite

int main(int argc, char** argv) {
  try {
    suite::run(argc == 2 ? argv[1] : "", suite::seconds_wanted());
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "%s: %s\n", argv[0], failure.what());
    return 1;
  }
}
