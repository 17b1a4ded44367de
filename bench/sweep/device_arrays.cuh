// A case's arrays in device memory.
#pragma once

#include <thrust/copy.h>
#include <thrust/device_vector.h>

#include <memory>

#include "../device_data.cuh"
#include "entrant.hpp"

namespace bench::sweep {

template <class T>
using device_array = thrust::device_vector<T>;

/// `Span` is made from a device pointer and a size.
template <template <class> class Span, class T, class Run>
entrant on_device(std::string name, host_arrays<T>& host, Run run_step) {
  const auto data = std::make_shared<arrays_in<T, device_array>>(host.template copied<device_array>());
  const auto part = []<class U>(device_array<U>& array, std::size_t at, std::size_t count) {
    return Span<U>(array.data().get() + at, count);
  };
  const auto wait = [] { check(cudaDeviceSynchronize()); };
  const auto reset = [data, wait] {
    data->out = data->in;
    data->places = data->indices;
    wait();
  };
  const auto fetch = [data, &host] {
    thrust::copy(data->out.begin(), data->out.end(), host.out.begin());
    thrust::copy(data->places.begin(), data->places.end(), host.places.begin());
    thrust::copy(data->counts.begin(), data->counts.end(), host.counts.begin());
  };
  return {std::move(name), on_each(data->template cut<Span>(part), run_step, wait), reset, fetch};
}

}  // namespace bench::sweep
