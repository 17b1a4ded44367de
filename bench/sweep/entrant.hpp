// The arrays of one case, and those who run steps on them.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "steps.hpp"

namespace bench::sweep {

/// `windows` inputs of `n` elements each, one after another. A core would learn the branches that a single
/// short input takes.
template <class T, template <class> class Array>
struct arrays_in {
  std::size_t n = 0;
  std::size_t windows = 0;
  Array<T> in, halves, out;
  Array<std::uint32_t> indices, offsets, places, counts;

  /// The same elements, in arrays of another kind.
  template <template <class> class Other>
  [[nodiscard]] arrays_in<T, Other> copied() const {
    using numbers = Other<std::uint32_t>;
    return {n,
            windows,
            Other<T>(in),
            Other<T>(halves),
            Other<T>(out),
            numbers(indices),
            numbers(offsets),
            numbers(places),
            numbers(counts)};
  }

  /// Each window's ranges, which `part(array, offset, count)` makes.
  template <template <class> class Range, class Part>
  std::vector<ranges<T, Range>> cut(const Part& part) {
    std::vector<ranges<T, Range>> all;
    for (std::size_t k = 0; k < windows; ++k) {
      const auto of = [&](auto& array) {
        return part(array, k * (array.size() / windows), array.size() / windows);
      };
      all.push_back({of(in), of(halves), of(indices), of(offsets), of(out), of(places), of(counts)});
    }
    return all;
  }
};

template <class T>
using host_array = std::vector<T>;
template <class T>
using host_span = std::span<T>;
template <class T>
using host_arrays = arrays_in<T, host_array>;

struct entrant {
  std::string name;
  /// Runs a step on every window, to its end. Returns the last window's number, count or index.
  std::function<double(step)> run;
  /// Copies the inputs over the outputs.
  std::function<void()> reset;
  /// Brings the outputs to the host's arrays, if they are elsewhere.
  std::function<void()> fetch = [] {};
};

/// `run_step(step, ranges)` on each of `windows`, and then `wait()`.
template <class Windows, class Run, class Wait>
std::function<double(step)> on_each(Windows windows, Run run_step, Wait wait) {
  return [=](step which) {
    double result = 0;
    for (const auto& each : windows) result = run_step(which, each);
    wait();
    return result;
  };
}

template <class T, class Run>
entrant on_host(std::string name, host_arrays<T>& data, Run run_step) {
  const auto part = [](auto& array, std::size_t at, std::size_t count) {
    return std::span(array).subspan(at, count);
  };
  return {std::move(name), on_each(data.template cut<host_span>(part), run_step, [] {}), [&data] {
            data.out = data.in;
            data.places = data.indices;
          }};
}

// Each is compiled once for each element.

/// The standard library, serial and parallel, and Thrust's serial, OpenMP and TBB back ends.
template <class T>
__attribute__((visibility("default"))) std::vector<entrant> cpu_peers(host_arrays<T>& data);
/// Yoke's default policy, on the `std::vector`s themselves or on `yoke::vector`s.
template <class T>
entrant yoke_on_host(host_arrays<T>& data);
template <class T>
entrant yoke_on_vectors(host_arrays<T>& host);
/// In device memory. These two need nvcc.
template <class T>
entrant yoke_on_device(host_arrays<T>& data);
template <class T>
entrant thrust_on_device(host_arrays<T>& data);

}  // namespace bench::sweep
