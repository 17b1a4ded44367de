// Thrust's CUDA back end, for the element BENCH_ELEMENT.
#include <thrust/execution_policy.h>
#include <thrust/mr/device_memory_resource.h>
#include <thrust/mr/disjoint_pool.h>
#include <thrust/mr/new.h>

#include "device_arrays.cuh"
#include "thrust_steps.hpp"

namespace bench::sweep {

template <>
entrant thrust_on_device(host_arrays<BENCH_ELEMENT>& data) {
  // By default, each call would allocate and free its scratch, which can take ten times as long as its
  // kernels.
  const auto pool =
      std::make_shared<thrust::mr::disjoint_unsynchronized_pool_resource<thrust::device_memory_resource,
                                                                         thrust::mr::new_delete_resource>>();
  return on_device<host_span>("cuda", data, [pool](step which, const ranges<BENCH_ELEMENT, host_span>& r) {
    return thrust_step(thrust::cuda::par_nosync(pool.get()), which, r);
  });
}

}  // namespace bench::sweep
