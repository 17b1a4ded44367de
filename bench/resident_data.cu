// The tables on data that is already on the GPU, and on getting it there.
#include <span>

#include "device_data.cuh"
#include "suites.hpp"
#include "yoke_operations.hpp"

namespace bench {
namespace {

device_data uploaded(const arrays& host) {
  device_data data(host.n);
  copy(data.x.get(), host.x, host.n);
  copy(data.y.get(), host.y, host.n);
  copy(data.keys.get(), host.keys, host.n);
  return data;
}

std::function<double()> timing(const std::function<void()>& run) {
  return [run] { return median_seconds(run); };
}

void require_close(double own, double peer) {
  if (!(std::abs(own - peer) <= 1e-3 * peer)) throw std::runtime_error("yoke and Thrust differ on the GPU");
}

}  // namespace

std::vector<row> time_resident_grid(const selection& cells, host_data& host) {
  const device_data data = uploaded(host.first(cells.sizes.back()));
  const runner cub = cub_runner(cells.sizes.back());
  std::vector<row> rows;
  for (const operation op : cells.operations) {
    for (const std::size_t n : cells.sizes) {
      const arrays a = data.first(n);
      std::function<void()> reset;
      if (host.reset(op, n)) {
        reset = [&] {
          copy(a.out, a.x, n);
          copy(a.out_keys, a.keys, n);
          check(cudaDeviceSynchronize());
        };
      }
      double result = 0;
      const auto time = [&](const runner& run) {
        return [&, run] { return median_seconds([&] { result = run(op, a); }, reset, 5); };
      };
      const auto digest = [&] {
        const arrays back = host.first(n);
        copy(back.out, a.out, op == operation::sum || op == operation::histogram ? 0 : n);
        copy(back.out_keys, a.out_keys, op == operation::sort_by_key ? n : 0);
        copy(back.counts, a.counts, bins);
        return host.digest(op, n, result);
      };
      time(run_yoke<yoke::device_span>)();
      const double own = digest();
      time(run_thrust_cuda)();
      require_close(own, digest());
      std::vector<std::function<double()>> timings{time(run_yoke<yoke::device_span>), time(cub),
                                                   time(run_thrust_cuda)};
      if (op == operation::saxpy || op == operation::option) timings.emplace_back(time(run_bare_kernel));
      rows.push_back({operation_names[static_cast<std::size_t>(op)], n, race(timings)});
    }
  }
  return rows;
}

std::vector<row> time_fusion(const selection& cells, host_data& host) {
  const device_data data = uploaded(host.first(cells.sizes.back()));
  std::vector<row> rows;
  for (const std::size_t n : cells.sizes) {
    const arrays a = data.first(n);
    const auto fused = [&] {
      return yoke::reduce(yoke::device_span<const float>(a.x, n) |
                          yoke::views::filter(yoke::portable(upper_half{})) |
                          yoke::views::transform(yoke::portable(square{})));
    };
    require_close(fused(), thrust_fused(a));
    rows.push_back(
        {"", n,
         race({timing(fused), timing([&] { thrust_in_steps(a); }), timing([&] { thrust_fused(a); })})});
  }
  return rows;
}

std::vector<row> time_round_trip(const selection& cells, host_data& host) {
  const std::size_t most = cells.sizes.back();
  const device_data data(most);
  const cuda_array<float> source = pinned<float>(most);
  const cuda_array<float> target = pinned<float>(most);
  std::array<cudaStream_t, 2> streams{};
  for (cudaStream_t& stream : streams) check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  std::vector<row> rows;
  for (const std::size_t n : cells.sizes) {
    if (n < 1'000'000) continue;  // Smaller copies measure latency, not a rate.
    const arrays a = host.first(n);
    const auto both_ways = [&](cudaStream_t back) {
      check(cudaMemcpyAsync(data.x.get(), source.get(), n * sizeof(float), cudaMemcpyDefault, streams[0]));
      check(cudaMemcpyAsync(target.get(), data.y.get(), n * sizeof(float), cudaMemcpyDefault, back));
      check(cudaDeviceSynchronize());
    };
    const auto beside_pinned = [&](const std::function<void()>& run) {
      return race(
          {timing(run), timing([&] { both_ways(streams[1]); }), timing([&] { both_ways(streams[0]); })});
    };
    const auto streamed = [&] {
      yoke::transform(yoke::gpu, std::span(a.x, n), std::span(a.out, n), yoke::portable(square{}));
    };
    rows.push_back({"std::vector", n, beside_pinned(streamed)});
    yoke::vector<float> kept(std::span(a.x, n));
    const auto moved = [&] {
      yoke::transform(yoke::gpu, kept, kept, std::negate<>());
      const auto home = kept.write();
    };
    rows.push_back({"yoke::vector", n, beside_pinned(moved)});
  }
  for (cudaStream_t stream : streams) check(cudaStreamDestroy(stream));
  return rows;
}

}  // namespace bench
