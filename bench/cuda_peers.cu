// The peers that run on the GPU.
#include <thrust/execution_policy.h>
#include <thrust/fill.h>
#include <thrust/for_each.h>
#include <thrust/transform_reduce.h>

#include <cub/device/device_histogram.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <cub/device/device_transform.cuh>

#include "device_data.cuh"
#include "suites.hpp"
#include "thrust_operations.hpp"

namespace bench {
namespace {

struct count_in_bin {
  int* counts;
  __device__ void operator()(float x) const {
    if (x >= 0 && x < 1) atomicAdd(counts + static_cast<int>(x * bins), 1);
  }
};

struct square_of_upper_half {
  __host__ __device__ float operator()(float x) const { return upper_half{}(x) ? square{}(x) : 0; }
};

template <class F>
__global__ void bare_kernel(arrays a, F f) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < a.n) a.out[i] = f(a.x[i], a.y[i]);
}

class cub_peer {
 public:
  explicit cub_peer(std::size_t most)
      : bytes_(4 * most + (64 << 20)),
        scratch_(on_device<char>(bytes_)),
        spare_(on_device<float>(most)),
        spare_keys_(on_device<int>(most)) {}

  double run(operation op, const arrays& a) {
    check(queue(op, a));
    check(cudaStreamSynchronize(nullptr));
    return op == operation::sum                                         ? *sum_
           : op == operation::copy_if || op == operation::reduce_by_key ? static_cast<double>(*count_)
                                                                        : 0;
  }

 private:
  cudaError_t queue(operation op, const arrays& a) {
    const int n = static_cast<int>(a.n);
    void* const scratch = scratch_.get();
    cub::DoubleBuffer<float> keys(a.out, spare_.get());
    cub::DoubleBuffer<int> values(a.out_keys, spare_keys_.get());
    switch (op) {
      case operation::saxpy:
        return cub::DeviceTransform::Transform(cuda::std::make_tuple(a.x, a.y), a.out, n, saxpy{});
      case operation::option:
        return cub::DeviceTransform::Transform(cuda::std::make_tuple(a.x, a.y), a.out, n, option{});
      case operation::sum:
        return cub::DeviceReduce::Sum(scratch, bytes_, a.x, sum_.get(), n);
      case operation::scan:
        return cub::DeviceScan::InclusiveSum(scratch, bytes_, a.x, a.out, n);
      case operation::copy_if:
        return cub::DeviceSelect::If(scratch, bytes_, a.x, a.out, count_.get(), n, upper_half{});
      case operation::sort:
        return cub::DeviceRadixSort::SortKeys(scratch, bytes_, keys, n);
      case operation::sort_by_key:
        return cub::DeviceRadixSort::SortPairs(scratch, bytes_, keys, values, n);
      case operation::reduce_by_key:
        return cub::DeviceReduce::ReduceByKey(scratch, bytes_, a.keys, a.out_keys, a.x, a.out, count_.get(),
                                              cuda::std::plus<>(), n);
      default:
        return cub::DeviceHistogram::HistogramEven(scratch, bytes_, a.x, a.counts, static_cast<int>(bins) + 1,
                                                   0.0F, 1.0F, n);
    }
  }

  std::size_t bytes_;
  cuda_array<char> scratch_;
  cuda_array<float> spare_;
  cuda_array<int> spare_keys_;
  cuda_array<float> sum_ = pinned<float>(1);
  cuda_array<int> count_ = pinned<int>(1);
};

}  // namespace

runner cub_runner(std::size_t most) {
  return
      [peer = std::make_shared<cub_peer>(most)](operation op, const arrays& a) { return peer->run(op, a); };
}

double run_thrust_cuda(operation op, const arrays& a) {
  return run_thrust(thrust::device, op, a, [](const arrays& counted) {
    thrust::fill_n(thrust::cuda::par_nosync, counted.counts, bins, 0);
    thrust::for_each_n(thrust::device, counted.x, counted.n, count_in_bin{counted.counts});
  });
}

double run_bare_kernel(operation op, const arrays& a) {
  const auto blocks = static_cast<unsigned>((a.n + 255) / 256);
  if (op == operation::saxpy) {
    bare_kernel<<<blocks, 256>>>(a, saxpy{});
  } else {
    bare_kernel<<<blocks, 256>>>(a, option{});
  }
  check(cudaStreamSynchronize(nullptr));
  return 0;
}

float thrust_in_steps(const arrays& a) {
  float* const end = thrust::copy_if(thrust::device, a.x, a.x + a.n, a.out, upper_half{});
  thrust::transform(thrust::cuda::par_nosync, a.out, end, a.out, square{});
  return thrust::reduce(thrust::device, static_cast<const float*>(a.out), static_cast<const float*>(end));
}

float thrust_fused(const arrays& a) {
  return thrust::transform_reduce(thrust::device, a.x, a.x + a.n, square_of_upper_half{}, 0.0F,
                                  cuda::std::plus<>());
}

contender thrust_cuda_on_host_data(std::size_t most) {
  const auto run = [data = std::make_shared<device_data>(most)](operation op, const arrays& host) {
    const bool sorts = op == operation::sort || op == operation::sort_by_key;
    copy(sorts ? data->out.get() : data->x.get(), sorts ? host.out : host.x, host.n);
    if (op == operation::saxpy || op == operation::option) copy(data->y.get(), host.y, host.n);
    if (op == operation::sort_by_key) copy(data->out_keys.get(), host.out_keys, host.n);
    if (op == operation::reduce_by_key) copy(data->keys.get(), host.keys, host.n);
    const double result = run_thrust_cuda(op, data->first(host.n));
    const std::size_t n = op == operation::copy_if || op == operation::reduce_by_key
                              ? static_cast<std::size_t>(result)
                              : host.n;
    if (op == operation::histogram) {
      copy(host.counts, data->counts.get(), bins);
    } else if (op != operation::sum) {
      copy(host.out, data->out.get(), n);
    }
    if (op == operation::sort_by_key || op == operation::reduce_by_key)
      copy(host.out_keys, data->out_keys.get(), n);
    return result;
  };
  return {"cuda", run};
}

}  // namespace bench
