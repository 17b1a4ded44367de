// What the benchmark's parts give each other.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "workload.hpp"

namespace bench {

/// Thrust's serial, OpenMP and TBB back ends and std::execution::par_unseq, without and with -ffast-math.
__attribute__((visibility("default"))) std::vector<contender> strict_peers();
__attribute__((visibility("default"))) std::vector<contender> fast_math_peers();

/// The arrays in std::vectors.
class host_data {
 public:
  explicit host_data(std::size_t n);

  [[nodiscard]] arrays first(std::size_t n);
  /// Makes the input of a sort; null for other operations.
  [[nodiscard]] std::function<void()> reset(operation op, std::size_t n);
  /// A number that differs if the outputs do.
  [[nodiscard]] double digest(operation op, std::size_t n, double result) const;

 private:
  std::vector<float> x_, y_, out_;
  std::vector<int> keys_, out_keys_, counts_;
};

struct selection {
  std::vector<operation> operations;
  std::vector<std::size_t> sizes;
};

/// Yoke's default policy on host memory.
contender yoke_on_host_data();

/// Times host data under Yoke and each peer, and prints the table.
void run_host_grid(const selection& cells, host_data& data, std::vector<contender> peers);

/// One line of a table: Yoke's time, and then its rivals'.
struct row {
  std::string what;
  std::size_t n;
  std::vector<double> seconds;
};

/// Calls on 100 elements, beside plain loops.
std::vector<row> time_small_calls(host_data& data);

/// Thrust's CUDA back end on host memory: it copies there and back, into device memory that it keeps.
contender thrust_cuda_on_host_data(std::size_t most);
/// Device memory, beside CUB, Thrust and, for element-wise calls, a bare kernel.
std::vector<row> time_resident_grid(const selection& cells, host_data& host);
/// Filter, transform and sum, beside Thrust's separate calls and its fused form.
std::vector<row> time_fusion(const selection& cells, host_data& host);
/// Pageable data to the GPU and back, beside pinned copies both ways at once and one after the other.
std::vector<row> time_round_trip(const selection& cells, host_data& host);

}  // namespace bench
