// Thrust's CUDA back end, for the element BENCH_ELEMENT.
#include <thrust/execution_policy.h>

#include "device_arrays.cuh"
#include "thrust_steps.hpp"

namespace bench::sweep {

template <>
entrant thrust_on_device(host_arrays<BENCH_ELEMENT>& data) {
  return on_device<host_span>("cuda", data, [](step which, const ranges<BENCH_ELEMENT, host_span>& r) {
    return thrust_step(thrust::cuda::par_nosync, which, r);
  });
}

}  // namespace bench::sweep
